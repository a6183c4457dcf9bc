"""What teaching is told, what it reports while it runs, and what it leaves. Needs no torch."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from core.classifiers.accuracy import Accuracy
from core.classifiers.model_folder import REPORT
from core.classifiers.preprocessing import require_side
from core.errors import FoolprintError
from core.files import decode_versioned
from core.jobs import Progress

FORMAT_VERSION = 1
MAX_EPOCHS = 1000


class Method(StrEnum):
    HEAD = "head"  # a new last layer on a frozen backbone
    FULL = "full"  # that, and then every layer
    SCRATCH = "scratch"  # a small network, from nothing


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """None leaves a value to what suits the pictures."""

    method: Method | None = None
    backbone: str | None = None
    side: int | None = None
    epochs: int | None = None
    mirror: bool = True  # a head never does, as a few pictures may show left against right
    seed: int = 0

    def __post_init__(self) -> None:
        if self.side is not None:
            require_side(self.side)
        if self.epochs is not None and not 1 <= self.epochs <= MAX_EPOCHS:
            raise FoolprintError(f"Epochs must be 1 to {MAX_EPOCHS:,}, not {self.epochs}.")
        if not 0 <= self.seed < 2**63:
            raise FoolprintError(f"The seed must be 0 to 2^63 - 1, not {self.seed}.")
        if self.method is Method.SCRATCH and self.backbone:
            raise FoolprintError("Teaching from scratch takes no backbone.")


@dataclass(frozen=True)
class LearningPoint:
    """Accuracies. Nothing is chosen by the held-out one, so it stays a fair test."""

    epoch: float
    training: float
    held_out: float | None


@dataclass(frozen=True, kw_only=True)
class TeachingProgress(Progress):
    curve: tuple[LearningPoint, ...]


@dataclass(frozen=True, kw_only=True)
class Taught:
    format_version: int = FORMAT_VERSION
    lesson: Lesson  # with every value filled in
    classes: tuple[str, ...]
    places: tuple[str, ...]
    training_pictures: int
    accuracy: Accuracy | None  # on held-out pictures
    seconds: float
    curve: tuple[LearningPoint, ...]
    notes: tuple[str, ...]

    @property
    def accuracy_in_words(self) -> str:
        return f"On held-out pictures: {self.accuracy}." if self.accuracy else "Accuracy was not measured."


def read_report(folder: Path) -> Taught | None:
    """None for a classifier that was not taught here."""
    return decode_versioned(folder / REPORT, Taught, FORMAT_VERSION) if (folder / REPORT).is_file() else None
