"""Section 3: the same algorithm with a wider or narrower source, and with several targets or none."""

from collections.abc import Sequence
from dataclasses import replace

from core.attacks import magnify
from core.errors import FoolprintError
from core.experiments.attempt import (
    ASKS_FOR_A_RECIPE,
    Attempt,
    Done,
    Scope,
    Trained,
    attempts,
    remarks,
    what_varies,
)
from core.experiments.experiment import Experiment
from core.experiments.report import Bars, Pictures, Report, Series, Table, Value, percent, rate_columns
from core.experiments.setup import Pair, Setup
from core.metrics import Rate


def _plan(setup: Setup) -> list[Attempt]:
    pairs = setup.pairs
    if len({pair.source for pair in pairs}) < max(2, len(pairs)) or len({pair.target for pair in pairs}) < 2:
        raise FoolprintError("This needs two pairs or more, each with a source of its own, and two targets.")
    to_first = tuple(Pair(pair.source, pairs[0].target) for pair in pairs)
    return [
        variant
        for usual in attempts(replace(setup, pairs=pairs[:1]))
        for variant in (
            replace(usual, variant="one class"),
            replace(usual, variant="several sources", pairs=to_first),
            replace(usual, variant="several targets", pairs=pairs),
            *(replace(usual, variant=scope, scope=scope) for scope in Scope if scope is not Scope.CLASSES),
        )
    ]


def _measures(done: Done) -> list[tuple[str, Rate | None, Rate | None]]:
    """What was measured, its success, and the leakage."""
    facts, scope = done.facts, done.cell.scope
    target = facts.aims[0].target
    if scope is Scope.ANY_SOURCE and target:
        return [(f"anything → {target.name}", facts.results[0].leakage, None)]
    if scope is Scope.NO_TARGET:
        return [("anything → any wrong label", facts.error_on_others, None)]
    return [
        (str(aim), each.fooling, each.leakage) for aim, each in zip(facts.aims, facts.results, strict=True)
    ]


def _report(setup: Setup, done: Sequence[Done]) -> Report:
    def name(attempt: Done) -> str:
        return f"{attempt.cell.variant}, {what_varies(setup, attempt)}".removesuffix(", ")

    rows: list[dict[str, Value]] = []
    for each in done:
        own = {True: "yes", False: "no", None: None}[each.facts.own_picture_fooled]
        for measured, success, leakage in _measures(each):
            row: dict[str, Value] = {"Variant": each.cell.variant, "Measured": measured}
            row |= rate_columns("Success", success) | rate_columns("Leakage", leakage)
            row |= {"Iterations": each.facts.iterations}
            row |= {"Its own picture fooled": own, "Classifier": each.cell.classifier}
            rows.append(row | {"Bound": each.facts.settings.budget, "Seed": each.facts.settings.seed})
    measures = [(name(each), *measure) for each in done for measure in _measures(each)]
    groups, places = [f"{variant}\n{measured}" for variant, measured, _, _ in measures], range(len(measures))
    series = [
        Series("Success", places, [percent(success) for _, _, success, _ in measures]),
        Series("Leakage", places, [percent(leakage) for _, _, _, leakage in measures]),
    ]
    patterns = [(name(each), magnify(each.arrays["pattern"])) for each in done]
    notes = [
        "Success is fooling or, with no target, the error of photos that were right when clean.",
        "With several targets, one pattern sends each source to its own. The paper measures none of these.",
        "Any source, no target and one picture do not suppress leakage, and one picture trains briefly.",
        *remarks(done),
    ]
    charts = (Bars("On held-out photos", "% of photos", groups, series), Pictures("Patterns", patterns))
    return Report([Table("Variants", rows)], charts, notes)


EXPERIMENT = Experiment(
    name="generalisations",
    title="Wider and narrower attacks",
    origin="Section 3",
    question="Several sources or targets, any source, no target, one picture?",
    asks=(*ASKS_FOR_A_RECIPE, "norms"),
    needs_others=True,
    facts=Trained,
    plan=_plan,
    report=_report,
)
