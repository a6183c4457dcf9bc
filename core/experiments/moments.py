"""Figure 5, right: Algorithm 1's convergence with no moments, the first only, and both."""

from collections.abc import Sequence
from dataclasses import replace

from core.experiments import paper
from core.experiments.attempt import ASKS, Attempt, Done, Trained, Watch, attempts, every_attempt, remarks
from core.experiments.experiment import Experiment, grouped
from core.experiments.report import Lines, Report, Series, Table, Value
from core.experiments.setup import Setup
from core.luta.settings import Recipe

VARIANTS = {"no moments": (False, False), "first moment": (True, False), "both moments": (True, True)}
WATCH = Watch(goal=0.99, every=15)
MILESTONES = (0.5, 0.8, WATCH.goal)


def _plan(setup: Setup) -> list[Attempt]:
    return [
        replace(
            each,
            variant=variant,
            watch=WATCH,
            choices=replace(each.choices, first_moment=first, second_moment=second),
        )
        for each in attempts(setup)
        for variant, (first, second) in VARIANTS.items()
    ]


def _case(done: Done) -> str:
    facts = done.facts
    return f"{facts.aims[0]}\n{done.cell.classifier}, {facts.settings.budget}, seed {facts.settings.seed}"


def _milestones(done: Done) -> dict[str, Value]:
    checks = done.facts.checks
    reached = {
        f"Iterations to {share:.0%}": next((each.iteration for each in checks if each.fooling >= share), None)
        for share in MILESTONES
    }
    row: dict[str, Value] = {"Case": _case(done).replace("\n", ", "), "Variant": done.cell.variant}
    return row | reached | {"Training fooling % at the end": round(100 * checks[-1].fooling, 1)}


def convergence(name: str, done: Done) -> Series:
    checks = done.facts.checks
    return Series(name, [each.iteration for each in checks], [100 * each.fooling for each in checks])


def _report(setup: Setup, done: Sequence[Done]) -> Report:
    charts = [
        Lines(
            case, "Iteration", "% of training photos fooled", [convergence(e.cell.variant, e) for e in group]
        )
        for case, group in grouped(done, _case).items()
    ]
    curves: list[dict[str, Value]] = [
        {"Case": _case(each).replace("\n", ", "), "Variant": each.cell.variant}
        | {"Iteration": check.iteration, "Training fooling %": round(100 * check.fooling, 1)}
        for each in done
        for check in each.facts.checks
    ]
    notes = [
        "The paper shows each moment speeding convergence, as a plot without numbers.",
        paper.differences(setup, {each.facts.wordnet_ids for each in done}, {paper.PAIRS[0]}),
        *remarks(done),
    ]
    tables = [Table("Convergence", [_milestones(each) for each in done]), every_attempt(done)]
    return Report([*tables, Table("Curves", curves)], charts, notes)


EXPERIMENT = Experiment(
    name="moments",
    title="What the moments are worth",
    origin="Figure 5, right",
    question="How fast does Algorithm 1 converge without them?",
    asks=(*ASKS, "norms"),
    defaults=Setup(recipe=Recipe.PAPER, iterations=450),
    facts=Trained,
    plan=_plan,
    report=_report,
)
