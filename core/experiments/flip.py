"""One picture's confidences as the attack is turned up, and how visible it is by then."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.classifiers.verdicts import Aim, Verdict, probabilities
from core.effects import Likeness
from core.experiments.experiment import Cost, Experiment, Finished
from core.experiments.report import Lines, Report, Series, Table, Value
from core.experiments.setup import Setup
from core.experiments.subject import Examination, Subject, on_each
from core.jobs import Job, Progress
from core.runs.run import Tensors

MOST, COARSE = 200, 5  # percent of the strength as trained


@dataclass(frozen=True)
class Point:
    strength: int
    label: str
    fooled: bool
    source: float
    target: float
    psnr: float | None  # None where nothing has changed
    ssim: float


@dataclass(frozen=True)
class Curve:
    aim: Aim
    points: tuple[Point, ...]
    notes: tuple[str, ...]


def _examine(subject: Subject) -> Job[tuple[Curve, Tensors]]:
    aim, picture, points = subject.attack.aim, subject.picture, []

    def measure(strength: int) -> Point:
        assert aim.target
        example = subject.attack.example(picture, strength / 100)
        chances = probabilities(subject.predict(example.adversarial[None])[0])
        label = subject.classes.label(int(np.argmax(chances)))
        source = float(sum(chances[each.index] for each in aim.source))
        fooled = aim.judge(label) is Verdict.TARGET
        likeness = Likeness.of(picture[None], example.adversarial[None])
        return Point(
            strength,
            label.name,
            fooled,
            source,
            float(chances[aim.target.index]),
            likeness.psnr,
            likeness.ssim,
        )

    for strength in range(0, MOST + 1, COARSE):
        points.append(measure(strength))
        yield Progress("Turning it up", strength, MOST)
    if flip := next((point.strength for point in points if point.fooled), 0):
        points += map(measure, range(flip - COARSE + 1, flip))
    seen = ["The attack trained on this picture."] * subject.run.has_seen(picture)
    return Curve(aim, tuple(sorted(points, key=lambda point: point.strength)), (*seen, *subject.notes)), {}


def _report(setup: Setup, done: Sequence[Finished[Examination, Curve]]) -> Report:
    aim, points = done[0].facts.aim, done[0].facts.points
    assert aim.target
    x, axis = [point.strength for point in points], "Strength, % of as trained"
    flip = next((point for point in points if point.fooled), None)
    marks = [(flip.strength, f"flips at {flip.strength}%")] if flip else []
    confidences = [
        Series(aim.target.name, x, [100 * point.target for point in points]),
        Series(aim.source_name, x, [100 * point.source for point in points]),
    ]
    charts = [
        Lines(str(aim), axis, "% confidence", confidences, marks),
        Lines("PSNR", axis, "dB", [Series("", x, [point.psnr for point in points])], marks),
        Lines("SSIM", axis, "", [Series("", x, [point.ssim for point in points])], marks),
    ]
    rows: list[dict[str, Value]] = [
        {
            "Strength %": p.strength,
            "Label": p.label,
            "Target confidence %": round(100 * p.target, 2),
            "Source confidence %": round(100 * p.source, 2),
            "PSNR dB": p.psnr,
            "SSIM": p.ssim,
        }
        for p in points
    ]
    found = f"It does not flip by {MOST}%."
    if flip:
        found = f"It flips at {flip.strength}% strength"
        found += f", with a PSNR of {flip.psnr:.1f} dB and an SSIM of {flip.ssim:.2f}." if flip.psnr else "."
    return Report([Table("Curve", rows)], charts, [found, *done[0].facts.notes])


EXPERIMENT = Experiment(
    name="flip",
    title="The flip point",
    origin="",
    question="How much of the pattern does this picture need?",
    asks=("runs", "models", "picture"),
    takes_one_attack=True,
    facts=Curve,
    plan=on_each(_examine, Cost(MOST // COARSE + COARSE)),
    report=_report,
)
