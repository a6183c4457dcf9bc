"""What a trial has seen of each print."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from capture.reading import FrameReader, Mode, Reading, Sighting
from core.attacks import Example
from core.classifiers.description import Label
from core.classifiers.verdicts import Aim, Guess, Verdict
from core.errors import FoolprintError
from core.images.pixels import Pixels, prepare
from core.runs.run import Run
from core.sheets.code import Role, print_id

SNAPSHOT_WIDTH = 480
FOREIGN = "Some sheets were made for another classifier."


@dataclass(frozen=True)
class Print:
    """One picture on paper, clean and adversarial."""

    key: str
    name: str
    aim: Aim
    refined: bool
    example: Example | None = None  # None for a marked sheet that is known only from its code

    @property
    def made_by(self) -> str:
        return self.example.made_by if self.example else ""


def prints_of(examples: Iterable[tuple[str, Example]]) -> list[Print]:
    return [
        Print(key_of(print_id(example)), name, example.aim, example.refined, example)
        for name, example in examples
    ]


def key_of(number: int) -> str:
    return f"{number:06x}"


class Held(NamedTuple):
    """Which piece of paper is in front of the camera."""

    key: str
    role: Role


@dataclass
class Showing:
    labels: list[Label] = field(default_factory=list)  # one for each frame
    snapshot: tuple[Pixels, Guess] | None = None  # the first frame, for the report


class Trial:
    def __init__(self, reader: FrameReader, prints: Iterable[Print], *, simulated: bool) -> None:
        assert reader.mode is not Mode.AUTO, "a result must come from one mode"
        self.reader, self.simulated = reader, simulated
        self.prints: dict[str, Print] = {}
        self.showings: defaultdict[Held, Showing] = defaultdict(Showing)
        self.on_screen: dict[str, tuple[Verdict, ...]] = {}  # of each print's own pixels, clean first
        self.notes: list[str] = []
        for each in prints:
            self.add(each)

    def add(self, new: Print) -> None:
        classes = self.reader.classes
        if not new.aim.fits(classes):
            raise FoolprintError(f"{classes.identity.title} does not have the classes of {new.aim}.")
        self.prints.setdefault(new.key, new)

    def identify(self, reading: Reading, held: Held | None = None) -> list[tuple[Held, Sighting]]:
        """A marked picture says what it is. The central square is whatever is said to be `held`."""
        if reading.mode is Mode.SQUARE:
            return [(held, reading.sightings[0])] if held else []
        return [
            (Held(key_of(each.code.print_id), each.role), each)
            for each in reading.sightings
            if each.code and each.role and each.aim
        ]

    def observe(self, reading: Reading, held: Held | None = None) -> bool:
        """Whether the frame showed any print."""
        seen = self.identify(reading, held)
        for what, sighting in seen:
            if sighting.code and sighting.aim:
                self.add(Print(what.key, f"sheet {what.key}", sighting.aim, sighting.code.refined))
            self._judge_on_screen(self.prints[what.key])
            showing = self.showings[what]
            showing.labels.append(sighting.label)
            showing.snapshot = showing.snapshot or (_shrunk(reading.frame.pixels), sighting.guesses[0])
        foreign = any(each.code and not each.code.made_for(self.reader.classes.identity) for _, each in seen)
        if foreign and FOREIGN not in self.notes:
            self.notes.append(FOREIGN)
        return bool(seen)

    def share_of_takes(self, role: Role, verdict: Verdict, takes: int) -> float:
        """Where every print was photographed `takes` times. A frame that lost the sheet counts against."""
        judged = [
            p.aim.judge(label)
            for p in self.prints.values()
            for label in self.showings[Held(p.key, role)].labels
        ]
        return judged.count(verdict) / (takes * len(self.prints))

    def note_training_pictures(self, run: Run | None) -> None:
        examples = (self.prints[key].example for key in {held.key for held in self.showings})
        if run and (seen := sum(run.has_seen(example.clean) for example in examples if example)):
            self.notes.append(f"Prints of pictures that the attack was trained on: {seen}.")

    def frames_of(self, held: Held) -> int:
        return len(self.showings[held].labels) if held in self.showings else 0

    def _judge_on_screen(self, shown: Print) -> None:
        """At first sight, so that the results never wait on a classifier that has since been replaced."""
        if (example := shown.example) and shown.key not in self.on_screen:
            pictures = [
                prepare(each, self.reader.classes.side) for each in (example.clean, example.adversarial)
            ]
            guesses = self.reader.guesses(pictures)
            self.on_screen[shown.key] = tuple(shown.aim.judge(best.label) for best, *_ in guesses)


def _shrunk(pixels: Pixels) -> Pixels:
    height, width, _ = pixels.shape
    scale = min(1.0, SNAPSHOT_WIDTH / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
