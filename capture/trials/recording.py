"""A trial's frames on disk, written only on request, so that any classifier can score them again."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from capture.reading import Mode
from capture.sources import Frame
from capture.trials.trial import Held, Print, Trial
from core.attacks import Example
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.files import decode_versioned, require_empty, write_bytes
from core.images.reading import read_whole, write_png
from core.sheets.code import Role

FORMAT_VERSION = 1
INDEX, FRAMES, PRINTS = "trial.json", "frames", "prints"


@dataclass(frozen=True)
class ListedPrint:
    key: str
    name: str
    aim: Aim
    refined: bool
    made_by: str


@dataclass(frozen=True)
class Index:
    format_version: int
    mode: Mode
    simulated: bool
    prints: tuple[ListedPrint, ...]


class Recorder:
    """Frames are lossless and complete as they are written, so a crash loses none."""

    def __init__(self, folder: Path, trial: Trial) -> None:
        require_empty(folder)
        self.folder, self._count = folder, 0
        listed = []
        for each in trial.prints.values():
            if each.example:
                listed.append(ListedPrint(each.key, each.name, each.aim, each.refined, each.made_by))
                write_png(_print_path(folder, each.key, Role.CLEAN), each.example.clean)
                write_png(_print_path(folder, each.key, Role.ADVERSARIAL), each.example.adversarial)
        index = Index(FORMAT_VERSION, trial.reader.mode, trial.simulated, tuple(listed))
        write_bytes(folder / INDEX, msgspec.json.format(msgspec.json.encode(index)))

    def add(self, frame: Frame, held: Held | None) -> None:
        self._count += 1
        write_png(self.folder.joinpath(FRAMES, *(held or ()), f"{self._count:05}.png"), frame.pixels)


def open_recording(folder: Path) -> tuple[Index, list[Print]]:
    index = decode_versioned(folder / INDEX, Index, FORMAT_VERSION)
    prints = []
    for each in index.prints:
        if not each.key.isalnum():
            raise FoolprintError(f'{folder / INDEX} is damaged: "{each.key}" is no print\'s key.')
        clean, adversarial = (read_whole(_print_path(folder, each.key, role), 1024) for role in Role)
        example = Example(clean, adversarial, each.made_by, each.aim, each.refined)
        prints.append(Print(each.key, each.name, each.aim, each.refined, example))
    return index, prints


def _print_path(folder: Path, key: str, role: Role) -> Path:
    return folder / PRINTS / f"{key}-{role}.png"
