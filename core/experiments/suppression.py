"""Appendix A-2: leakage with and without its suppression."""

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
    classifier_and_bound,
    every_attempt,
    remarks,
    what_varies,
)
from core.experiments.experiment import Experiment, grouped
from core.experiments.report import Bars, Report, Series, Table, Value, difference, mean
from core.experiments.setup import Setup
from core.luta.settings import Leakage

VARIANTS = {"suppressed": Leakage.BALANCED, "not suppressed": Leakage.IGNORE}


def _plan(setup: Setup) -> list[Attempt]:
    return [
        replace(each, variant=variant, choices=replace(each.choices, leakage=leakage))
        for each in attempts(setup)
        for variant, leakage in VARIANTS.items()
    ]


def _report(setup: Setup, done: Sequence[Done]) -> Report:
    matched = grouped(
        done, lambda each: (each.cell.model, each.cell.pairs, each.cell.choices.norm, each.cell.choices.seed)
    )
    twins = [both for both in matched.values() if len(both) == len(VARIANTS)]
    rows: list[dict[str, Value]] = []
    for (classifier, norm), group in grouped(twins, lambda both: classifier_and_bound(both[0])).items():
        leakage, fooling = (
            [mean(getattr(both[place].facts, name) for both in group) for place in (0, 1)]
            for name in ("leakage", "fooling")
        )
        rise, change = paper.WITHOUT_SUPPRESSION.get(classifier, (None, None))
        rows.append(
            {
                "Classifier": classifier,
                "Bound": NORM_NAMES[norm],
                "Leakage %, suppressed": leakage[0],
                "Leakage %, not": leakage[1],
                "Leakage rise": difference(leakage[1], leakage[0]),
                "Paper's leakage rise": rise,
                "Fooling %, suppressed": fooling[0],
                "Fooling %, not": fooling[1],
                "Fooling change": difference(fooling[1], fooling[0]),
                "Paper's fooling change": change,
            }
        )
    groups = [f"{each.facts.aims[0]}\n{what_varies(setup, each)}".strip() for each, _ in twins]

    def bars(name: str) -> Bars:
        series = [
            Series(variant, range(len(twins)), [getattr(both[place].facts, name) for both in twins])
            for place, variant in enumerate(VARIANTS)
        ]
        return Bars(name.capitalize(), "% of photos", groups, series)

    notes = [
        "Our changes are in percentage points. The paper's may be points or relative.",
        paper.differences(setup, {each.facts.wordnet_ids for each in done}, set(paper.PAIRS)),
        *remarks(done),
    ]
    return Report([Table("Means", rows), every_attempt(done)], [bars("leakage"), bars("fooling")], notes)


EXPERIMENT = Experiment(
    name="suppression",
    title="Suppressing leakage",
    origin="Appendix A-2",
    question="What do the other photos buy, and what do they cost?",
    asks=(*ASKS_FOR_A_RECIPE, "norms"),
    needs_others=True,
    facts=Trained,
    plan=_plan,
    report=_report,
)
