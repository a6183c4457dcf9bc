"""Reverse-mode differentiation on one core that, unlike autograd, can leave pictures out."""

import torch
from torch import Tensor

from core.classifiers.gradients.engine import Backward, GradientEngine
from core.classifiers.gradients.program import Call, Program
from core.classifiers.gradients.rewriting import is_convolution
from core.classifiers.gradients.smoothing import Temperatures
from core.classifiers.gradients.steps import Pullback, steps_of

_PIXELS_PER_CALL = 4 * 224**2  # More no longer fit in the cache.
_LARGEST_MICRO_BATCH = 16
_MULTIPLICATIONS_PER_CALL = 9e9  # With the backward pass, under half a second.


class TapeEngine(GradientEngine):
    """Holds no state between calls, so threads can share it."""

    def __init__(self, program: Program, temperatures: Temperatures) -> None:
        affordable = int(_MULTIPLICATIONS_PER_CALL / max(1, _multiplications(program)))
        fitting = max(4, min(_LARGEST_MICRO_BATCH, _PIXELS_PER_CALL // program.pixels.shape[1:].numel()))
        super().__init__(self._predict, micro_batch=max(1, min(affordable, fitting)))
        self._program = program
        self._steps = steps_of(program, temperatures)

    def _predict(self, pixels: Tensor) -> Tensor:
        return self._program.run(pixels, lambda call, inputs: self._steps[call](*inputs)[0])

    def _forward(self, pixels: Tensor) -> tuple[Tensor, Backward]:
        tape: list[tuple[Call, Pullback]] = []

        def evaluate(call: Call, inputs: list[Tensor]) -> Tensor:
            output, pullback = self._steps[call](*inputs)
            tape.append((call, pullback))
            return output

        def backward(logit_gradients: Tensor) -> Tensor:
            rows = logit_gradients.any(dim=1).nonzero().flatten().tolist()
            gradients = {self._program.logits: logit_gradients[rows]}
            while tape:
                call, pullback = tape.pop()
                for value, part in zip(call.inputs, pullback(gradients.pop(call.output), rows), strict=True):
                    gradients[value] = gradients[value] + part if value in gradients else part
            result = torch.zeros_like(pixels)
            for row, gradient in zip(rows, gradients[self._program.pixels], strict=True):
                result[row] = gradient
            return result

        return self._program.run(pixels, evaluate), backward


def _multiplications(program: Program) -> int:
    """How many the convolutions need for one picture."""
    convolutions = filter(is_convolution, program.calls)
    return sum(call.output.shape.numel() * call.args[1][0].numel() for call in convolutions)
