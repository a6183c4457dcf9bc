"""The interface of every gradient engine, and its plain implementation on autograd."""

from collections.abc import Callable

import torch
from torch import Tensor

from core.classifiers.gradients.smoothing import Temperatures, smoothed
from core.errors import FoolprintError

Network = Callable[[Tensor], Tensor]
Loss = Callable[..., Tensor]
Backward = Callable[[Tensor], Tensor]
"""Turns gradients with respect to the logits into gradients with respect to the pixels. Call it once."""


def require_gradients(logits: Tensor) -> Tensor:
    if not logits.requires_grad:
        raise FoolprintError(
            "This classifier gives no gradients, so only a query-only attack can be trained."
        )
    return logits


class GradientEngine:
    """Differentiates a loss on a frozen network's logits with respect to the input pixels.

    `micro_batch` is the most pictures worth passing to `gradients` at once.
    """

    def __init__(self, network: Network, micro_batch: int, temperatures: Temperatures = ()) -> None:
        self.micro_batch = micro_batch
        self._network = network
        self._temperatures = temperatures

    def gradients(self, pixels: Tensor, loss: Loss, *per_picture: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and each picture's gradient of `loss(logits, *per_picture)`.

        `loss` returns one value per picture. It may be called on any subset of the rows, and on several
        threads at once, so whatever differs between pictures must come through `per_picture`.
        """
        with torch.enable_grad():
            logits, backward = self._forward(pixels.detach())
            logits = logits.detach().requires_grad_()
            (logit_gradients,) = torch.autograd.grad(loss(logits, *per_picture).sum(), logits)
        # On any other device, looking at the values would stall its queue.
        if pixels.is_cpu and not logit_gradients.any():
            return logits.detach(), torch.zeros_like(pixels)
        return logits.detach(), backward(logit_gradients)

    def logits(self, pixels: Tensor) -> Tensor:
        """The logits of any number of pictures, in fp32."""
        with torch.no_grad():
            return torch.cat([self._network(part) for part in pixels.split(self.micro_batch)])

    def _forward(self, pixels: Tensor) -> tuple[Tensor, Backward]:
        with smoothed(self._temperatures):
            logits = self._network(pixels.requires_grad_())
        return require_gradients(logits), lambda logit_gradients: torch.autograd.grad(
            logits, pixels, logit_gradients
        )[0]
