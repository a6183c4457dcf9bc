"""The perturbation's frequencies and colour channels, and which of them one picture needs."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from core.attacks import magnify
from core.classifiers.verdicts import Guess, top_guesses
from core.experiments.experiment import Cost, Experiment, Finished
from core.experiments.report import Lines, Pictures, Report, Series, Table, Value
from core.experiments.setup import Setup
from core.experiments.subject import Examination, Subject, on_each
from core.frequencies import band_pass, power, radii, with_part
from core.images.pixels import Pixels
from core.jobs import Job, Progress
from core.runs.run import Tensors

CHANNELS = ("Red", "Green", "Blue")
DECADES = 5  # of power, from black to white


@dataclass(frozen=True)
class Part:
    name: str
    energy: float  # share of the whole
    alone: Guess
    without: Guess


@dataclass(frozen=True)
class Anatomy:
    """Its array is the `pattern`."""

    parts: tuple[Part, ...]
    notes: tuple[str, ...]


def _parts(pattern: NDArray[np.int16]) -> Iterator[tuple[str, NDArray[np.float64]]]:
    finest = len(pattern) // 2
    starts = [0, *(start for start in (4, 8, 16, 32, 64, 128) if start < finest), finest + 1]
    for low, following in itertools.pairwise(starts):
        yield f"{low} to {following - 1} cycles", band_pass(pattern, low, following - 1)
    for name, only in zip(CHANNELS, np.eye(3), strict=True):
        yield name, pattern * only


def _examine(subject: Subject) -> Job[tuple[Anatomy, Tensors]]:
    pattern, example, parts = subject.attack.levels, subject.attack.example(subject.picture), []
    energy = max(1.0, float(np.square(pattern, dtype=np.float64).sum()))
    for name, part in _parts(pattern):
        pictures = np.stack([with_part(example, each).adversarial for each in (part, pattern - part)])
        guesses = (top_guesses(row, subject.classes, 1)[0] for row in subject.predict(pictures))
        parts.append(Part(name, float(np.square(part).sum()) / energy, *guesses))
        yield Progress("Taking it apart")
    return Anatomy(tuple(parts), tuple(subject.notes)), {"pattern": pattern}


def _as_picture(powers: NDArray[np.float64]) -> Pixels:
    decades = np.log10(np.fft.fftshift(powers) + 1)
    shades = np.rint(255 * (1 + (decades - decades.max()) / DECADES).clip(0, 1)).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(shades, cv2.COLORMAP_INFERNO)[..., ::-1], np.uint8)


def _report(setup: Setup, done: Sequence[Finished[Examination, Anatomy]]) -> Report:
    pattern, facts = done[0].arrays["pattern"], done[0].facts
    powers, rings = power(pattern), np.rint(radii(len(pattern))).astype(int).ravel()
    profile = (np.bincount(rings, powers.ravel()) / np.bincount(rings) / pattern.size).round(3).tolist()
    views = [(name, magnify(pattern[..., [place] * 3])) for place, name in enumerate(CHANNELS)]
    views.append(("Spectrum", _as_picture(powers)))
    series = Series("", range(1, len(profile)), profile[1:])
    charts = (
        Pictures("Channels and spectrum", views),
        Lines("Power by frequency", "Cycles across the picture", "Mean power", [series], logarithmic=True),
    )
    rows: list[dict[str, Value]] = [
        {
            "Part": part.name,
            "Energy %": round(100 * part.energy, 1),
            "Label with it alone": part.alone.label.name,
            "Alone, confidence %": round(100 * part.alone.confidence),
            "Label without it": part.without.label.name,
            "Without, confidence %": round(100 * part.without.confidence),
        }
        for part in facts.parts
    ]
    by_frequency: list[dict[str, Value]] = [
        {"Cycles": c, "Mean power": value} for c, value in enumerate(profile)
    ]
    notes = [
        "The spectrum has coarse shapes in its middle.",
        "The table of parts says what the picture is taken for with each part alone, and without it.",
    ]
    return Report([Table("Parts", rows), Table("Power", by_frequency)], charts, [*notes, *facts.notes])


EXPERIMENT = Experiment(
    name="spectrum",
    title="Frequencies and colours",
    origin="",
    question="What is the pattern made of?",
    asks=("runs", "models", "picture"),
    takes_one_attack=True,
    facts=Anatomy,
    plan=on_each(_examine, Cost(20)),
    report=_report,
)
