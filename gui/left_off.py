"""Where the user left the window. With no such record, it opens on the ready-made cat."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from capture.reading import Mode
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.errors import FoolprintError
from core.files import data_folder, decode_versioned, write_bytes
from core.images.reading import read_pictures
from core.runs import ready_made
from core.runs.run import Run
from core.runs.store import open_run
from core.sheets.options import SheetOptions
from gui.session import Added, Dials

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class LeftOff:
    format_version: int = FORMAT_VERSION
    geometry: bytes = b""
    page: str = "Inspect"
    model: str = DEFAULT_CLASSIFIER
    run: str | None = ready_made.PREFIX + ready_made.FIRST
    added: tuple[str, ...] = ()  # paths; a pasted picture has none
    picture: str | None = None
    strength: float = 1.0
    refined: bool = False
    dials: Dials = field(default_factory=Dials)
    sheet: SheetOptions | None = None
    sheet_pictures: int = 1
    camera: str | None = None
    mode: Mode = Mode.AUTO
    correct_colour: bool = True


def _path() -> Path:
    return data_folder() / "left-off.json"


def recall() -> LeftOff:
    try:
        return decode_versioned(_path(), LeftOff, FORMAT_VERSION)
    except (FoolprintError, OSError):  # it holds no work, so starting afresh loses none
        return LeftOff()


def record(left_off: LeftOff) -> None:
    with suppress(FoolprintError, OSError):  # not worth interrupting a talk for
        write_bytes(_path(), msgspec.json.encode(left_off))


def open_files(left_off: LeftOff) -> tuple[Run | None, list[Added], list[str]]:
    """The run and the added pictures, and remarks on those that have gone."""
    remarks: list[str] = []
    if left_off.run is None:
        return None, [], remarks
    try:
        run = open_run(Path(left_off.run))
    except FoolprintError as error:
        return None, [], [f"The last attack did not reopen. {error}"]
    paths = list(map(Path, left_off.added))
    read = read_pictures(paths, run.manifest.classifier.side, remarks)
    return run, [Added(paths[place].name, pixels, paths[place]) for place, pixels in read], remarks
