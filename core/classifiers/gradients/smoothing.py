"""Scales the smoothing of each rectifier to its input, whose spread differs tenfold between networks."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from core.classifiers.gradients.rectifiers import Rectifying

Temperatures = Sequence[float]
"""One for each rectifier, in the order in which they run. Empty for exact gradients."""


def calibrate(network: Callable[[Tensor], Tensor], pixels: Tensor, smoothing: float) -> Temperatures:
    """`smoothing` times the standard deviation, within channels, of each rectifier's input on `pixels`."""
    temperatures: list[float] = []

    def measure(features: Tensor) -> float:
        rows = features.movedim(1, -1).flatten(0, -2) if features.dim() > 1 else features
        temperatures.append(smoothing * (rows - rows.mean(dim=0)).square_().mean().sqrt().item())
        return 0

    if smoothing:
        with torch.no_grad(), Rectifying(measure):
            network(pixels)
    return temperatures


def smoothed(temperatures: Temperatures) -> AbstractContextManager[object]:
    """A context for one forward pass, whose backward pass autograd will then smooth."""
    remaining = iter(temperatures)
    return Rectifying(lambda _: next(remaining, 0)) if temperatures else nullcontext()
