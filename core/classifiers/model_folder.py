"""Writing, listing and deleting model folders, which are in timm's own format."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.classifiers.description import PAPER_CLASSIFIERS, title_of
from core.classifiers.hub import CONFIG, WEIGHTS
from core.files import atomically, data_folder, require_empty, unused_path, write_bytes
from core.images.classes import readable_names

if TYPE_CHECKING:
    from torch import nn

REPORT = "teaching.json"
PICTURE_SIZE = "picture_size"  # Foolprint's one addition to the format


def classifiers_folder() -> Path:
    return (data_folder() / "classifiers").resolve()


def unused_folder(title: str) -> Path:
    stem = "-".join(re.findall(r"\w+", title))[:60] or "classifier"
    plain = classifiers_folder() / stem
    return unused_path(plain.parent, stem) if plain.exists() else plain


def list_model_folders() -> list[Path]:
    return sorted(path.parent for path in classifiers_folder().glob(f"[!.]*/{CONFIG}"))


def known_classifiers(current: str) -> dict[str, str]:
    """The paper's, the user's own and the current one, each with a title that no other has."""
    names = list(dict.fromkeys([*PAPER_CLASSIFIERS, *map(str, list_model_folders()), current]))
    titles = list(map(title_of, names))
    return {
        name: title if titles.index(title) == n else name
        for n, (name, title) in enumerate(zip(names, titles, strict=True))
    }


def delete_model_folder(folder: Path) -> None:
    """Anything else that the user put in the folder stays."""
    for name in (CONFIG, WEIGHTS, REPORT):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def configuration(
    model: "nn.Module",
    arguments: Mapping[str, Any],
    labels: Sequence[str],
    sides: tuple[int, int],
    mean: Sequence[float],
    std: Sequence[float],
) -> dict[str, Any]:
    """`sides` are those of Foolprint's pictures and of the network's input. `labels` may be empty."""
    known: Any = model.pretrained_cfg
    picture_side, side = sides
    preprocessing = {"input_size": [3, side, side], "mean": list(mean), "std": list(std), "crop_pct": 1.0}
    preprocessing |= {name: known[name] for name in ("first_conv", "classifier") if known.get(name)}
    preprocessing |= {
        "fixed_input_size": bool(known.get("fixed_input_size")),
        "num_classes": model.num_classes,
    }
    optional = {"model_args": arguments, "label_names": labels, "label_descriptions": readable_names(labels)}
    return {
        "architecture": known["architecture"],
        "num_classes": model.num_classes,
        **{name: value for name, value in optional.items() if value},
        **({PICTURE_SIZE: picture_side} if picture_side != side else {}),
        "pretrained_cfg": preprocessing,
    }


def write_model_folder(folder: Path, model: "nn.Module", config: dict[str, Any], report: bytes = b"") -> None:
    from safetensors.torch import save

    require_empty(folder)
    weights = {name: value.cpu().contiguous().clone() for name, value in model.state_dict().items()}
    with atomically(folder) as draft:
        write_bytes(draft / WEIGHTS, save(weights))
        write_bytes(draft / CONFIG, json.dumps(config, indent=2).encode() + b"\n")
        if report:
            write_bytes(draft / REPORT, report)
        if folder.exists():
            folder.rmdir()
