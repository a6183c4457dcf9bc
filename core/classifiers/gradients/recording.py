"""Turns a network into a `Program` by watching it classify one picture.

torch.fx would stop at a branch on a shape, which timm's VGG has, and torch.export takes seconds.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from core.classifiers.gradients.program import Call, Program, Value, substitute
from core.classifiers.gradients.rewriting import fold_batch_norms, replayable

_log = logging.getLogger(__name__)
_LAYOUT_QUERIES = {"__get__", "__len__", "dim", "size", "is_contiguous", "is_floating_point"}


def record(network: nn.Module, probes: Tensor) -> Program | None:
    """The network with batch norm folded away, or None if it cannot be replayed on other pictures.

    `probes` holds at least two pictures. The network is left untouched.
    """
    try:
        with torch.inference_mode(False), torch.enable_grad():
            pixels = probes[:1].clone().requires_grad_()
            with _Recorder(pixels) as recorder:
                expected = network(pixels)
        program = recorder.finish(expected)
        fold_batch_norms(program)
        # A second picture exposes a batch size that was taken for a constant, and rows that are mixed.
        with torch.no_grad():
            actual = program(probes[[1, 0]])
        # Loose enough for the TF32 convolutions of a GPU.
        if len(actual) != 2 or not (actual[1] - expected[0]).norm() <= 0.02 * expected.norm():
            raise ValueError("the recording gives other logits")
    except Exception as error:  # A replay of arbitrary model code can fail in any way.
        _log.debug("Using plain autograd: %s", error)
        return None
    return program


class _Recorder(TorchFunctionMode):
    def __init__(self, pixels: Tensor) -> None:
        super().__init__()
        self._pixels = Value(pixels.shape[1:])
        self._values = {pixels: self._pixels}  # Tensors hash by identity.
        self._calls: list[Call] = []

    def finish(self, logits: Tensor) -> Program:
        """The calls that the logits depend on."""
        result = self._values[logits]
        needed: list[Call] = []
        for call in reversed(self._calls):
            if call.output is result or call.output.users:
                needed.insert(0, call)
                for value in call.inputs:
                    value.users.insert(0, call)
        return Program(self._pixels, needed, result)

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        args, kwargs = tuple(args), dict(kwargs or {})
        inputs: dict[Value, None] = {}

        def stand_in(item: Any) -> Any:
            if isinstance(item, Tensor) and item in self._values:
                inputs[self._values[item]] = None
                return self._values[item]
            if isinstance(item, Tensor) and item.requires_grad:
                raise ValueError("a tensor comes from code that cannot be watched, or is not frozen")
            return item

        substitute((args, kwargs), stand_in)
        if not inputs or (func is functional.dropout and not kwargs["training"]):
            return func(*args, **kwargs)
        if func.__name__ in _LAYOUT_QUERIES and not isinstance(answer := func(*args, **kwargs), Tensor):
            return answer
        if not torch.is_grad_enabled():
            raise ValueError("the network has a backward pass of its own")

        func, args, kwargs, in_place = replayable(func, args, kwargs)
        result = func(*args, **kwargs)
        if not (isinstance(result, Tensor) and result.shape[:1] == (1,) and result.requires_grad):
            raise ValueError(f"{func.__name__} does not give one differentiable row per picture")
        output = Value(result.shape[1:])
        recorded_args, recorded_kwargs = substitute((args, kwargs), stand_in)
        self._calls.append(Call(func, recorded_args, recorded_kwargs, list(inputs), output))
        if in_place:
            result = args[0].copy_(result)
        self._values[result] = output
        return result
