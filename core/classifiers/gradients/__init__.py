"""Input gradients of a frozen classifier, as fast as the device allows."""

import torch
from torch import nn

from core.classifiers.gradients.engine import GradientEngine

__all__ = ["GradientEngine", "gradient_engine"]


def gradient_engine(
    network: nn.Module, side: int, device: torch.device, smoothing: float = 0
) -> GradientEngine:
    """The fastest engine for `network`, which takes pictures of `side` pixels on `device`."""
    return GradientEngine(network, micro_batch=4 if device.type == "cpu" else 64)
