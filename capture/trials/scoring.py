"""Trials with nobody at the camera: a recording, phone photos or scans, a video, or the rehearsal camera."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from capture.reading import FrameReader, Mode
from capture.rehearsal import Conditions, photographs
from capture.sources import Frame, VideoFile
from capture.trials.recording import FRAMES, INDEX, Recorder, open_recording
from capture.trials.trial import Held, Print, Trial
from core.attacks import Attack
from core.classifiers.description import Description
from core.classifiers.verdicts import Aim, Predict
from core.errors import FoolprintError
from core.files import as_text
from core.images.dataset import failure_notes
from core.images.folders import PictureFile, require_pictures
from core.images.reading import read_whole
from core.jobs import Job, Progress
from core.sheets.code import Role
from core.sheets.layout import Page
from core.sheets.options import Layout, SheetOptions

PHOTO_DETAIL = 1400  # pixels on the shorter side
PHOTOS_TO_CHOOSE_THE_MODE = 5
NO_SHEET = "No marked sheet could be read in {}."
NO_ROLES = (
    "Photos of unmarked prints need the run that made them, and folders that say what they show: "
    "PRINT/clean/ and PRINT/adversarial/, or clean/PRINT.jpg and adversarial/PRINT.jpg."
)


@dataclass(frozen=True)
class Judge:
    classes: Description
    predict: Predict
    correct_colour: bool = True
    defences: str = ""  # that `predict` applies, in words

    def reader(self, mode: Mode) -> FrameReader:
        correct = self.correct_colour and mode is not Mode.SQUARE
        return FrameReader(self.classes, self.predict, mode, correct_colour=correct, defences=self.defences)


def score_files(
    place: Path, judge: Judge, mode: Mode, prints: Sequence[Print], aim: Aim | None
) -> Job[Trial]:
    """`prints` and `aim` are what is known of the paper in the pictures. A recording knows its own."""
    place = _recording_at(place) or place
    if (place / INDEX).is_file():
        index, recorded = open_recording(place)
        if mode not in (Mode.AUTO, index.mode):
            raise FoolprintError(f"{place} was recorded in {index.mode} mode, and can only be scored in it.")
        trial = Trial(judge.reader(index.mode), recorded, simulated=index.simulated)
        yield from _score_photos(trial, require_pictures([place / FRAMES]), None)
    elif place.is_dir():
        files = require_pictures([place])
        mode = _mode_of(files, judge) if mode is Mode.AUTO else mode
        trial = Trial(judge.reader(mode), prints, simulated=False)
        yield from _score_photos(trial, files, aim)
    elif mode is Mode.SQUARE:
        raise FoolprintError("A video can be scored only if it shows marked sheets, which say what they are.")
    else:
        trial = Trial(judge.reader(Mode.MARKED), prints, simulated=False)
        for frame in VideoFile(place).frames():
            trial.observe(trial.reader(frame))
            yield Progress("Scoring the video")
    if not trial.showings:
        raise FoolprintError(NO_ROLES if trial.reader.mode is Mode.SQUARE else NO_SHEET.format(place))
    return trial


def rehearse(
    trial: Trial,
    attack: Attack,
    options: SheetOptions,
    takes: int,
    conditions: Conditions = Conditions(),  # noqa: B008
    recorder: Recorder | None = None,
) -> Job[Trial]:
    """Print each of the trial's prints and photograph it, each page with its own grips and lights."""
    pages = list(pages_of(trial, attack, options))
    unread = 0
    for number, (page, held) in enumerate(pages):
        for take, pixels in enumerate(photographs(page, conditions, number, takes)):
            frame = Frame(pixels, take, 0)
            unread += not trial.observe(trial.reader(frame), held)
            if recorder:
                recorder.add(frame, held if options.layout is Layout.PAPER else None)
            yield Progress("Rehearsing", number * takes + take, len(pages) * takes)
    if unread:
        trial.notes.append(f"Frames in which no sheet could be read: {unread}.")
    return trial


def pages_of(trial: Trial, attack: Attack, options: SheetOptions) -> Iterator[tuple[Page, Held]]:
    """Each page, with the first picture on it."""
    prints = list(trial.prints.values())
    for first in range(0, len(prints), options.per_page):
        group = prints[first : first + options.per_page]
        pages = options.pages([(each.name, each.example) for each in group if each.example], attack)
        for page, role in zip(pages, (Role.ADVERSARIAL, Role.CLEAN), strict=False):
            yield page, Held(group[0].key, role)


def _recording_at(place: Path) -> Path | None:
    """The recording around or inside `place`. Taken for plain photos, simulated frames would pass as real."""
    around = [folder for folder in (place, *place.resolve().parents[:3]) if (folder / INDEX).is_file()]
    found = around or [index.parent for index in place.rglob(INDEX)]
    if len(found) > 1:
        raise FoolprintError(f"{place} holds {len(found)} recordings. Choose one of them.")
    return found[0] if found else None


def _mode_of(files: list[PictureFile], judge: Judge) -> Mode:
    reader = judge.reader(Mode.MARKED)
    photos = itertools.islice(_frames(files, []), PHOTOS_TO_CHOOSE_THE_MODE)
    return Mode.MARKED if any(reader(frame).sightings for _, frame in photos) else Mode.SQUARE


def _score_photos(trial: Trial, files: list[PictureFile], aim: Aim | None) -> Job[None]:
    failures: list[str] = []
    unused = 0
    for file, frame in _frames(files, failures):
        held = _held_in(file.relative, trial, aim) if trial.reader.mode is Mode.SQUARE else None
        unused += not trial.observe(trial.reader(frame), held)
        yield Progress("Scoring the photos", frame.number, len(files))
    trial.notes += failure_notes(failures)
    if unused:
        trial.notes.append(f"Photos in which no print could be told: {unused}.")


def _frames(files: list[PictureFile], failures: list[str]) -> Iterator[tuple[PictureFile, Frame]]:
    for number, file in enumerate(files):
        try:
            yield file, Frame(read_whole(file.path, PHOTO_DETAIL), number, 0)
        except FoolprintError as error:
            failures.append(str(error))


def _held_in(relative: Path, trial: Trial, aim: Aim | None) -> Held | None:
    parts = list(map(as_text, (*relative.parent.parts, relative.stem)))
    roles = [Role(part.lower()) for part in parts if part.lower() in tuple(Role)]
    names = [part for part in parts if part.lower() not in tuple(Role)]
    if not roles or not names:
        return None
    known = next(
        (p for p in trial.prints.values() if names[0] in (p.key, p.name, PurePath(p.name).stem)), None
    )
    if known is None and aim:
        known = Print(names[0], names[0], aim, refined=False)
        trial.add(known)
    return Held(known.key, roles[0]) if known else None
