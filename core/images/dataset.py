"""From the folders that a user names to distinct pictures, split into training and held-out ones."""

import heapq
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from core.files import as_text
from core.images.fingerprints import Fingerprints, fingerprint
from core.images.folders import PictureFile
from core.images.pixels import Pixels
from core.images.reading import read_pictures
from core.images.store import PictureStore
from core.jobs import Job, Progress

MAX_PICTURES = 5000  # of each role; a larger dataset is sampled
HELD_OUT_SHARE = 0.2
MIN_PICTURES_TO_HOLD_OUT = 10
MAX_FAILURES_NAMED = 10
RECORDED_FRAME = "recorded-frame-"  # how the names of a recording's files begin


@dataclass(frozen=True)
class Item:
    file: PictureFile
    row: int  # in the store
    fingerprint: NDArray[np.uint64]


@dataclass
class DistinctReader:
    """Reads files, passing over the unreadable and any picture that it has met before in any form."""

    side: int
    met: Fingerprints = field(default_factory=Fingerprints)
    failures: list[str] = field(default_factory=list)
    duplicates: int = 0

    def read(self, files: Sequence[PictureFile]) -> Iterator[tuple[int, Pixels, NDArray[np.uint64]]]:
        for position, picture in read_pictures([file.path for file in files], self.side, self.failures):
            mark = fingerprint(picture)
            if self.met.add_if_new(mark):
                yield position, picture, mark
            else:
                self.duplicates += 1

    def load(self, files: Sequence[PictureFile], store: PictureStore, stage: str) -> Job[list[Item]]:
        items = []
        for position, picture, mark in self.read(files):
            items.append(Item(files[position], store.add(picture), mark))
            yield Progress(stage, position, len(files))
        return items

    def notes(self) -> list[str]:
        notes = failure_notes(self.failures)
        return (
            [*notes, f"Duplicates and near-duplicates left out: {self.duplicates}."]
            if self.duplicates
            else notes
        )


def failure_notes(failures: Sequence[str]) -> list[str]:
    notes = [f"Skipped a file. {as_text(failure)}" for failure in failures[:MAX_FAILURES_NAMED]]
    more = len(failures) - len(notes)
    return [*notes, f"Skipped {more} more unreadable files."] if more else notes


def sample(files: Iterable[PictureFile], role: str, notes: list[str], limit: int = 0) -> list[PictureFile]:
    """At most `limit` or MAX_PICTURES, the same ones each time, never holding a whole dataset's file list."""
    found = 0

    def lot(file: PictureFile) -> int:
        nonlocal found
        found += 1
        return zlib.crc32(bytes(file.relative))

    chosen = heapq.nsmallest(limit or MAX_PICTURES, files, key=lot)
    if found > len(chosen):
        notes.append(f"Used {len(chosen):,} of the {found:,} {role} pictures.")
    # Of two duplicates the first stays: not the one for testing, nor the copy in a subfolder.
    return sorted(chosen, key=lambda file: (file.for_testing, len(file.relative.parts), file.path))


def split(items: Sequence[Item], store: PictureStore, max_held_out: int) -> tuple[list[Item], list[Item]]:
    """Training and held-out pictures. Their pixels decide, so neither the seed nor a renaming changes it."""
    ordered = sorted(items, key=lambda item: store.digests[item.row])
    training = [item for item in ordered if not item.file.for_testing]
    if 0 < len(training) < len(ordered):  # the dataset brings its own split
        return training, [item for item in ordered if item.file.for_testing][:max_held_out]
    # The frames of one recording are too alike to test each other.
    separate = [item for item in ordered if not item.file.path.name.startswith(RECORDED_FRAME)]
    share = int(len(separate) * HELD_OUT_SHARE) if len(separate) >= MIN_PICTURES_TO_HOLD_OUT else 0
    held_out = separate[: min(share, max_held_out)]
    rows = {item.row for item in held_out}
    return [item for item in ordered if item.row not in rows], held_out
