"""Rewrites of recorded calls that keep their results."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

from core.classifiers.gradients.program import Call, Program

Function = Callable[..., Any]


def replayable(
    function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Function, tuple[Any, ...], dict[str, Any], bool]:
    """An equal call that takes any batch size and changes nothing, and whether the original is in place."""
    name = function.__name__
    if kwargs.get("inplace"):
        return function, args, kwargs | {"inplace": False}, True
    if name.endswith("_") and not name.endswith("__"):
        return getattr(Tensor, name[:-1]), args, kwargs, True
    if name in ("view", "reshape") and (shape := function(*args, **kwargs).shape)[:1] == (1,):
        return torch.reshape, (args[0], (-1, *shape[1:])), {}, False
    if function is torch.conv2d and _is_spelled_out(args) and _covers_input(*args):
        return _fully_connected, args[:3], {}, False
    return function, args, kwargs, False


def is_convolution(call: Call) -> bool:
    return call.is_on_first_argument(torch.conv2d) and _is_spelled_out(call.args)


def fold_batch_norms(program: Program) -> None:
    """Gives each convolution channels-last weights that include the batch norm that follows it."""
    for call in [call for call in program.calls if is_convolution(call)]:
        features, weight, bias, *geometry = call.args
        norm, *other_users = call.output.users or [call]
        if norm.is_on_first_argument(functional.batch_norm) and not (other_users or norm.kwargs["training"]):
            mean, variance = norm.args[1:]
            settings = (norm.kwargs[name] for name in ("eps", "weight", "bias"))
            weight, bias = fuse_conv_bn_weights(weight, bias, mean, variance, *settings)
            call.output = norm.output
            program.calls.remove(norm)
        call.args = (features, weight.contiguous(memory_format=torch.channels_last), bias, *geometry)


def _is_spelled_out(args: tuple[Any, ...]) -> bool:
    """Whether a convolution's arguments are all there, with sizes as pairs, as nn.Conv2d passes them."""
    return len(args) == 7 and all(isinstance(pair, tuple) and len(pair) == 2 for pair in args[3:6])


def _covers_input(
    features: Tensor, weight: Tensor, _bias: object, _stride: object, *geometry: object
) -> bool:
    return weight.shape[1:] == features.shape[1:] and geometry == ((0, 0), (1, 1), 1)


def _fully_connected(features: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """timm's VGG holds its 400 MB linear layer as a convolution, whose kernel would copy it on every call."""
    if not weight.is_contiguous():
        features, weight = features.permute(0, 2, 3, 1), weight.permute(0, 2, 3, 1)
    return functional.linear(features.flatten(1), weight.flatten(1), bias)[..., None, None]
