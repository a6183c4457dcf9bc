"""Table 3: how far each class must move to become another."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from core.errors import FoolprintError
from core.experiments import paper
from core.experiments.attempt import ASKS, Attempt, Done, Trained, Watch, attempts, every_attempt, remarks
from core.experiments.experiment import Experiment, grouped
from core.experiments.report import Heat, Report, Table, Value, deviation, difference, mean
from core.experiments.setup import Pair, Setup
from core.luta.settings import Norm, Recipe

WATCH = Watch(goal=0.95, every=5)


def _plan(setup: Setup) -> list[Attempt]:
    if len(setup.classes) < 2:
        raise FoolprintError("Distances need two classes or more.")
    pairs = tuple(itertools.starmap(Pair, itertools.permutations(setup.classes, 2)))
    return [replace(each, watch=WATCH) for each in attempts(replace(setup, pairs=pairs))]


def _matrix(model: str, classes: Sequence[str], done: Sequence[Done]) -> tuple[list[dict[str, Value]], Heat]:
    repeats = grouped(done, lambda each: each.cell.pairs[0])
    # A run that never got there has only a lower bound, and leaving it out would flatter the rest.
    arrived = {pair: [e.facts.l2 for e in group if e.facts.reached] for pair, group in repeats.items()}
    lengths = {
        pair: arrived[pair] if len(arrived[pair]) == len(group) else [] for pair, group in repeats.items()
    }
    names = {name: name for name in classes}
    rows: list[dict[str, Value]] = []
    for pair, (first, *_) in repeats.items():
        aim, ids = first.facts.aims[0], first.facts.wordnet_ids
        assert aim.target
        names |= {pair.source: aim.source[0].name, pair.target: aim.target.name}
        theirs = paper.TABLE_3.get(ids) if ids and model == "MobileNetV2" else None
        rows.append(
            {
                "Classifier": model,
                "Pair": str(aim),
                "l2": mean(lengths[pair]),
                "l2 ±": deviation(lengths[pair]),
                "Reached 95%": f"{len(arrived[pair])} of {len(repeats[pair])}",
                "Held-out fooling %": mean(each.facts.fooling for each in repeats[pair]),
                "More than the way back": difference(
                    mean(lengths[pair]), mean(lengths.get(Pair(pair.target, pair.source), ()))
                ),
                "Paper's l2": theirs[0] if theirs else None,
                "Paper's l2 ±": theirs[1] if theirs else None,
            }
        )
    values = [[mean(lengths.get(Pair(source, target), ())) for target in classes] for source in classes]
    shown = list(names.values())
    return rows, Heat(model, "l2 norm at 95% fooling", "Source", shown, "Target", shown, values)


def _report(setup: Setup, done: Sequence[Done]) -> Report:
    by_model = grouped(done, lambda each: each.cell.classifier)
    matrices = [_matrix(model, setup.classes, group) for model, group in by_model.items()]
    notes = [
        "The paper's distances run from 3,586 to 7,449, on five vehicles with 965 photos each.",
        "Where held-out fooling is low, a distance is that of these photos and not of their class.",
        paper.differences(setup, {each.facts.wordnet_ids for each in done}, set(paper.TABLE_3)),
        *remarks(done),
    ]
    table = Table("Distances", [row for rows, _ in matrices for row in rows])
    return Report([table, every_attempt(done)], [heat for _, heat in matrices], notes)


EXPERIMENT = Experiment(
    name="distances",
    title="Distances between classes",
    origin="Table 3",
    question="Is it as far from A to B as from B to A?",
    asks=(*(name for name in ASKS if name != "pairs"), "classes"),
    defaults=Setup(recipe=Recipe.PAPER, norms=(Norm.NONE,), repeats=3, samples=100),
    facts=Trained,
    plan=_plan,
    report=_report,
)
