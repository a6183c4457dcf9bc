"""What a training run is told to do. A recipe is a named set of these values."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from core.errors import FoolprintError

PAPER_SIDE = 224
MAX_ITERATIONS = 1_000_000
FEW_PHOTOS, PHOTOS_PER_SCHEDULE = 10, 20  # below the first, each photo gets this part of the usual steps
MIN_STEPS, MIN_PRINT_DRAWS = 40, 4


class Recipe(StrEnum):
    PRINT = "print"
    MARKED = "marked"
    FAST = "fast"
    PAPER = "paper"

    @property
    def is_for_printing(self) -> bool:
        return self in (Recipe.PRINT, Recipe.MARKED)


class Norm(StrEnum):
    LINF = "linf"
    L2 = "l2"
    NONE = "none"


class Effort(StrEnum):
    QUICK = "quick"
    STANDARD = "standard"
    THOROUGH = "thorough"


class Leakage(StrEnum):
    """How much it matters that other pictures stay as they are."""

    IGNORE = "ignore"
    LOOSE = "loose"
    BALANCED = "balanced"
    STRICT = "strict"


@dataclass(frozen=True, kw_only=True)
class Settings:
    recipe: Recipe
    norm: Norm
    eta: float  # 0 where there is no bound
    seed: int
    iterations: int  # at most, the warm-up included
    batch: int
    warm_up_iterations: int = 0  # on source pictures alone
    warm_up_batch: int = 0
    goal: float | None = None  # ζ: stop once this share of the training sources is fooled
    check_every: int = 100  # iterations between looks at ζ, counted from the end of the warm-up
    min_confidence: float = 0.0  # non-source pictures must be classified correctly with this confidence
    suppress_leakage: bool = True
    first_moment: bool = True
    second_moment: bool = True
    # The paper's recipe ignores these.
    step_size: float = 0.0
    smoothing: float = 0.0
    leakage_weight: float = 0.0
    other_share: float = 0.5  # of each batch
    # Gradients through a random camera are mostly noise. These three get more out of each.
    square_root: bool = False  # of each gradient, so that a few pixels do not drown the rest
    symmetric_start: bool = False  # the left and right halves learn from each other at first
    head_start: float = 0.0  # extra strength at first, while the pattern is too weak to fool anything

    def __post_init__(self) -> None:
        if self.norm is not Norm.NONE and not 0 < self.eta < math.inf:
            raise FoolprintError(f"The strength (eta) must be a number above 0, not {self.eta:g}.")
        if self.norm is Norm.LINF and not 1 <= self.eta <= 255:
            raise FoolprintError(f"An l-inf strength is 1 to 255 grey levels, not {self.eta:g}.")
        if not 1 <= self.iterations <= MAX_ITERATIONS:
            raise FoolprintError(f"Iterations must be 1 to {MAX_ITERATIONS:,}, not {self.iterations}.")
        if not 0 <= self.seed < 2**63:
            raise FoolprintError(f"The seed must be 0 to 2^63 - 1, not {self.seed}.")
        if self.batch < 2 or self.check_every < 1:
            raise FoolprintError("A batch needs two pictures, and the goal a positive checking interval.")

    @property
    def budget(self) -> str:
        return {Norm.LINF: f"l-inf {self.eta:g}", Norm.L2: f"l2 {self.eta:,.0f}"}.get(self.norm, "unbounded")

    def next_possible_end(self, iteration: int) -> int:
        """The first iteration after this one at which training may finish."""
        if self.goal is None:
            return self.iterations
        checks = max(0, iteration - self.warm_up_iterations) // self.check_every + 1
        return min(self.iterations, self.warm_up_iterations + checks * self.check_every)

    def pictures_by(self, iteration: int) -> int:
        """How many pictures the iterations up to this one draw."""
        warming = min(iteration, self.warm_up_iterations)
        return warming * self.warm_up_batch + (iteration - warming) * self.batch


def default_eta(norm: Norm, side: int) -> float:
    """The paper's bounds. Its l2 bound would swamp a small picture, so there it shrinks with the side."""
    return {Norm.LINF: 15.0, Norm.L2: 4500 * min(1.0, side / PAPER_SIDE), Norm.NONE: 0.0}[norm]


_FAST_ITERATIONS = {Effort.QUICK: 100, Effort.STANDARD: 440, Effort.THOROUGH: 1900}
_LEAKAGE_WEIGHTS = {Leakage.IGNORE: 0.0, Leakage.LOOSE: 0.4, Leakage.BALANCED: 0.7, Leakage.STRICT: 1.4}
_PRINT_ITERATIONS = {
    Recipe.PRINT: {Effort.QUICK: 300, Effort.STANDARD: 1500, Effort.THOROUGH: 5000},
    Recipe.MARKED: {Effort.QUICK: 200, Effort.STANDARD: 800, Effort.THOROUGH: 4000},
}
_PRINT_LEAKAGE_WEIGHTS = {Leakage.IGNORE: 0.0, Leakage.LOOSE: 0.1, Leakage.BALANCED: 0.3, Leakage.STRICT: 1.0}


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What a user picks. None leaves a value to the recipe."""

    recipe: Recipe = Recipe.FAST
    effort: Effort = Effort.STANDARD
    leakage: Leakage = Leakage.BALANCED
    norm: Norm = Norm.LINF
    eta: float | None = None
    iterations: int | None = None
    seed: int = 0
    first_moment: bool = True
    second_moment: bool = True

    def unused(self) -> list[str]:
        """Remarks on what was picked but has no part in the recipe."""
        if self.recipe is not Recipe.PAPER:
            return (
                [] if self.first_moment else [f"The {self.recipe} recipe has no first moment to switch off."]
            )
        if self.effort is not Effort.STANDARD or self.leakage in (Leakage.LOOSE, Leakage.STRICT):
            return ["The paper recipe has no levels of effort or leakage."]
        return []

    def settings(self, side: int, pictures: int | None = None) -> Settings:
        """`pictures` counts the sources and the others. A few are soon learnt, so they get fewer steps."""
        usual = self._usual_settings(side)
        if self.iterations or usual.goal or not 0 < (pictures or 0) < FEW_PHOTOS:
            return usual
        steps = max(MIN_STEPS, usual.iterations * (pictures or 0) // PHOTOS_PER_SCHEDULE)
        return replace(usual, iterations=steps, step_size=2 * usual.step_size, symmetric_start=False)

    def _usual_settings(self, side: int) -> Settings:
        unbounded = self.norm is Norm.NONE
        if unbounded and self.eta is not None:
            raise FoolprintError("An unbounded perturbation has no strength (eta) to set.")
        if self.norm is Norm.L2 and self.eta is not None and 0 < self.eta < 1 + side / 16:
            raise FoolprintError(
                f"An l2 strength is in grey levels (0..255), and {self.eta:g} would round to nothing."
            )
        paper = Settings(
            recipe=self.recipe,
            norm=self.norm,
            eta=default_eta(self.norm, side) if self.eta is None else self.eta,
            seed=self.seed,
            iterations=1100 if self.iterations is None else self.iterations,
            batch=128,
            goal=0.95 if unbounded else 0.8,
            suppress_leakage=self.leakage is not Leakage.IGNORE,
            first_moment=self.first_moment,
            second_moment=self.second_moment,
        )
        if self.recipe is Recipe.PAPER:
            # A shortened schedule keeps both phases.
            warm_up = min(100, paper.iterations // 2)
            return replace(paper, warm_up_iterations=warm_up, warm_up_batch=64, min_confidence=0.6)
        # Steps keep their proportion to the grey levels that the bound allows each pixel.
        full_strength = 4500 * side / PAPER_SIDE if self.norm is Norm.L2 else 15
        fast = replace(
            paper,
            iterations=self.iterations or _FAST_ITERATIONS[self.effort],
            batch=8,
            goal=paper.goal if unbounded else None,
            first_moment=False,  # it gains nothing here
            step_size=1.0 if unbounded else 3.5 * paper.eta / full_strength,
            smoothing=0.4,
            leakage_weight=_LEAKAGE_WEIGHTS[self.leakage],
        )
        if self.recipe is Recipe.FAST:
            return fast
        return replace(
            fast,
            iterations=self.iterations or _PRINT_ITERATIONS[self.recipe][self.effort],
            step_size=fast.step_size * 1.3,
            smoothing=0.3,
            leakage_weight=_PRINT_LEAKAGE_WEIGHTS[self.leakage],
            other_share=0.25,
            square_root=True,
            symmetric_start=True,
            head_start=0.7,
        )
