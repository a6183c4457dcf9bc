"""Figure 5, left: fooling against the bound η."""

from collections.abc import Sequence
from dataclasses import replace

from core.experiments import paper
from core.experiments.attempt import (
    ASKS_FOR_A_RECIPE,
    NORM_NAMES,
    Attempt,
    Done,
    Trained,
    attempts,
    every_attempt,
    remarks,
)
from core.experiments.experiment import Experiment, grouped
from core.experiments.report import Lines, Report, Series, deviation, mean
from core.experiments.setup import Setup


def _plan(setup: Setup) -> list[Attempt]:
    return [
        replace(each, strength=strength, variant=f"strength {strength:g}")
        for each in attempts(setup)
        for strength in sorted(setup.strengths)
    ]


def _series(model: str, metric: str, done: Sequence[Done]) -> Series:
    by_eta = grouped(done, lambda each: each.facts.settings.eta)
    rates = [[getattr(each.facts, metric) for each in group] for group in by_eta.values()]
    return Series(f"{model}: {metric}", list(by_eta), list(map(mean, rates)), list(map(deviation, rates)))


def _report(setup: Setup, done: Sequence[Done]) -> Report:
    charts = []
    for norm, of_norm in grouped(done, lambda each: each.cell.choices.norm).items():
        by_model = grouped(of_norm, lambda each: each.cell.classifier).items()
        series = [
            _series(model, metric, group) for metric in ("fooling", "leakage") for model, group in by_model
        ]
        charts.append(Lines(f"{NORM_NAMES[norm]} bound", "η, in grey levels", "% of photos", series))
    differences = paper.differences(setup, {each.facts.wordnet_ids for each in done}, {paper.PAIRS[0]})
    notes = ["The paper shows fooling rising with η, as a plot without numbers.", differences, *remarks(done)]
    return Report([every_attempt(done)], charts, notes)


EXPERIMENT = Experiment(
    name="strength",
    title="Fooling against strength",
    origin="Figure 5, left",
    question="How faint can the pattern be?",
    asks=(*(name for name in ASKS_FOR_A_RECIPE if name != "effort"), "norms", "strengths"),
    defaults=Setup(strengths=(5, 10, 15, 20), iterations=200),
    facts=Trained,
    plan=_plan,
    report=_report,
)
