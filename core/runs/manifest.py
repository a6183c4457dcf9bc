"""The manifest of a saved run. `docs/files.md` describes each field."""

from dataclasses import dataclass, field

import msgspec

from core.advfoolgen.records import LossPoint
from core.advfoolgen.settings import GeneratorSettings
from core.classifiers.description import Identity
from core.classifiers.verdicts import Aim
from core.effects import Effect
from core.errors import FoolprintError
from core.luta.records import CurvePoint, Status
from core.luta.settings import Choices, Settings
from core.metrics import Results

FORMAT_VERSION = 1
LUTA = "luta"


@dataclass(frozen=True)
class Inputs:
    """Where the pictures came from. Only resuming needs them again."""

    sources: tuple[str, ...]
    others: tuple[str, ...] = ()
    source_class: str | None = None

    def updated(self, given: "Inputs") -> "Inputs":
        """With whatever is given anew, such as folders that have moved."""
        return Inputs(
            given.sources or self.sources,
            given.others or self.others,
            given.source_class or self.source_class,
        )


@dataclass(frozen=True)
class Gallery:
    """The source pictures that are kept with the run, to look at and print."""

    names: tuple[str, ...] = ()
    held_out: bool = False
    samples: bool = False  # the names are those of sample photos, which the run does not hold


@dataclass(frozen=True)
class Rehearsed:
    """Simulated: shares of frames through the rehearsal camera, of photos that training never saw."""

    mode: str
    photos: int
    fooling: float
    leakage: float
    clean_accuracy: float


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """What every run has, whatever its method."""

    format_version: int = FORMAT_VERSION
    method: str = LUTA
    title: str
    created: str
    classifier: Identity
    inputs: Inputs
    pictures_sha256: str
    gallery: Gallery
    notes: tuple[str, ...]
    status: Status = Status.UNFINISHED
    iteration: int = 0
    seconds: float = 0.0
    checkpoint: int = 0  # numbers the tensor file that belongs with this manifest


@dataclass(frozen=True, kw_only=True)
class LutaManifest(Manifest):
    aim: Aim
    choices: Choices  # what the user picked
    settings: Settings  # what that came to
    training_sources: int
    training_others: int
    best_fooling_ratio: float | None = None  # on the training sources, where the recipe has a goal
    results: Results | None = None
    rehearsed: tuple[Rehearsed, ...] = ()
    curve: tuple[CurvePoint, ...] = ()

    def __post_init__(self) -> None:
        if not self.aim.source:
            raise FoolprintError("it names no source class")


@dataclass(frozen=True, kw_only=True)
class GeneratorManifest(Manifest):
    settings: GeneratorSettings
    training_pictures: int
    epochs: int = 0  # that are done, and have a generator
    queries: int = 0  # pictures shown to the classifier, where training has no other access to it
    effects: dict[str, Effect] = field(default_factory=dict)  # of the last epoch, and of its controls
    curve: tuple[LossPoint, ...] = ()


def encode(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
