"""A differentiable model of printing a picture and filming the print, for training through.

The rehearsal camera tests what is trained here, so the two must share no code.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

Span: TypeAlias = tuple[float, float]
Array: TypeAlias = NDArray[np.floating]
Operator: TypeAlias = Callable[[Tensor], Tensor]

_LUMA = np.array([0.299, 0.587, 0.114])
_TO_LUMA_CHROMA = np.array([_LUMA, [0, 0, 1] - _LUMA, [1, 0, 0] - _LUMA])
_TO_RGB = np.linalg.inv(_TO_LUMA_CHROMA)
_BLUR_REACH = 0.013  # of the side


@dataclass(frozen=True, kw_only=True)
class Ranges:
    """Each print draws uniformly from a span, or from plus to minus a number.

    Lengths are shares of the picture's side, and tones are shares of full scale.
    """

    scale: Span = (0.8, 1.15)
    shift: float = 0.06
    rotation: float = 7.0  # degrees
    perspective: float = 0.1  # how much nearer than the centre an edge is
    rectified: float = 0.25  # the share of prints that a marked sheet has straightened
    dot_gain: Span = (-0.02, 0.15)  # how much darker mid-grey comes out
    saturation: Span = (0.65, 1.1)
    black: Span = (0.0, 0.2)  # a real webcam read ink as 0.17 to 0.2,
    white: Span = (0.7, 1.1)  # and paper as 0.64 in red to 0.77 in blue
    cast: float = 0.08
    uneven_light: float = 0.12
    blur: Span = (0.0, 0.0045)  # σ, drawn for each axis: a shaking hand smears one way
    colour_blur: Span = (0.0, 0.005)  # compression keeps less detail in colour than in brightness
    noise: Span = (0.0, 0.02)


# What is left once the finder has straightened a marked picture and corrected its colour.
MARKED_SHEET = Ranges(
    scale=(0.99, 1.01),
    shift=0.004,
    rotation=0.5,
    perspective=0.01,
    rectified=0,
    black=(0, 0.08),
    white=(0.88, 1.04),
    cast=0.03,
    uneven_light=0.08,
    blur=(0, 0.0035),
    noise=(0, 0.015),
)


def photograph(pictures: Tensor, rng: np.random.Generator, ranges: Ranges) -> Tensor:
    """Each of the (N, 3, side, side) pictures, in grey levels, through its own printer and camera."""
    count, side = len(pictures), pictures.shape[-1]

    def draw(span: Span | float, *shape: int) -> Array:
        low, high = span if isinstance(span, tuple) else (-span, span)
        return low + (high - low) * rng.random((count, *shape))

    def tensor(values: Array) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(pictures.device, non_blocking=pictures.is_cuda)

    # The printer darkens the mid-tones. Its print lies on white paper, or on a desk of any shade.
    gain = tensor(4 * draw(ranges.dot_gain, 1, 1, 1))
    image = pictures.contiguous()
    image = image * torch.addcmul(1 - gain, image, gain / 255)
    surround = tensor(255 * draw((0, 1.25), 1, 1, 1).clip(max=1))

    looseness = np.where(draw((0, 1), 1) < ranges.rectified, 0.05, 1)
    pose = _homographies(
        scale=draw(ranges.scale, 1) ** looseness,
        shift=2 * draw(ranges.shift, 2) * looseness,
        angle=np.radians(draw(ranges.rotation, 1)) * looseness,
        tilt=draw(ranges.perspective, 2) * looseness,
    )
    # Warping back stands in for the exact adjoint, which is slower, and on a GPU not repeatable.
    there, back = _warp(tensor(np.linalg.inv(pose)), side), _warp(tensor(pose), side)
    image = _Linear.apply(image - surround, there, back)

    # Until the surround is added back it is zero, which is what warping and blurring pad with.
    sigmas = np.hypot(draw(ranges.blur, 1, 2), draw(ranges.colour_blur, 1, 1) * [[0], [1], [1]])
    soften = _convolution(tensor(_gaussians(side * sigmas, radius=math.ceil(_BLUR_REACH * side))))
    image = _Linear.apply(_mix(tensor(np.tile(_TO_LUMA_CHROMA, (count, 1, 1))), image), soften, soften)

    saturation = draw(ranges.saturation, 1, 1) ** [0, 1, 1]
    black = draw(ranges.black, 1, 1)
    white = draw(ranges.white, 1, 1) * (1 + draw(ranges.cast, 3, 1))
    image = _mix(tensor((white - black) * _TO_RGB * saturation), image)
    image = image + surround * tensor((white - black)[..., None])

    slopes = draw(ranges.uneven_light, 2, 1, 1) * np.linspace(-1, 1, side)
    light = tensor(1 + slopes[:, :1]) + tensor(slopes[:, 1:]).mT
    # Drawing noise is slow, so the prints share one field of it.
    grain = tensor(rng.standard_normal((3, side, side), np.float32))
    floor = torch.addcmul(tensor(255 * black[..., None]), grain, tensor(255 * draw(ranges.noise, 1, 1, 1)))
    return functional.hardtanh(torch.addcmul(floor, image, light), 0, 255)


def _homographies(scale: Array, shift: Array, angle: Array, tilt: Array) -> Array:
    """From the print to the frame, in coordinates that run from -1 to 1."""
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    entries = [cos, -sin, shift[:, :1], sin, cos, shift[:, 1:], tilt, np.ones_like(cos)]
    return np.hstack(entries).reshape(-1, 3, 3)


def _warp(to_source: Tensor, side: int) -> Operator:
    def warp(image: Tensor) -> Tensor:
        centres = torch.linspace(1 / side - 1, 1 - 1 / side, side, device=image.device)
        x, y, offset = to_source[..., None, None].unbind(2)
        points = x * centres + (y * centres[:, None] + offset)
        grid = (points[:, :2] / points[:, 2:]).permute(0, 2, 3, 1)
        return functional.grid_sample(image, grid.contiguous(), align_corners=False)

    return warp


def _gaussians(sigmas: Array, radius: int) -> Array:
    """A kernel for each picture and channel, from its σ down and across, in pixels."""
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigmas.reshape(-1, 2, 1).clip(min=0.01)) ** 2)
    taps[taps < 1e-4] = 0  # denormal numbers would make a CPU crawl
    taps /= taps.sum(axis=2, keepdims=True)
    return taps[:, :1, :, None] * taps[:, 1:, None, :]


def _convolution(kernels: Tensor) -> Operator:
    """With symmetric kernels it is its own adjoint, and far faster than autograd's."""

    def convolve(image: Tensor) -> Tensor:
        planes = image.flatten(0, 1)[None]
        return functional.conv2d(planes, kernels, padding="same", groups=len(kernels)).view_as(image)

    return convolve


def _mix(matrices: Tensor, image: Tensor) -> Tensor:
    return (matrices @ image.flatten(2)).view(image.shape)


class _Linear(torch.autograd.Function):
    """A linear operator that brings its own adjoint."""

    @staticmethod
    def forward(ctx: Any, image: Tensor, operator: Operator, adjoint: Operator) -> Tensor:
        ctx.adjoint = adjoint
        return operator(image)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.adjoint(gradient), None, None
