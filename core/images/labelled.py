"""A whole dataset with its labels, for training networks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.errors import FoolprintError
from core.images.dataset import Item, failure_notes, split
from core.images.fingerprints import Fingerprints, fingerprint
from core.images.folders import PictureFile
from core.images.pixels import Pixels
from core.images.reading import read_pictures
from core.images.store import PictureStore
from core.jobs import Job, Progress

NO_LABEL = -1


@dataclass(frozen=True)
class Labelled:
    store: PictureStore
    rows: NDArray[np.int64]
    labels: NDArray[np.int64]

    @classmethod
    def of(cls, items: Sequence[Item], store: PictureStore) -> "Labelled":
        labels = [NO_LABEL if item.file.label is None else item.file.label for item in items]
        return cls(store, np.array([item.row for item in items], np.int64), np.array(labels, np.int64))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | NDArray[np.int64] | NDArray[np.bool_]) -> "Labelled":
        return replace(self, rows=self.rows[chosen], labels=self.labels[chosen])

    def __add__(self, other: "Labelled") -> "Labelled":
        return replace(self, rows=np.r_[self.rows, other.rows], labels=np.r_[self.labels, other.labels])

    @property
    def pixels(self) -> Pixels:
        return self.store.take(self.rows.tolist())

    def parts(self, size: int) -> list["Labelled"]:
        return [self[start : start + size] for start in range(0, len(self), size)]

    def showing(self, pictures: Pixels) -> "Labelled":
        """The same labels, on other pictures."""
        return replace(self, rows=np.array([self.store.add(each) for each in pictures], np.int64))


def load_items(files: Sequence[PictureFile], store: PictureStore, notes: list[str]) -> Job[list[Item]]:
    """Of exact copies, only the first."""
    items: dict[bytes, Item] = {}
    failures: list[str] = []
    # A picture that is in both splits is trained on.
    files = sorted(files, key=lambda file: file.for_testing)
    for position, picture in read_pictures([file.path for file in files], store.side, failures):
        row = store.add(picture)
        items.setdefault(store.digests[row], Item(files[position], row, fingerprint(picture)))
        if position % 16 == 0:
            yield Progress("Reading pictures", position, len(files))
    if not items:
        raise FoolprintError(failures[0])
    notes += failure_notes(failures)
    if copies := len(files) - len(failures) - len(items):
        notes.append(f"Exact copies left out: {copies:,}.")
    return list(items.values())


def by_class(items: Sequence[Item], store: PictureStore) -> list[list[Item]]:
    """Each class in the order of its pixels, which no renaming changes."""
    classes = defaultdict(list)
    for item in in_pixel_order(items, store):
        classes[item.file.label].append(item)
    return list(classes.values())


def in_pixel_order(items: Sequence[Item], store: PictureStore) -> list[Item]:
    """As good as shuffled, so that any first few are a fair sample."""
    return sorted(items, key=lambda item: store.digests[item.row])


def split_classes(
    items: Sequence[Item], store: PictureStore, notes: list[str]
) -> tuple[list[Item], list[Item]]:
    """Training and held-out pictures, each class split as an attack would split it."""
    halves = [split(each, store, len(each)) for each in by_class(items, store)]
    training, held_out = (
        in_pixel_order([item for half in halves for item in half[n]], store) for n in (0, 1)
    )
    return training, unlike(training, held_out, notes)


def unlike(training: Sequence[Item], held_out: Sequence[Item], notes: list[str]) -> list[Item]:
    if not held_out:
        return []
    known, marks = (np.stack([item.fingerprint for item in items]) for items in (training, held_out))
    met = Fingerprints(known).contain(marks)
    if met.any():
        notes.append(f"Held-out pictures left out as near-duplicates of training ones: {met.sum():,}.")
    return [item for item, is_met in zip(held_out, met, strict=True) if not is_met]
