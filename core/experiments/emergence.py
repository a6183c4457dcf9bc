"""Figures 3, 10 and 11: with no bound, the target's features emerge in the perturbation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.attacks import magnify
from core.experiments import paper
from core.experiments.attempt import (
    ASKS_FOR_A_RECIPE,
    Attempt,
    Done,
    Trained,
    Watch,
    attempts,
    every_attempt,
    remarks,
)
from core.experiments.experiment import Experiment
from core.experiments.moments import convergence
from core.experiments.report import Lines, Pictures, Report
from core.experiments.setup import Setup
from core.images.pixels import Pixels, prepare
from core.luta.settings import PAPER_SIDE, Norm

MOST_CHECKS, MOST_FILMED = 110, 6
MAGNIFICATION = 4  # the paper's 10 would clip most of an unbounded pattern


def _plan(setup: Setup) -> list[Attempt]:
    def watch(attempt: Attempt) -> Watch:
        every = -(-attempt.settings(PAPER_SIDE).iterations // MOST_CHECKS)
        return Watch(goal=1.0, every=every, on_validation=True, film=True)

    return [replace(each, watch=watch(each)) for each in attempts(setup)]


def _name(setup: Setup, done: Done) -> str:
    parts = [str(done.facts.aims[0])] * (len(setup.pairs) > 1)
    parts += [done.cell.classifier] * (len(setup.models) > 1)
    return ", ".join([*parts, f"seed {done.facts.settings.seed}"])


def _film(done: Sequence[Done]) -> list[tuple[str, Pixels]]:
    """Side by side. One that has reached its goal stands still."""
    longest = max((each.facts.checks for each in done), key=len)
    side = max(len(each.arrays["pattern"]) for each in done)
    gap = np.full((side, side // 32, 3), 255, np.uint8)
    frames = []
    for place, check in enumerate(longest):
        films = (each.arrays["film"] for each in done)
        tiles = [prepare(magnify(film[min(place, len(film) - 1)], MAGNIFICATION), side) for film in films]
        frames.append((f"Iteration {check.iteration}", np.hstack([p for t in tiles for p in (gap, t)][1:])))
    return frames


def _report(setup: Setup, done: Sequence[Done]) -> Report:
    patterns = [
        (f"{_name(setup, each)}\nl2 {each.facts.l2:,.0f}", magnify(each.arrays["pattern"], MAGNIFICATION))
        for each in done
    ]
    curves = [convergence(_name(setup, each), each) for each in done]
    title = str(done[0].facts.aims[0]) if len(setup.pairs) == 1 else "Patterns"
    charts = (
        Pictures(f"{title}, magnified {MAGNIFICATION} times", patterns),
        Lines("Convergence", "Iteration", "% of the validation slice fooled", curves),
    )
    notes = [
        "Training stops when a validation slice is wholly fooled. The paper stops on its test set.",
        "Its clearest patterns are VGG-16's.",
        paper.differences(setup, set(), set()),
        *remarks(done),
    ]
    return Report([every_attempt(done)], charts, notes, _film(done[:MOST_FILMED]))


EXPERIMENT = Experiment(
    name="emergence",
    title="The target emerges",
    origin="Figures 3, 10 and 11",
    question="With no bound, what does the pattern turn into?",
    asks=ASKS_FOR_A_RECIPE,
    defaults=Setup(norms=(Norm.NONE,), repeats=3),
    facts=Trained,
    plan=_plan,
    report=_report,
)
