"""Winograd's 3 x 3 convolution F(4 x 4, 3 x 3), which needs a quarter of the multiplications.

Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks", 2016. Each 6 x 6 tile of the input gives
a 4 x 4 tile of the output; the relative error in fp32 is a few millionths. That is enough to break max
pooling's ties in perfectly flat regions differently, which gives another, equally valid, subgradient.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional


def _in_two_dimensions(rows: list[list[float]]) -> Tensor:
    matrix = torch.tensor(rows, dtype=torch.float32)
    return torch.kron(matrix, matrix)


_INPUT_TRANSFORM = _in_two_dimensions(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
_KERNEL_TRANSFORM = _in_two_dimensions(
    [
        [1 / 4, 0, 0],
        [-1 / 6, -1 / 6, -1 / 6],
        [-1 / 6, 1 / 6, -1 / 6],
        [1 / 24, 1 / 12, 1 / 6],
        [1 / 24, -1 / 12, 1 / 6],
        [0, 0, 1],
    ]
)
_OUTPUT_TRANSFORM = _in_two_dimensions(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]
)
_EVERY_OUTPUT = 7  # The output transform's column of ones: a bias added here reaches the whole tile.
_TILES_PER_BAND = 200  # Enough for efficient matrix products, few enough to stay in the cache.


class WinogradKernel:
    """A 3 x 3 kernel with stride 1 and padding 1, transformed once."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        outputs, inputs = weight.shape[:2]
        taps = weight.permute(2, 3, 1, 0).reshape(9, -1)
        self._weight = (_KERNEL_TRANSFORM @ taps).view(36, inputs, outputs)
        self._bias = bias

    def convolve(self, features: Tensor) -> Tensor:
        count, _, height, width = features.shape
        _, inputs, outputs = self._weight.shape
        down, across = math.ceil(height / 4), math.ceil(width / 4)
        margins = (0, 0, 1, 4 * across - width + 1, 1, 4 * down - height + 1)
        tiles = functional.pad(features.permute(0, 2, 3, 1), margins).unfold(1, 6, 4).unfold(2, 6, 4)
        result = features.new_empty(count, down, 4, across, 4, outputs)

        bands = math.ceil(count * down * across / _TILES_PER_BAND)
        sources = tiles.permute(4, 5, 0, 1, 2, 3).chunk(bands, dim=3)
        destinations = result.permute(2, 4, 0, 1, 3, 5).chunk(bands, dim=3)
        for source, destination in zip(sources, destinations, strict=True):
            transformed = _INPUT_TRANSFORM @ source.reshape(36, -1)
            products = torch.bmm(transformed.view(36, -1, inputs), self._weight)
            if self._bias is not None:
                products[_EVERY_OUTPUT] += self._bias
            destination.copy_((_OUTPUT_TRANSFORM @ products.view(36, -1)).view(destination.shape))
        cropped = result.view(count, 4 * down, 4 * across, outputs)[:, :height, :width]
        return cropped.contiguous().permute(0, 3, 1, 2)
