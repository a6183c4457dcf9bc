"""ReLU and ReLU6, with an exact forward pass and a backward pass that can be smoothed."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

# Below 1, it weakens residual branches against their shortcuts, which helps a perturbation generalise.
SMOOTHED_SLOPE = 0.9
_SLOPE_AT_ZERO = torch.tensor(SMOOTHED_SLOPE / 2)
_clamp_backward = torch.ops.aten.hardtanh_backward.grad_input
_CEILINGS: dict[object, float] = {
    functional.relu: math.inf,
    torch.relu: math.inf,
    torch.relu_: math.inf,
    Tensor.relu: math.inf,
    Tensor.relu_: math.inf,
    functional.relu6: 6,
}


@dataclass(frozen=True)
class Rectifier:
    """Clamps to 0..`ceiling`.

    With a `temperature` T, the backward pass takes the slope at z to be `clamp(1/2 + z / 4T, 0, 1)` times
    `SMOOTHED_SLOPE`, and still 0 above the ceiling. This ramp trains as well as `sigmoid(z / T)`, at a
    third of the cost.
    """

    ceiling: float
    temperature: float

    def forward(self, features: Tensor, in_place: bool) -> Tensor:
        return features.clamp_(0, self.ceiling) if in_place else features.clamp(0, self.ceiling)

    def backward(
        self, gradient: Tensor, features: Tensor, reuse_gradient: bool = False, reuse_features: bool = False
    ) -> Tensor:
        """`features` is the input; without a temperature, the output serves as well."""
        result = gradient if reuse_gradient else torch.empty_like(features)
        bounds = (-math.inf if self.temperature else 0, self.ceiling)
        if bounds != (-math.inf, math.inf):
            gradient = _clamp_backward(gradient, features, *bounds, grad_input=result)
        if self.temperature:
            steepness = SMOOTHED_SLOPE / (4 * self.temperature)
            ramp = torch.add(
                _SLOPE_AT_ZERO, features, alpha=steepness, out=features if reuse_features else None
            )
            torch.mul(gradient, ramp.clamp_(0, SMOOTHED_SLOPE), out=result)
        return result


def ceiling_of(function: object, args: Sequence[Any], kwargs: Mapping[str, Any]) -> float | None:
    """The ceiling of a call of a torch function, or None if it is no rectifier."""
    if function is functional.hardtanh:  # How nn.ReLU6 is written.
        bounds = dict(zip(("min_val", "max_val"), args[1:], strict=False), **kwargs)
        return bounds.get("max_val", 1) if bounds.get("min_val") == 0 else None
    return _CEILINGS.get(function) if args else None


class Rectifying(TorchFunctionMode):
    """A context in which this thread's rectifiers get the temperature that `choose` gives for their input."""

    def __init__(self, choose: Callable[[Tensor], float]) -> None:
        super().__init__()
        self._choose = choose

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        ceiling = ceiling_of(func, args, kwargs)
        if ceiling is None or not (temperature := self._choose(args[0])):
            return func(*args, **kwargs)
        in_place = kwargs.get("inplace", False) or func.__name__.endswith("_")
        return _Rectify.apply(args[0], Rectifier(ceiling, temperature), in_place)


class _Rectify(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, rectifier: Rectifier, in_place: bool) -> Tensor:
        ctx.rectifier = rectifier
        ctx.save_for_backward(features.clone() if in_place else features)
        if in_place:
            ctx.mark_dirty(features)
        return rectifier.forward(features, in_place)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.rectifier.backward(gradient, *ctx.saved_tensors), None, None
