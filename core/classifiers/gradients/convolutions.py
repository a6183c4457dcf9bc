"""A frozen convolution and its input gradient, by the quickest method for its shape on one CPU core."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from core.classifiers.gradients.winograd import WinogradKernel

Pair = tuple[int, int]


@dataclass
class Convolution:
    """Any convolution, by torch's own kernels, on channels-last inputs whose height and width are `size`."""

    size: Pair
    weight: Tensor
    bias: Tensor | None
    stride: Pair
    padding: Pair
    dilation: Pair
    groups: int

    def forward(self, features: Tensor) -> Tensor:
        return torch.conv2d(
            features, self.weight, self.bias, self.stride, self.padding, self.dilation, self.groups
        )

    def backward(self, gradient: Tensor) -> Tensor:
        shape = (len(gradient), self.weight.shape[1] * self.groups, *self.size)
        unread_input = torch.empty(shape, memory_format=torch.channels_last)
        geometry = (self.stride, self.padding, self.dilation, False, (0, 0), self.groups)
        result: Tensor = torch.ops.aten.convolution_backward.default(
            gradient, unread_input, self.weight, None, *geometry, (True, False, False)
        )[0]
        return result

    def specialised(self) -> "Convolution":
        """The same convolution, by the quickest method."""
        outputs, inputs, *kernel = self.weight.shape
        dense = (self.stride, self.dilation, self.groups) == ((1, 1), (1, 1), 1)
        if dense and kernel == [1, 1] and self.padding == (0, 0):
            return Pointwise(**vars(self))
        # With fewer channels the transforms, and on a smaller map the larger weights, cost what is saved.
        large = min(inputs, outputs) >= 64 and min(self.size) >= 12
        if dense and kernel == [3, 3] and self.padding == (1, 1) and large:
            return Winograd(**vars(self))
        if self.groups == 1 and inputs <= 4:
            return Stem(**vars(self))
        return self


@dataclass
class Pointwise(Convolution):
    """A 1 x 1 convolution is a matrix product, which needs no repacking of the weights on each call."""

    def __post_init__(self) -> None:
        self._matrix = self.weight.flatten(1)

    def forward(self, features: Tensor) -> Tensor:
        return functional.linear(_by_pixel(features), self._matrix, self.bias).permute(0, 3, 1, 2)

    def backward(self, gradient: Tensor) -> Tensor:
        return (_by_pixel(gradient) @ self._matrix).permute(0, 3, 1, 2)


@dataclass
class Winograd(Convolution):
    """A 3 x 3 convolution, whose backward pass is another with the kernel flipped."""

    def __post_init__(self) -> None:
        self._kernel = WinogradKernel(self.weight, self.bias)
        self._flipped = WinogradKernel(self.weight.transpose(0, 1).flip(2, 3), None)

    def forward(self, features: Tensor) -> Tensor:
        return self._kernel.convolve(features)

    def backward(self, gradient: Tensor) -> Tensor:
        return self._flipped.convolve(gradient)


class Stem(Convolution):
    """The first convolution. Three channels leave most vector lanes of the usual backward kernel idle."""

    def backward(self, gradient: Tensor) -> Tensor:
        patches = torch.bmm(self.weight.flatten(1).T.expand(len(gradient), -1, -1), gradient.flatten(2))
        kernel = self.weight.shape[2:]
        return functional.fold(patches, self.size, kernel, self.dilation, self.padding, self.stride)


def _by_pixel(features: Tensor) -> Tensor:
    return features.permute(0, 2, 3, 1).contiguous()
