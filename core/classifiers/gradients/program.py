"""A network's forward pass as a straight list of torch calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor


@dataclass(eq=False)
class Value:
    """Stands for a tensor that depends on the pixels. `shape` is that of one picture's row."""

    shape: torch.Size
    users: list["Call"] = field(default_factory=list, repr=False)


def substitute(arguments: Any, replace: Callable[[Any], Any]) -> Any:
    """Nested `arguments` with `replace` applied to each item."""
    if type(arguments) in (tuple, list):
        return type(arguments)(substitute(item, replace) for item in arguments)
    if type(arguments) is dict:
        return {name: substitute(item, replace) for name, item in arguments.items()}
    return replace(arguments)


@dataclass(eq=False)
class Call:
    """One call that changes nothing in place. `inputs` lists each `Value` in its arguments once."""

    function: Callable[..., Tensor]
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    inputs: list[Value]
    output: Value

    def __call__(self, *inputs: Tensor) -> Tensor:
        tensors = dict(zip(self.inputs, inputs, strict=True))
        args, kwargs = substitute(
            (self.args, self.kwargs), lambda item: tensors[item] if isinstance(item, Value) else item
        )
        return self.function(*args, **kwargs)

    def is_on_first_argument(self, function: object) -> bool:
        """Whether this calls `function`, with every argument but the first a constant."""
        return self.function is function and len(self.inputs) == 1 and self.inputs[0] is self.args[0]


@dataclass
class Program:
    pixels: Value
    calls: list[Call]
    logits: Value

    def __call__(self, pixels: Tensor) -> Tensor:
        return self.run(pixels, lambda call, inputs: call(*inputs))

    def run(self, pixels: Tensor, evaluate: Callable[[Call, list[Tensor]], Tensor]) -> Tensor:
        tensors = {self.pixels: pixels}
        for call in self.calls:
            # Dropping a tensor at its last use lets the next call reuse memory that is still in the cache.
            inputs = [tensors.pop(v) if v.users[-1] is call else tensors[v] for v in call.inputs]
            tensors[call.output] = evaluate(call, inputs)
        return tensors[self.logits]
