"""The steps of a tape. Each can run backwards for only some of the pictures that it ran forwards."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from core.classifiers.gradients.convolutions import Convolution
from core.classifiers.gradients.program import Call, Program, Value
from core.classifiers.gradients.rectifiers import Rectifier, ceiling_of
from core.classifiers.gradients.rewriting import is_convolution
from core.classifiers.gradients.smoothing import Temperatures

Rows = list[int]
Pullback = Callable[[Tensor, Rows], Sequence[Tensor]]
"""From the output's gradient for some pictures to each input's gradient for the same pictures."""
Step = Callable[..., tuple[Tensor, Pullback]]
"""From a call's inputs to its output and its pullback."""


def steps_of(program: Program, temperatures: Temperatures) -> dict[Call, Step]:
    steps: dict[Call, Step] = {}
    scratch: set[Value] = set()  # What its only user may overwrite: it is no view, and no pullback needs it.
    remaining = iter(temperatures)
    for call in program.calls:
        owns_input = call.inputs[0] in scratch
        if is_convolution(call):
            height, width = call.inputs[0].shape[1:]
            steps[call] = _convolution_step(Convolution((height, width), *call.args[1:]).specialised())
        elif _is_sum(call):
            steps[call] = _sum_step(in_place=owns_input)
        elif (ceiling := ceiling_of(call.function, call.args, call.kwargs)) is not None:
            rectifier = Rectifier(ceiling, next(remaining, 0))
            steps[call] = _rectifier_step(rectifier, owns_input, _owns_gradient(call))
        else:
            steps[call] = _autograd_step(call)
        if (is_convolution(call) or _is_sum(call)) and len(call.output.users) == 1:
            scratch.add(call.output)
    return steps


def _is_sum(call: Call) -> bool:
    same_shapes = [value.shape for value in call.inputs] == [call.output.shape] * 2
    return call.function in (Tensor.add, torch.add) and same_shapes and not call.kwargs


def _owns_gradient(call: Call) -> bool:
    """Whether the output's gradient is a new tensor, as a convolution or a sum over several users makes."""
    return len(call.output.users) > 1 or any(map(is_convolution, call.output.users))


def _select(batch: Tensor, rows: Rows) -> Tensor:
    if rows[-1] - rows[0] + 1 == len(rows):
        return batch[rows[0] : rows[-1] + 1]
    return torch.cat([batch[row : row + 1] for row in rows])  # Unlike indexing, a plain copy of memory.


def _convolution_step(convolution: Convolution) -> Step:
    def step(features: Tensor) -> tuple[Tensor, Pullback]:
        return convolution.forward(features), lambda gradient, _: [convolution.backward(gradient)]

    return step


def _sum_step(in_place: bool) -> Step:
    def step(left: Tensor, right: Tensor) -> tuple[Tensor, Pullback]:
        return left.add_(right) if in_place else left + right, lambda gradient, _: [gradient, gradient]

    return step


def _rectifier_step(rectifier: Rectifier, owns_input: bool, owns_gradient: bool) -> Step:
    def step(features: Tensor) -> tuple[Tensor, Pullback]:
        def pullback(gradient: Tensor, rows: Rows) -> list[Tensor]:
            return [rectifier.backward(gradient, _select(features, rows), owns_gradient, owns_input)]

        return rectifier.forward(features, in_place=owns_input and not rectifier.temperature), pullback

    return step


def _autograd_step(call: Call) -> Step:
    """Any other call. These are cheap enough to run backwards on the whole batch."""

    def step(*inputs: Tensor) -> tuple[Tensor, Pullback]:
        leaves = [tensor.detach().requires_grad_() for tensor in inputs]
        with torch.enable_grad():
            output = call(*leaves)

        def pullback(gradient: Tensor, rows: Rows) -> list[Tensor]:
            whole = gradient
            if len(rows) < len(output):
                whole = torch.zeros_like(output)
                whole[rows] = gradient
            parts = torch.autograd.grad(output, leaves, whole, materialize_grads=True)
            return [_select(part, rows) for part in parts]

        return output.detach(), pullback

    return step
