"""Finding the pictures in folders, and the classes that the folders' names give them."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.classifiers.description import Description, Label
from core.errors import FoolprintError
from core.files import read_text
from core.images import cifar
from core.images.samples import resolve

_EXTENSIONS = "jpg jpeg jfif png webp avif heic heif tif tiff gif bmp ppm pgm ico"
SUFFIXES = tuple(f".{extension}" for extension in _EXTENSIONS.split())
# JPEG, PNG, GIF, WebP, AVIF and HEIC. Not TIFF, as a camera's raw files pass for it.
_SIGNATURES = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftyp(avif|hei[cx])", re.DOTALL)
SYSTEM_FOLDERS = (".", "__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information", "@eaDir")
TEST_FOLDERS = {"val", "valid", "validation", "test", "testing"}
IMAGENET_VAL_LABELS, TINY_IMAGENET_VAL_LABELS = "LOC_val_solution.csv", "val_annotations.txt"


@dataclass(frozen=True)
class PictureFile:
    path: Path
    relative: Path  # to the folder that the user named
    label: int | None = None
    for_testing: bool = False  # it lies in a val or test folder inside the one named
    listed_class: str | None = None  # as a table or a batch file gives it, in place of a folder


def find_pictures(places: Iterable[str | Path], classes: Description | None = None) -> Iterator[PictureFile]:
    """Every picture among these files and folders, in a fixed order; labelled if `classes` is given."""
    visited: set[Path] = set()
    for place in map(resolve, places):
        if cifar.is_batch(place):
            yield from _in_batch(place, Path(), classes)
        elif place.is_file():
            yield PictureFile(place, Path(place.name))
        elif place.is_dir():
            yield from _walk(place, classes, visited)
        else:
            raise FoolprintError(f"There is no file or folder {place}.")


def find_class_pictures(
    places: Sequence[str], classes: Description, wanted: Sequence[Label]
) -> Iterator[PictureFile]:
    """Out of a dataset with several class folders, those of the wanted classes; out of anything else, all."""
    named, indices = (
        {file.label for file in find_pictures(places, classes)} - {None},
        {w.index for w in wanted},
    )
    if len(named) > 1 and not named & indices:
        raise FoolprintError(f"{', '.join(places)} has no class folder for {wanted[0].name}.")
    return (file for file in find_pictures(places, classes) if len(named) < 2 or file.label in indices)


def require_pictures(places: Iterable[str | Path], classes: Description | None = None) -> list[PictureFile]:
    places = list(places)
    files = list(find_pictures(places, classes))
    if not files:
        raise no_pictures_in(places)
    return files


def no_pictures_in(places: Iterable[str | Path]) -> FoolprintError:
    return FoolprintError(f"There are no readable pictures in {', '.join(map(str, places))}.")


def _walk(root: Path, classes: Description | None, visited: set[Path]) -> Iterator[PictureFile]:
    closed, above = list[OSError](), set(root.resolve().parents)
    listed_ids = _imagenet_val_ids(root) | _tiny_imagenet_val_ids(root.resolve().parent)
    own_name = Path(os.path.abspath(root)).name  # noqa: PTH100
    for directory, subfolders, filenames in os.walk(root, followlinks=True, onerror=closed.append):
        folder = Path(directory)
        # A link back up the tree, a folder named twice, or a run that was saved among its photos.
        real = folder.resolve()
        if real in visited or real in above or {"manifest.json", "thumbnail.png"} <= set(filenames):
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(SYSTEM_FOLDERS))
        inside = folder.relative_to(root)
        labels = (_class_called(name, classes) for name in reversed((own_name, *inside.parts)))
        folder_label = next((label for label in labels if label is not None), None)
        for_testing = any(part.lower() in TEST_FOLDERS for part in inside.parts)
        if TINY_IMAGENET_VAL_LABELS in filenames:
            listed_ids |= _tiny_imagenet_val_ids(folder)
        named = {name for name in filenames if name.lower().endswith(SUFFIXES)}
        stems = {name.partition(".")[0] for name in named}  # a.jpg~ is a.jpg's backup, and a.thm its preview
        for name in sorted(name for name in filenames if not name.startswith(".")):
            if cifar.BATCH_NAME.fullmatch(name):
                yield from _in_batch(folder / name, inside, classes)
            elif name in named or (name.partition(".")[0] not in stems and _is_picture(folder / name)):
                listed_id = listed_ids.get(name.partition(".")[0])
                label = _class_called(listed_id, classes) if listed_id else folder_label
                yield PictureFile(folder / name, inside / name, label, for_testing, listed_id)
    for error in closed:
        if (folder := Path(error.filename)) == root:
            raise error
        yield PictureFile(folder, folder.relative_to(root))  # to be skipped and named like an unreadable file


def _is_picture(path: Path) -> bool:
    """By its first bytes, for a download that lost its extension."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(_SIGNATURES.match(file.read(12)))
    return False


def _class_called(name: str, classes: Description | None) -> int | None:
    matches = classes.classes_called(name) if classes else []
    return matches[0] if len(matches) == 1 else None


def _in_batch(batch: Path, inside: Path, classes: Description | None) -> Iterator[PictureFile]:
    for_testing = batch.name.startswith("test")
    folders = [inside / ("test" if for_testing else "train") / name for name in cifar.CLASSES]
    labels = [_class_called(name, classes) for name in cifar.CLASSES]
    for number, own in enumerate(cifar.read_batch(batch).labels):
        relative = folders[own] / f"{batch.stem}-{number}.png"
        yield PictureFile(batch / str(number), relative, labels[own], for_testing, cifar.CLASSES[own])


def _tiny_imagenet_val_ids(folder: Path) -> dict[str, str]:
    table = folder / TINY_IMAGENET_VAL_LABELS
    rows = map(str.split, read_text(table).splitlines() if table.is_file() else ())
    return {row[0].partition(".")[0]: row[1] for row in rows if len(row) > 1}


def _imagenet_val_ids(root: Path) -> dict[str, str]:
    """ImageNet's own download keeps its validation pictures in one folder, with a table a few levels up."""
    for folder in (root, *root.resolve().parents[:4]):
        if (table := folder / IMAGENET_VAL_LABELS).is_file():
            rows = csv.reader(read_text(table).replace(";", ",").splitlines())
            return {row[0]: row[1].partition(" ")[0] for row in rows if len(row) > 1}
    return {}
