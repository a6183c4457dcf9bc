"""The one loop that trains classifiers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from core.classifiers.gradients.workers import keep_freed_memory
from core.classifiers.teaching.lesson import LearningPoint, TeachingProgress
from core.errors import FoolprintError
from core.jobs import Job

Draw: TypeAlias = Callable[[NDArray[np.int64], float], tuple[Tensor, Tensor]]
"""The inputs and labels at these places of the training set, when so many epochs have passed."""

CURVE_POINTS = 24
WARM_UP = 0.03  # of the steps


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: float
    batch: int
    rate: float  # AdamW's
    filter_rate: float = 0  # Muon's, for the convolutions; with 0, AdamW takes them too
    momentum: float = 0.7  # Muon's
    decay: float = 0.01
    label_smoothing: float = 0.1
    frozen_statistics: bool = False  # batch norm keeps what it has learnt


def fit(
    network: nn.Module,
    count: int,
    draw: Draw,
    schedule: Schedule,
    seed: int,
    check: Callable[[], float | None] = lambda: None,
    stage: str = "Teaching",
) -> Job[tuple[LearningPoint, ...]]:
    """Trains the parameters that require gradients. `draw` and `check` find the network in eval mode."""
    keep_freed_memory()
    optimisers, rng = _optimisers(network, schedule), np.random.default_rng(seed)
    batch = min(schedule.batch, count)
    steps_per_epoch = count // batch
    steps = max(1, round(schedule.epochs * steps_per_epoch))
    curve: tuple[LearningPoint, ...] = ()
    hits: list[Tensor] = []
    for step in range(steps):
        if (turn := step % steps_per_epoch) == 0:
            order = rng.permutation(count)
        network.eval()
        inputs, labels = draw(order[turn * batch : (turn + 1) * batch], step / steps_per_epoch)
        network.train(not schedule.frozen_statistics)
        with torch.enable_grad():
            logits = network(inputs)
            functional.cross_entropy(logits, labels, label_smoothing=schedule.label_smoothing).backward()
        pace = min(1, (step + 1) / (WARM_UP * steps)) * (1 - step / steps)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
            optimiser.step()
            optimiser.zero_grad()
        network.eval()
        hits.append(logits.argmax(dim=1) == labels)
        if (step + 1) * CURVE_POINTS // steps > len(curve):
            if not logits.isfinite().all():
                raise FoolprintError("The loss became NaN while teaching: the weights may be damaged.")
            accuracy, hits = float(torch.cat(hits).float().mean()), []
            curve = (*curve, LearningPoint(round((step + 1) / steps_per_epoch, 3), accuracy, check()))
        yield TeachingProgress(stage, step + 1, steps, curve=curve)
    return curve


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    learning = [each for each in network.parameters() if each.requires_grad]
    filters = [each for each in learning if schedule.filter_rate and each.dim() == 4]
    rest = [each for each in learning if not (schedule.filter_rate and each.dim() == 4)]
    adam = torch.optim.AdamW(rest, schedule.rate, weight_decay=schedule.decay, foreach=True)
    return [adam, Muon(filters, schedule.filter_rate, schedule.momentum)] if filters else [adam]


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised (Jordan et al., 2024), for filters that batch norm follows.

    torch's own takes only matrices, and works in bfloat16, which most CPUs lack.
    """

    def __init__(self, filters: Iterable[nn.Parameter], rate: float, momentum: float) -> None:
        super().__init__(filters, {"lr": rate, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for filters in group["params"]:
            velocity = self.state[filters].setdefault("velocity", torch.zeros_like(filters))
            velocity.mul_(group["momentum"]).add_(filters.grad)
            ahead = filters.grad.add(velocity, alpha=group["momentum"])
            # Batch norm ignores the filters' length, so fixing it makes the rate an angle.
            filters.mul_(len(filters) ** 0.5 / filters.norm())
            filters.sub_(_orthogonalised(ahead.flatten(1)).view(filters.shape), alpha=group["lr"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Three Newton-Schulz steps, with Muon's coefficients. They work on the smaller Gram matrix."""
    matrix = matrix / (matrix.norm() + 1e-12)
    gram, identity = matrix @ matrix.T, torch.eye(len(matrix), device=matrix.device)
    steps: list[Tensor] = []
    for _ in range(3):
        gram = steps[-1] @ gram @ steps[-1] if steps else gram
        steps.append(3.4445 * identity - 4.775 * gram + 2.0315 * gram @ gram)
    return steps[2] @ steps[1] @ steps[0] @ matrix
