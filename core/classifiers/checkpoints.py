"""Reading someone's weights and labels. Nothing in these files is executed."""

import argparse
import csv
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from core.errors import FoolprintError

NESTS = ("state_dict", "model_state_dict", "model", "net")
WRAPPERS = ("module.", "_orig_mod.", "model.")  # DataParallel's, torch.compile's and Lightning's


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        # Training scripts like to save their arguments, which are plain data.
        with torch.serialization.safe_globals([argparse.Namespace]):
            saved: Any = (
                safetensors.torch.load(path.read_bytes())
                if path.suffix == ".safetensors"
                else torch.load(path, "cpu", weights_only=True)
            )
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except Exception as error:  # a damaged file can fail in any way
        raise FoolprintError(
            f"{path} is damaged, or holds code besides its weights, which is never run. "
            "Save it again with torch.save(model.state_dict(), …)."
        ) from error
    while isinstance(saved, Mapping) and (nests := [n for n in NESTS if isinstance(saved.get(n), Mapping)]):
        saved = saved[nests[0]]
    items = saved.items() if isinstance(saved, Mapping) else ()
    weights = {str(name): value for name, value in items if isinstance(value, Tensor)}
    if not weights:
        raise FoolprintError(f"{path} has no weights, at its top or under {', '.join(NESTS)}.")
    while wrapper := next((w for w in WRAPPERS if all(name.startswith(w) for name in weights)), None):
        weights = {name.removeprefix(wrapper): value for name, value in weights.items()}
    return weights


def read_labels(path: Path, count: int) -> list[str]:
    """Lines of text, a CSV file's last column, a JSON list or {index: name}, or a dataset's class folders."""
    try:
        if path.is_dir():  # in the order of torchvision's ImageFolder
            labels = sorted(each.name for each in path.iterdir() if each.is_dir() and each.name[0] != ".")
        elif path.suffix.lower() == ".json":
            listed = json.loads(path.read_text("utf-8-sig"))
            labels = [listed[key] for key in sorted(listed, key=int)] if isinstance(listed, dict) else listed
        elif path.suffix.lower() == ".csv":
            labels = _labels_in_table(path.read_text("utf-8-sig"), count)
        else:
            labels = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        labels = [str.strip(label) for label in labels]
    except UnicodeDecodeError as error:
        raise FoolprintError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except (ValueError, TypeError, csv.Error) as error:
        raise FoolprintError(f"{path} is not a list of names: {error}.") from error
    if len(labels) != count:
        raise FoolprintError(f"{path} has {len(labels):,} labels, but the weights have {count:,} classes.")
    return labels


def _labels_in_table(text: str, count: int) -> list[str]:
    # Where the comma is the decimal sign, spreadsheets separate with semicolons.
    separator = ";" if ";" in text.partition("\n")[0] else ","
    rows = [row for row in csv.reader(text.splitlines(), delimiter=separator) if any(row)]
    if len(rows) == count + 1 and not rows[0][0].strip().isdigit():
        del rows[0]  # the heading
    if all(len(row) > 1 and row[0].strip().isdigit() for row in rows):
        rows.sort(key=lambda row: int(row[0]))
    return [row[-1] for row in rows]
