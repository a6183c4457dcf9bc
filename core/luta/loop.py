"""The loop that every recipe runs: step, watch the goal, keep the best."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.attacks import magnify
from core.errors import FoolprintError
from core.jobs import Job, reported_as
from core.luta.algorithm import paper_step
from core.luta.fast import fast_step, print_step
from core.luta.perturbation import whole_levels
from core.luta.probe import Probe
from core.luta.records import CurvePoint, Status, TrainingProgress
from core.luta.settings import Recipe, Settings
from core.luta.state import State

STEPS = {
    Recipe.PAPER: paper_step,
    Recipe.FAST: fast_step,
    Recipe.PRINT: print_step,
    Recipe.MARKED: print_step,
}
PICTURES_PER_CURVE_POINT = 128
MAX_CURVE_POINTS = 400


@dataclass
class Loop:
    probe: Probe
    settings: Settings
    state: State
    curve: tuple[CurvePoint, ...] = ()
    best: tuple[float, Tensor] | None = None  # the highest fooling ratio at a check, and its perturbation
    status: Status = Status.UNFINISHED

    def run(self) -> Generator[TrainingProgress, None, None]:
        settings = self.settings
        point_every = max(
            1, PICTURES_PER_CURVE_POINT // settings.batch, settings.iterations // MAX_CURVE_POINTS
        )
        preview = magnify(to_array(self.state.perturbation))
        while self.status is Status.UNFINISHED:
            iteration = self.state.iteration
            end = settings.next_possible_end(iteration)
            done, total = settings.pictures_by(iteration), settings.pictures_by(end)
            progress = TrainingProgress("Training", done, total, curve=self.curve, preview=preview)
            # Seeded by the iteration, so a resumed run draws what an unbroken one would.
            rng = np.random.default_rng([settings.seed, iteration])
            state = yield from reported_as(
                progress, STEPS[settings.recipe](self.state, self.probe, settings, rng)
            )
            if state.iteration % point_every == 0 or state.iteration == end:
                preview = magnify(require_finite(state))
                point = CurvePoint(state.iteration, self.probe.take_rate(True), self.probe.take_rate(False))
                self.curve = (*self.curve, point)
            status: Status = self.status
            if state.iteration == end:
                status = yield from reported_as(progress, self._judge(state))
            self.state, self.status = state, status

    @property
    def perturbation(self) -> Tensor:
        return (
            self.best[1] if self.best and self.status is Status.GOAL_NOT_REACHED else self.state.perturbation
        )

    @property
    def values(self) -> NDArray[np.float32]:
        return to_array(self.perturbation)

    def _judge(self, state: State) -> Job[Status]:
        """Line 2 of Algorithm 1, on the 8-bit pictures that a user will get."""
        settings = self.settings
        if settings.goal is None:
            return Status.FINISHED
        levels = whole_levels(to_array(state.perturbation), settings.norm, settings.eta)
        ratio = self.probe.sources.share_fooled((yield from self.probe.answers(self.probe.sources, levels)))
        if self.best is None or ratio >= self.best[0]:
            self.best = ratio, state.perturbation
        if ratio >= settings.goal:
            return Status.FINISHED
        return Status.GOAL_NOT_REACHED if state.iteration == settings.iterations else Status.UNFINISHED


def to_array(image: Tensor) -> NDArray[np.float32]:
    """(3, side, side) on any device as (side, side, 3)."""
    return image.permute(1, 2, 0).contiguous().cpu().numpy()


def to_image(array: NDArray[np.float32], device: torch.device) -> Tensor:
    return torch.tensor(array, device=device).permute(2, 0, 1)


def require_finite(state: State) -> NDArray[np.float32]:
    values = to_array(state.perturbation)
    if not np.isfinite(values).all():
        raise FoolprintError(
            f"The loss became NaN by iteration {state.iteration}: the classifier's weights may be damaged. "
            "The run keeps its last sound state."
        )
    return values
