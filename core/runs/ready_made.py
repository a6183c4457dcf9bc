"""The attacks that ship with Foolprint. Each is an ordinary run, but read-only and without photos."""

from pathlib import Path

import assets
from core.errors import FoolprintError

FOLDER = (assets.FOLDER / "attacks").resolve()
PREFIX = "ready:"
FIRST = "cat"


def folders() -> list[Path]:
    return sorted(path.parent for path in FOLDER.glob("*/manifest.json"))


def holds(folder: Path) -> bool:
    return folder.resolve().parent == FOLDER


def resolve(folder: Path) -> Path:
    """A path, or a ready-made attack written as "ready:cat"."""
    if not str(folder).startswith(PREFIX):
        return folder
    name, known = str(folder).removeprefix(PREFIX), [each.name for each in folders()]
    if name not in known:
        raise FoolprintError(f'There is no ready-made attack "{name}". Choose from: {", ".join(known)}.')
    return FOLDER / name


def portable(folder: Path) -> str:
    """What `resolve` turns back into this folder, even after Foolprint is installed elsewhere."""
    return PREFIX + folder.name if holds(folder) else str(folder)
