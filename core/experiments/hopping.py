"""Figure 4: the labels that a class passes through on its way to the target."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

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
from core.experiments.report import Lines, Report, Series, Table, Value
from core.experiments.setup import Setup
from core.luta.settings import Norm, Recipe

WATCH = Watch(goal=0.95, every=2)  # the hops come early and fast


def _plan(setup: Setup) -> list[Attempt]:
    return [replace(each, watch=WATCH) for each in attempts(setup)]


def _case(done: Done) -> dict[str, Value]:
    facts = done.facts
    return {"Classifier": done.cell.classifier, "Pair": str(facts.aims[0]), "Seed": facts.settings.seed}


def _path(done: Done) -> list[str]:
    labels = (check.commonest for check in done.facts.checks if check.commonest)
    return [label for label, _ in itertools.groupby(labels)]


def _timeline(done: Done) -> Lines:
    names = list(dict.fromkeys(_path(done)))
    checks = done.facts.checks
    places = [names.index(check.commonest) if check.commonest else None for check in checks]
    series = Series("", [check.iteration for check in checks], places)
    return Lines("{1}\n{0}, seed {2}".format(*_case(done).values()), "Iteration", "", [series], y_names=names)


def _report(setup: Setup, done: Sequence[Done]) -> Report:
    paths = [_case(each) | {"Path": " → ".join(_path(each))} for each in done]
    timeline = [
        _case(each) | {"Iteration": check.iteration, "Label": check.commonest, "l2": check.l2}
        for each in done
        for check in each.facts.checks
    ]
    notes = [
        "At each check, the label that most training photos have, apart from the source's own.",
        "The paper finds that vehicles mostly pass through other vehicles.",
        paper.differences(setup, {each.facts.wordnet_ids for each in done}, set(paper.TABLE_3)),
        *remarks(done),
    ]
    tables = [Table("Paths", paths), Table("Timeline", timeline), every_attempt(done)]
    return Report(tables, [_timeline(each) for each in done], notes)


EXPERIMENT = Experiment(
    name="hopping",
    title="Label hopping",
    origin="Figure 4",
    question="Which labels lie between the source and the target?",
    asks=ASKS_FOR_A_RECIPE,
    defaults=Setup(recipe=Recipe.PAPER, norms=(Norm.NONE,), samples=100),
    facts=Trained,
    plan=_plan,
    report=_report,
)
