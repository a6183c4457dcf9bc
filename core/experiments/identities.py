"""Table 2 and figure 2: making one enrolled person read as another, cross-validated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.classifiers.description import Description
from core.classifiers.teaching.lesson import Method, read_report
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.experiments import paper
from core.experiments.attempt import NORM_NAMES
from core.experiments.experiment import Context, Cost, Experiment, Finished, grouped
from core.experiments.report import Bars, Pictures, Report, Series, Table, Value, percent, rate_columns
from core.experiments.setup import Setup
from core.images.classes import find_classes, require_two_classes
from core.images.pixels import Pixels
from core.jobs import Job
from core.luta.estimate import STEP_OVERHEAD
from core.luta.settings import PAPER_SIDE, Choices, Effort, Norm
from core.metrics import Rate, Results, pooled
from core.runs.run import Tensors

SWITCHES, FOLDS = 5, 5
USUAL_FORWARDS = 400


@dataclass(frozen=True)
class Switched:
    """Its array, `pictures`, is a held-out face, the pattern, their sum, and a face of the target."""

    aim: Aim
    budget: str
    results: Results
    accuracy: Rate | None  # of this fold's classifier, on every identity
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Switch:
    model: str  # the backbone
    fold: int
    number: int
    choices: Choices

    @property
    def name(self) -> str:
        return f"fold {self.fold + 1}, switch {self.number + 1}, {NORM_NAMES[self.choices.norm]}"

    @property
    def cost(self) -> Cost:
        settings = self.choices.settings(PAPER_SIDE)
        ends = settings.next_possible_end(0), settings.iterations
        return Cost(USUAL_FORWARDS, *(STEP_OVERHEAD[settings.recipe] * settings.pictures_by(e) for e in ends))

    def check(self, classes: Description, setup: Setup) -> None:
        if self.fold == self.number == 0:
            taught = read_report(Path(self.model))
            if taught and taught.lesson.method is not Method.HEAD:
                raise FoolprintError(
                    f"{classes.identity.title} may have learnt these faces. Choose a pretrained backbone."
                )
            found = find_classes(setup.data)
            require_two_classes(found.names, found.notes)
            enrolled(found.counts.values())

    def run(self, context: Context) -> Job[tuple[Switched, Tensors]]:
        from core.experiments.switching import switch

        return switch(self, context)


def enrolled(counts: Iterable[int]) -> list[int]:
    """The identities that have a picture for every fold."""
    places = [place for place, count in enumerate(counts) if count >= FOLDS]
    if len(places) <= SWITCHES:
        raise FoolprintError(
            f"This needs {SWITCHES + 1} identities of {FOLDS} pictures or more, but there are {len(places)}."
        )
    return places


def _plan(setup: Setup) -> list[Switch]:
    if len(setup.models) > 1:
        raise FoolprintError("This experiment takes one classifier, as the backbone.")
    usual = Choices(recipe=setup.recipe, effort=setup.effort, iterations=setup.iterations, seed=setup.seed)
    return [
        Switch(setup.models[0], fold, number, replace(usual, norm=norm))
        for fold in range(FOLDS)
        for number in range(SWITCHES)
        for norm in setup.norms
    ]


def _rates(group: Sequence[Finished[Switch, Switched]]) -> dict[str, Value]:
    results = [each.facts.results for each in group]
    return (
        rate_columns("Fooling", pooled(each.fooling for each in results))
        | rate_columns("Leakage", pooled(each.leakage for each in results))
        | {"Fooling % when clean": percent(pooled(each.clean_fooling for each in results))}
    )


def _report(setup: Setup, done: Sequence[Finished[Switch, Switched]]) -> Report:
    by_norm = grouped(done, lambda each: each.cell.choices.norm)
    overall: list[dict[str, Value]] = [
        {"Bound": group[0].facts.budget}
        | _rates(group)
        | dict(zip(("Paper's fooling %", "Paper's leakage %"), paper.TABLE_2.get(norm, ()), strict=False))
        for norm, group in by_norm.items()
    ]
    switches = grouped(done, lambda each: (each.cell.choices.norm, each.cell.number)).values()
    each_switch = [{"Switch": str(g[0].facts.aim), "Bound": g[0].facts.budget} | _rates(g) for g in switches]
    accuracy = pooled({each.cell.fold: each.facts.accuracy for each in done}.values())
    names = ("fooling", "leakage")
    ours = [percent(pooled(getattr(e.facts.results, n) for e in g)) for g in by_norm.values() for n in names]
    theirs = [value for norm in by_norm for value in paper.TABLE_2.get(norm, (None, None))]
    groups = [f"{NORM_NAMES[norm]}\n{name}" for norm in by_norm for name in names]
    series = [Series("Ours", range(len(ours)), ours), Series("Paper", range(len(ours)), theirs)]
    shown: list[tuple[str, Pixels]] = []
    for first, *_ in list(switches)[:3]:
        source, target = str(first.facts.aim).split(" → ", 1)
        captions = source, "pattern", "attacked", f"the real {target}"
        shown += zip(captions, first.arrays.get("pictures", ()), strict=False)
    notes = [
        f"The classifiers were right on {accuracy} of held-out pictures.",
        f"In each of {FOLDS} folds a classifier is taught and attacked without the pictures that test both.",
        "Each picture counts once for every switch, so the pooled leakage intervals are too narrow.",
        "The paper attacks a VGGFace2 ResNet-50 of 8,631 identities with Algorithm 1, and tests on 50 faces.",
        *dict.fromkeys(note for each in done for note in each.facts.notes),
    ]
    tables = [Table("Overall", overall), Table("Switches", each_switch)]
    tables.append(Table("Classifier", [rate_columns("Accuracy", accuracy)]))
    return Report(
        tables, [Bars("Switches", "% of photos", groups, series), Pictures("Examples", shown)], notes
    )


EXPERIMENT = Experiment(
    name="identities",
    title="Switching identities",
    origin="Table 2, figure 2",
    question="Can one person pass for another? Use only faces given with consent.",
    asks=("models", "data", "norms", "recipe", "effort", "iterations", "seed"),
    needs_data=True,
    defaults=Setup(norms=(Norm.LINF, Norm.L2), effort=Effort.QUICK),
    facts=Switched,
    plan=_plan,
    report=_report,
)
