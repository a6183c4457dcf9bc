"""A 3 x 3 convolution that trains faster on a CPU where the picture has shrunk to a few pixels."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

MAX_SIDE, MAX_SIDE_BEFORE_POOLING = 3, 7  # beyond these, torch's own is as fast


class Convolution(nn.Conv2d):
    """Before pooling, training may skip an odd side's last row and column, which pooling would drop."""

    def __init__(self, inputs: int, outputs: int, *, before_pooling: bool = False) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=False)
        self.before_pooling = before_pooling

    def forward(self, input: Tensor) -> Tensor:
        if self.training and input.is_cpu:
            side = input.shape[-1]
            if side <= (MAX_SIDE_BEFORE_POOLING if self.before_pooling else MAX_SIDE):
                return _Cropped.apply(input, self.weight, side % 2 if self.before_pooling else 0)
        return super().forward(input)


class _Cropped(torch.autograd.Function):
    """The filters' gradient is one matrix product, which is up to twice as fast as oneDNN's."""

    @staticmethod
    def forward(context: Any, maps: Tensor, filters: Tensor, cut: int) -> Tensor:
        padded = functional.pad(maps, (1, 1 - cut, 1, 1 - cut))
        context.save_for_backward(padded, filters)
        context.cut = cut
        return functional.conv2d(padded, filters)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (gradient,), (padded, filters), cut = gradients, context.saved_tensors, context.cut
        of_maps = functional.conv_transpose2d(functional.pad(gradient, (0, cut, 0, cut)), filters, padding=1)
        patches = padded.unfold(2, 3, 1).unfold(3, 3, 1).permute(0, 2, 3, 4, 5, 1).flatten(3).flatten(0, 2)
        of_filters = gradient.permute(0, 2, 3, 1).flatten(0, 2).T @ patches
        return of_maps, of_filters.view(len(filters), 3, 3, -1).permute(0, 3, 1, 2), None
