"""What the classifier makes of one frame."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from capture.finder import Findings, FoundPicture, Role, SheetCode, SheetFinder
from capture.sources import Frame
from core.classifiers.description import Description, Label
from core.classifiers.verdicts import Aim, Guess, Predict, top_guesses
from core.images.pixels import Pixels, prepare
from core.sheets.options import Layout

OTHER_CLASSIFIER = "This sheet was made for another classifier"


class Mode(StrEnum):
    AUTO = "auto"  # marked sheets when any is in view, else the central square
    SQUARE = "square"
    MARKED = "marked"

    @classmethod
    def suiting(cls, layout: Layout) -> "Mode":
        return cls.MARKED if layout is Layout.MARKED else cls.SQUARE


@dataclass(frozen=True)
class Sighting:
    crop: Pixels  # exactly what the classifier saw
    guesses: tuple[Guess, ...]
    found: FoundPicture | None = None  # None for the central square
    aim: Aim | None = None  # as the sheet itself states it

    @property
    def label(self) -> Label:
        return self.guesses[0].label

    @property
    def role(self) -> Role | None:
        return self.found.role if self.found else None

    @property
    def is_refined(self) -> bool:
        return self.role is Role.ADVERSARIAL and self.code is not None and self.code.refined

    @property
    def code(self) -> SheetCode | None:
        return self.found.code if self.found else None


@dataclass(frozen=True)
class Reading:
    frame: Frame
    mode: Mode  # the one that produced it, so never AUTO
    sightings: tuple[Sighting, ...]
    advice: tuple[str, ...] = ()


class FrameReader:
    """For one thread at a time."""

    def __init__(
        self,
        classes: Description,
        predict: Predict,
        mode: Mode = Mode.AUTO,
        *,
        correct_colour: bool = True,
        defences: str = "",
    ) -> None:
        self.classes, self.predict, self.mode, self.correct_colour = classes, predict, mode, correct_colour
        self.title = classes.identity.title + defences
        self._finder = SheetFinder(classes.side, correct_colour=correct_colour)

    def __call__(self, frame: Frame) -> Reading:
        findings = Findings((), ()) if self.mode is Mode.SQUARE else self._finder.find(frame.pixels)
        if not findings.pictures and self.mode is not Mode.MARKED:
            crop = prepare(frame.pixels, self.classes.side)
            return Reading(frame, Mode.SQUARE, (Sighting(crop, self.guesses([crop])[0]),), findings.advice)
        answers = self.guesses([found.crop for found in findings.pictures])
        sightings = tuple(
            Sighting(found.crop, guesses, found, found.code.aim_for(self.classes) if found.code else None)
            for found, guesses in zip(findings.pictures, answers, strict=True)
        )
        foreign = any(each.code and not each.code.made_for(self.classes.identity) for each in sightings)
        return Reading(frame, Mode.MARKED, sightings, (OTHER_CLASSIFIER,) * foreign + findings.advice)

    def guesses(self, crops: list[Pixels]) -> list[tuple[Guess, ...]]:
        return [top_guesses(row, self.classes) for row in self.predict(np.stack(crops))] if crops else []
