"""The cell of every experiment from the paper: train one perturbation and measure it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from typing import TypeAlias

from core.classifiers.description import Description
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.experiments.experiment import Context, Cost, Finished
from core.experiments.report import Table, Value, percent, rate_columns
from core.experiments.setup import Pair, Setup
from core.images.folders import find_pictures
from core.jobs import Job
from core.luta.estimate import STEP_OVERHEAD, WORK_AROUND_TRAINING
from core.luta.settings import PAPER_SIDE, Choices, Norm, Settings, default_eta
from core.metrics import Rate, Results
from core.runs.run import Tensors

ASKS = ("models", "data", "others", "pairs", "repeats", "seed", "iterations", "batch", "samples")
ASKS_FOR_A_RECIPE = (*ASKS, "recipe", "effort")
NORM_NAMES = {Norm.LINF: "l-inf", Norm.L2: "l2", Norm.NONE: "unbounded"}
MAX_VALIDATION, USUAL_SOURCES = 50, 600
FORWARDS_PER_GRADIENT = 2.3


class Scope(StrEnum):
    CLASSES = "classes"
    ANY_SOURCE = "any source"
    NO_TARGET = "no target"
    ONE_PICTURE = "one picture"


@dataclass(frozen=True)
class Watch:
    """Look at the sources every so many iterations, and stop at a goal in place of the recipe's own."""

    goal: float
    every: int
    on_validation: bool = False  # a slice that is neither trained on nor reported on
    film: bool = False


@dataclass(frozen=True)
class Check:
    iteration: int
    fooling: float
    l2: float
    commonest: str | None  # the label, apart from the source's, that most sources have


@dataclass(frozen=True, kw_only=True)
class Trained:
    """Its arrays are `pattern` and, if it was filmed, `film`: a frame for each check."""

    aims: tuple[Aim, ...]
    wordnet_ids: Pair | None
    settings: Settings
    sources: int
    iterations: int
    reached: bool | None  # None where there is no goal
    seconds: float
    l2: float
    results: tuple[Results, ...]  # for each aim, on held-out pictures
    error_on_others: Rate | None
    own_picture_fooled: bool | None
    checks: tuple[Check, ...]
    other_classes: int  # that leakage was measured on, as far as their folders say
    notes: tuple[str, ...]

    @property
    def fooling(self) -> float | None:
        return percent(self.results[0].fooling)

    @property
    def leakage(self) -> float | None:
        return percent(self.results[0].leakage)


@dataclass(frozen=True, kw_only=True)
class Attempt:
    model: str
    classifier: str  # its title
    pairs: tuple[Pair, ...]
    choices: Choices
    variant: str = ""
    strength: float | None = None  # as an l-inf value, whatever the norm
    batch: int | None = None
    samples: int | None = None
    watch: Watch | None = None
    scope: Scope = Scope.CLASSES

    @property
    def name(self) -> str:
        parts = (self.classifier, *self.pairs, NORM_NAMES[self.choices.norm], self.variant)
        return ", ".join([*filter(None, map(str, parts)), f"seed {self.choices.seed}"])

    def settings(self, side: int) -> Settings:
        choices = self.choices
        if self.strength is not None:
            share = self.strength / default_eta(Norm.LINF, side)
            choices = replace(choices, eta=round(share * default_eta(choices.norm, side), 6))
        settings = choices.settings(side, 1 if self.scope is Scope.ONE_PICTURE else None)
        if self.batch:
            settings = replace(settings, batch=self.batch, warm_up_batch=max(2, self.batch // 2))
        # With a first phase, only the slower pairs would ever meet the other photos.
        return replace(settings, goal=None, warm_up_iterations=0) if self.watch else settings

    @property
    def cost(self) -> Cost:
        settings, forwards = self.settings(PAPER_SIDE), WORK_AROUND_TRAINING * len(self.pairs)
        ends = (
            settings.iterations // 10 if self.watch else settings.next_possible_end(0),
            settings.iterations,
        )
        work = [STEP_OVERHEAD[settings.recipe] * settings.pictures_by(end) for end in ends]
        if watch := self.watch:
            looked_at = MAX_VALIDATION if watch.on_validation else self.samples or USUAL_SOURCES
            checks = (end / watch.every for end in ends)
            work = [
                each + count * looked_at / FORWARDS_PER_GRADIENT
                for each, count in zip(work, checks, strict=True)
            ]
        return Cost(forwards, *work)

    def check(self, classes: Description, setup: Setup) -> None:
        self.settings(classes.side)
        for pair in self.pairs:
            target = classes.find(pair.target)
            if pair.has_own_photos:
                continue
            if not setup.data:
                raise FoolprintError(
                    f"There is no folder {pair.source}, and no dataset to take that class from."
                )
            if (source := classes.find(pair.source)) == target:
                raise FoolprintError(f"The target equals the source in {pair}.")
            photos = classes_in(setup.data, classes)[source.index]
            if not photos:
                raise FoolprintError(f"{', '.join(setup.data)} has no class folder for {source.name}.")
            require_samples(source.name, photos, self.samples)

    def run(self, context: Context) -> Job[tuple[Trained, Tensors]]:
        from core.experiments.trainer import train_attempt

        return train_attempt(self, context)


Done: TypeAlias = Finished[Attempt, Trained]


@lru_cache(maxsize=8)
def classes_in(data: tuple[str, ...], classes: Description) -> Counter[int | None]:
    """Cached, as walking all of ImageNet is slow. Each sweep clears it."""
    return Counter(file.label for file in find_pictures(data, classes) if not file.for_testing)


def require_samples(source: str, photos: int, samples: int | None) -> None:
    if photos < (samples or 0):
        raise FoolprintError(
            f"{source} has {photos} photos to train on, fewer than the {samples} samples asked for."
        )


def attempts(setup: Setup) -> list[Attempt]:
    """Classifiers x pairs x norms x repeats."""
    usual = Choices(recipe=setup.recipe, effort=setup.effort, iterations=setup.iterations)
    return [
        Attempt(
            model=model,
            classifier=setup.title(model),
            pairs=(pair,),
            choices=replace(usual, norm=norm, seed=seed),
            batch=setup.batch,
            samples=setup.samples,
        )
        for model in setup.models
        for pair in setup.pairs
        for norm in setup.norms
        for seed in setup.seeds
    ]


def classifier_and_bound(done: Done) -> tuple[str, Norm]:
    return done.cell.classifier, done.cell.choices.norm


def describe(done: Done) -> dict[str, Value]:
    facts, settings = done.facts, done.facts.settings
    return {
        "Classifier": done.cell.classifier,
        "Pair": "; ".join(map(str, facts.aims)),
        **({"Variant": done.cell.variant} if done.cell.variant else {}),
        "Bound": settings.budget,
        **rate_columns("Fooling", facts.results[0].fooling),
        **rate_columns("Leakage", facts.results[0].leakage),
        "Leakage classes": facts.other_classes or None,
        "l2": round(facts.l2),
        "Iterations": facts.iterations,
        "Goal reached": {True: "yes", False: "no", None: None}[facts.reached],
        "Recipe": settings.recipe,
        "Batch": settings.batch,
        "Training photos": facts.sources,
        "Seed": settings.seed,
        "Seconds": round(facts.seconds),
    }


def what_varies(setup: Setup, done: Done) -> str:
    """Besides the pair and the variant."""
    settings = done.facts.settings
    parts = [done.cell.classifier] * (len(setup.models) > 1) + [settings.budget] * (len(setup.norms) > 1)
    return ", ".join(parts + [f"seed {settings.seed}"] * (setup.repeats > 1))


def every_attempt(done: Sequence[Done]) -> Table:
    return Table("Every attack", [describe(each) for each in done])


def remarks(done: Sequence[Done]) -> list[str]:
    said = dict.fromkeys(note for each in done for note in each.facts.notes)
    return ["Fooling and leakage are on held-out photos; low and high bound their 95% interval.", *said]
