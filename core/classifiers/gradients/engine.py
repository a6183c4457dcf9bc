"""The interface of every gradient engine, and its plain implementation on autograd."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

Loss = Callable[..., Tensor]


class GradientEngine:
    """Differentiates a loss on a frozen network's logits with respect to its input pixels."""

    def __init__(self, network: nn.Module, micro_batch: int) -> None:
        self.network = network
        self.micro_batch = micro_batch

    def gradients(self, pixels: Tensor, loss: Loss, *per_picture: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and each picture's gradient of `loss(logits, *per_picture)`."""
        with torch.enable_grad():
            pixels = pixels.detach().requires_grad_()
            logits = self.network(pixels)
            (gradients,) = torch.autograd.grad(loss(logits, *per_picture).sum(), pixels)
        return logits.detach(), gradients

    def logits(self, pixels: Tensor) -> Tensor:
        """The logits of any number of pictures, in fp32."""
        with torch.no_grad():
            return torch.cat([self.network(part) for part in pixels.split(self.micro_batch)])
