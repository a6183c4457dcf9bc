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
from core.files import read_text
from core.images.classes import WORDNET_ID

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
    """Lines of text, a CSV or JSON file, or a dataset's class folders."""
    try:
        if path.is_dir():  # in the order of torchvision's ImageFolder
            labels = sorted(each.name for each in path.iterdir() if each.is_dir() and each.name[0] != ".")
        else:
            labels = _names_in(_rows(read_text(path), path.suffix.lower()), count)
    except (ValueError, TypeError, csv.Error) as error:
        raise FoolprintError(f"{path} is not a list of names: {error}.") from error
    if len(labels) != count:
        raise FoolprintError(f"{path} has {len(labels):,} labels, but the weights have {count:,} classes.")
    return labels


def _rows(text: str, suffix: str) -> list[list[str]]:
    if suffix == ".json":
        listed = json.loads(text)
        entries = listed.items() if isinstance(listed, dict) else enumerate(listed)
        return [list(map(str, (key, *(each if isinstance(each, list) else [each])))) for key, each in entries]
    lines = [line.strip() for line in text.splitlines() if line.strip(" ,;\t")]
    if suffix == ".tsv" or (lines and all("\t" in line for line in lines)):
        return list(csv.reader(lines, delimiter="\t"))
    if suffix == ".csv":  # where the comma is the decimal sign, spreadsheets separate with semicolons
        return list(csv.reader(lines, delimiter=";" if ";" in text.partition("\n")[0] else ","))
    split = [line.split(maxsplit=1) for line in lines]
    if all(WORDNET_ID.fullmatch(row[0]) for row in split):
        return [row[:1] for row in split]
    is_numbered = [row[0] for row in split if row[1:]] == [str(place) for place in range(len(split))]
    return split if is_numbered else [[line] for line in lines]


def _names_in(rows: list[list[str]], count: int) -> list[str]:
    """A column that counts the rows orders them. The names are its WordNet IDs, or else its last words."""
    if len(rows) == count + 1 and not any(cell.isdigit() for cell in rows[0]) and rows[0][1:]:
        del rows[0]  # the heading
    columns = [[cell.strip() for cell in column] for column in zip(*rows, strict=False)]
    numbers = [column for column in columns if all(map(str.isdigit, column))]
    words = [column for column in columns if column not in numbers] or columns
    names = next(
        (column for column in words if all(map(WORDNET_ID.fullmatch, column))), words[-1] if words else []
    )
    for column in numbers:
        places = list(map(int, column))
        if sorted(places) == list(range(min(places), min(places) + len(places))):
            return [name for _, name in sorted(zip(places, names, strict=True))]
    return names
