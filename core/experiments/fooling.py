"""Table 1: fooling and leakage for classifiers x pairs x norms."""

from collections.abc import Sequence

from core.experiments import paper
from core.experiments.attempt import (
    ASKS_FOR_A_RECIPE,
    NORM_NAMES,
    Done,
    Trained,
    attempts,
    classifier_and_bound,
    describe,
    remarks,
)
from core.experiments.experiment import Experiment, grouped
from core.experiments.report import Bars, Report, Series, Table, Value, deviation, mean
from core.experiments.setup import Setup
from core.luta.settings import Norm


def _summary(classifier: str, norm: Norm, group: Sequence[Done]) -> dict[str, Value]:
    fooling, leakage = [each.facts.fooling for each in group], [each.facts.leakage for each in group]
    theirs = paper.TABLE_1.get((classifier, norm))
    same_pairs = list({each.cell.pairs: _papers_fooling(each) for each in group}.values())
    comparable = same_pairs if all(same_pairs) else theirs.fooling if theirs else ()
    return {
        "Classifier": classifier,
        "Bound": NORM_NAMES[norm],
        "Attacks": len(group),
        "Fooling %": mean(fooling),
        "Fooling ±": deviation(fooling),
        "Leakage %": mean(leakage),
        "Leakage ±": deviation(leakage),
        "Paper's fooling %": mean(comparable),
        "Paper's fooling ±": deviation(comparable),
        "Paper's leakage %": theirs.leakage if theirs else None,
    }


def _papers_fooling(done: Done) -> int | None:
    theirs, pair = paper.TABLE_1.get(classifier_and_bound(done)), done.facts.wordnet_ids
    return theirs.fooling[paper.PAIRS.index(pair)] if theirs and pair in paper.PAIRS else None


def _report(setup: Setup, done: Sequence[Done]) -> Report:
    rows = [_summary(*key, group) for key, group in grouped(done, classifier_and_bound).items()]
    groups = [f"{row['Classifier']}\n{row['Bound']}" for row in rows]

    def series(name: str, column: str) -> Series:
        values, deviations = ([_number(row.get(f"{column} {sign}")) for row in rows] for sign in "%±")
        return Series(name, range(len(rows)), values, deviations)

    same = all(map(_papers_fooling, done))
    theirs = {
        "Fooling": "Paper, same pairs" if same else "Paper, its ten pairs",
        "Leakage": "Paper, its ten pairs",
    }
    charts = [
        Bars(
            name,
            "% of photos",
            groups,
            [series("Ours", name), series(theirs[name], f"Paper's {name.lower()}")],
        )
        for name in ("Fooling", "Leakage")
    ]
    each = [describe(each) | {"Paper's fooling %": _papers_fooling(each)} for each in done]
    differences = paper.differences(setup, {each.facts.wordnet_ids for each in done}, set(paper.PAIRS))
    notes = [
        "± is the standard deviation over pairs and repeats.",
        f"Fooling is compared with: {theirs['Fooling']}.",
        differences,
        *remarks(done),
    ]
    return Report([Table("Means", rows), Table("Every attack", each)], charts, notes)


def _number(value: Value) -> float | None:
    return value if isinstance(value, int | float) else None


EXPERIMENT = Experiment(
    name="fooling",
    title="Fooling and leakage",
    origin="Table 1",
    question="How well does it work, for each classifier and bound?",
    asks=(*ASKS_FOR_A_RECIPE, "norms"),
    defaults=Setup(norms=(Norm.LINF, Norm.L2)),
    facts=Trained,
    plan=attempts,
    report=_report,
)
