"""Going through the pictures named on a command line, and guarding what is written from them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from cli.terminal import tell, with_progress
from core.attacks import Attack, Example
from core.errors import FoolprintError
from core.files import as_text
from core.images.dataset import failure_notes
from core.images.folders import PictureFile
from core.images.pixels import Pixels
from core.images.reading import read_pictures
from core.jobs import Job, Progress
from core.runs.refinements import refine_pictures
from core.runs.store import Run
from core.sheets.layout import require_printable


def for_each_picture(
    files: Sequence[PictureFile], side: int, stage: str, handle: Callable[[PictureFile, Pixels], object]
) -> None:
    """Unreadable files are skipped and named; it is an error only if none can be read."""
    failures: list[str] = []

    def job() -> Job[None]:
        for position, picture in read_pictures([file.path for file in files], side, failures):
            handle(files[position], picture)
            yield Progress(stage, position, len(files))

    with_progress(job())
    if len(failures) == len(files):
        raise FoolprintError(failures[0])
    for note in failure_notes(failures):
        tell(note)


def require_writable(outputs: Sequence[tuple[Path, Path]], *, overwrite: bool) -> None:
    """Takes (origin, destination) pairs, and refuses before anything is written."""
    inputs = {origin.resolve() for origin, _ in outputs}
    taken: dict[str, Path] = {}
    for origin, destination in outputs:
        # Letter case is ignored, as Windows and macOS ignore it.
        rival = taken.setdefault(str(destination).casefold(), origin)
        if rival != origin:
            raise FoolprintError(f"{rival} and {origin} would both be written to {destination}.")
        if destination.resolve() in inputs:
            raise FoolprintError(f"{destination} is one of the inputs. Choose another --out.")
        if destination.exists() and not overwrite:
            raise FoolprintError(f"{destination} already exists. Add --overwrite to replace it.")


def make_examples(
    run: Run, files: Sequence[PictureFile], strength: float, *, refine: bool, device: str
) -> list[tuple[str, Example]]:
    """With no files, from the pictures that are kept with the run."""
    require_printable(len(files))
    named = [] if files else list(zip(run.manifest.gallery.names, run.gallery, strict=False))
    if files:
        side = run.manifest.classifier.side
        for_each_picture(
            files,
            side,
            "Reading pictures",
            lambda file, pixels: named.append((as_text(file.path.name), pixels)),
        )
    attack: Attack = run.attack
    if refine:
        attack = with_progress(refine_pictures(run, [pixels for _, pixels in named], device))
    return [(name, attack.example(pixels, strength)) for name, pixels in named]
