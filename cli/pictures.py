"""Going through the pictures named on a command line, and guarding what is written from them."""

import os
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from cli.terminal import tell, with_progress
from core.errors import FoolprintError
from core.images.dataset import failure_notes
from core.images.folders import PictureFile
from core.images.pixels import Pixels
from core.images.reading import READ_AHEAD, read_pictures
from core.jobs import Job, Progress


def in_batches(
    files: Sequence[PictureFile],
    side: int,
    stage: str,
    handle: Callable[[Sequence[PictureFile], Sequence[Pixels]], object],
    size: int = READ_AHEAD,
) -> None:
    """Unreadable files are skipped and named; it is an error only if none can be read."""
    failures: list[str] = []

    def job() -> Job[None]:
        readable = read_pictures([file.path for file in files], side, failures)
        while batch := dict(islice(readable, size)):
            handle([files[position] for position in batch], list(batch.values()))
            yield Progress(stage, max(batch), len(files))

    with_progress(job())
    if len(failures) == len(files):
        raise FoolprintError(failures[0])
    for note in failure_notes(failures):
        tell(note)


def require_writable(outputs: Sequence[tuple[Path, Path]], *, overwrite: bool) -> None:
    """Takes (origin, destination) pairs, and refuses before anything is written."""
    inputs = {os.path.realpath(origin) for origin, _ in outputs}
    taken: dict[str, Path] = {}
    for origin, destination in outputs:
        # Letter case is ignored, as Windows and macOS ignore it.
        rival = taken.setdefault(str(destination).casefold(), origin)
        if rival != origin:
            raise FoolprintError(f"{rival} and {origin} would both be written to {destination}.")
        if os.path.realpath(destination) in inputs:
            raise FoolprintError(f"{destination} is one of the inputs. Choose another --out.")
        if destination.exists() and not overwrite:
            raise FoolprintError(f"{destination} already exists. Add --overwrite to replace it.")
