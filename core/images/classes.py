"""The classes that a dataset's own folders and tables name, for a classifier that does not exist yet."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.classifiers.description import fold
from core.errors import FoolprintError
from core.files import as_text
from core.images.folders import SYSTEM_FOLDERS, TEST_FOLDERS, PictureFile, find_pictures, no_pictures_in

MAX_PICTURES, MAX_CLASSES = 200_000, 2000
TRAINING_FOLDERS = {"train", "training"}
SPLITS = TRAINING_FOLDERS | TEST_FOLDERS
WORDNET_ID = re.compile(r"n\d{8}")


@dataclass(frozen=True)
class ClassFolders:
    names: tuple[str, ...]
    files: list[PictureFile]  # labelled by their class's place in `names`
    notes: tuple[str, ...]

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(file.label for file in self.files)
        return {name: counted[index] for index, name in enumerate(self.names)}


def find_classes(places: Sequence[str]) -> ClassFolders:
    """Folders of one name are one class, under any of the places and their train, val and test folders."""
    named: list[tuple[str, PictureFile]] = []
    folders: set[Path] = set()
    strays, has_training = 0, any(_is_split(Path(place).name, TRAINING_FOLDERS) for place in places)
    for place in places:
        files = _listed(place, MAX_PICTURES - len(named))
        depth, is_for_testing = (
            _depth_of_classes(files),
            has_training and _is_split(Path(place).name, TEST_FOLDERS),
        )
        parents = set()
        for parts, group in itertools.groupby(files, lambda file: file.relative.parent.parts):
            # An archive often unpacks as train/train.
            at = depth + (0 < depth < len(parts) - 1 and parts[depth] == parts[depth - 1])
            is_test = is_for_testing or any(_is_split(part, TEST_FOLDERS) for part in parts[:at])
            is_test |= any(part.lower() in TEST_FOLDERS for part in parts[at + 1 :])
            for file in group:
                if name := file.listed_class or "".join(parts[at : at + 1]):
                    named.append((name, replace(file, for_testing=is_test)))
                strays += not name
            if not file.listed_class:
                parents.add(Path(place, *parts[:at]))
        folders |= {each for parent in parents for each in parent.glob("*/") if each.is_dir()}
    _require_distinct(folders)
    keys = {name: fold(name) for name in dict.fromkeys(name for name, _ in named)}
    taught = {name for name, file in named if not file.for_testing} or keys
    spellings = {keys[name]: unicodedata.normalize("NFC", as_text(name)) for name in sorted(taught)}
    if len(spellings) > MAX_CLASSES:
        raise FoolprintError(f"There are {len(spellings):,} classes. The limit is {MAX_CLASSES:,}.")
    order = {key: index for index, key in enumerate(sorted(spellings, key=_naturally))}
    names = {each.name for each in folders if not each.name.startswith(SYSTEM_FOLDERS)}
    unused = sorted(as_text(name) for name in names | keys.keys() if fold(name) not in order)
    notes = [f"Folders with nothing to train on, which are not classes: {', '.join(unused)}."] * bool(unused)
    notes += [f"Pictures left out because they lie in no class folder: {strays:,}."] * bool(strays)
    labelled = [replace(file, label=order[keys[name]]) for name, file in named if keys[name] in order]
    return ClassFolders(tuple(spellings[key] for key in order), labelled, tuple(notes))


def require_two_classes(names: Sequence[str], notes: Sequence[str]) -> None:
    if len(names) < 2:
        found = f'only "{names[0]}" has pictures' if names else "there are no class folders"
        raise FoolprintError(
            " ".join([f"Teaching takes two classes or more, a folder for each, but {found}.", *notes])
        )


def readable_names(names: Sequence[str]) -> dict[str, str]:
    """What the WordNet IDs among these stand for, each as a list of synonyms."""
    if not any(map(WORDNET_ID.fullmatch, names)):
        return {}
    from timm.data import ImageNetInfo

    known: dict[str, str] = {}
    for subset in (ImageNetInfo("imagenet-22k"), ImageNetInfo()):
        known.update(zip(subset.label_names(), subset.label_descriptions(), strict=True))
    return {name: known[name] for name in names if name in known}


def _listed(place: str, room: int) -> list[PictureFile]:
    files = []
    for file in find_pictures([place]):
        files.append(file)
        if len(files) > room:
            raise FoolprintError(f"{place} has too many pictures. The limit is {MAX_PICTURES:,} in all.")
    if not files:
        raise no_pictures_in([place])
    return files


def _depth_of_classes(files: Sequence[PictureFile]) -> int:
    """Past an archive's wrapping folder and a split. Beside "bus" and "car", "train" is a class."""
    paths, depth = {file.relative.parent.parts for file in files}, 0
    while True:
        here, below = ({p[level].lower() for p in paths if len(p) > level} for level in (depth, depth + 1))
        is_split = all(
            any(_is_split(name, kind) for name in here) for kind in (TRAINING_FOLDERS, TEST_FOLDERS)
        )
        # One class that was recorded twice also has a train and a test folder, but nothing in them.
        is_wrapper = len(here) == 1 and (not below <= SPLITS or any(len(p) > depth + 2 for p in paths))
        if not (below and (is_split or is_wrapper)):
            return depth
        if is_split:
            return depth + 1
        depth += 1


def _is_split(name: str, kind: set[str]) -> bool:
    """Such as "Testing", "seg_test" or "test_set"."""
    return not kind.isdisjoint(re.split(r"[_-]", name.lower()))


def _require_distinct(folders: set[Path]) -> None:
    met: dict[tuple[Path, str], Path] = {}
    for folder in sorted(folders):
        if (twin := met.setdefault((folder.parent, fold(folder.name)), folder)) != folder:
            raise FoolprintError(f"{twin} and {folder.name} would be one class. Rename one of them.")


def _naturally(name: str) -> list[tuple[int, str]]:
    """s2 comes before s10."""
    return [(len(part) * part.isdigit(), part) for part in re.split(r"(\d+)", name)]
