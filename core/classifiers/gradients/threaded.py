"""The gradient engine for a CPU, where each core works through its own pictures."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from core.classifiers.gradients.engine import GradientEngine, Loss
from core.classifiers.gradients.workers import single_core_workers


class ThreadedEngine(GradientEngine):
    """Shares the pictures out among single-threaded calls of another engine.

    Splitting every operation across the cores instead makes them wait for each other hundreds of times a
    picture, which is ruinous as soon as anything else, such as the live view, wants a core.
    """

    def __init__(self, engine: GradientEngine, most_threads: int = 8) -> None:
        self._engine = engine
        self._threads = min(torch.get_num_threads(), most_threads)
        super().__init__(engine.logits, micro_batch=self._threads * engine.micro_batch)

    def gradients(self, pixels: Tensor, loss: Loss, *per_picture: Tensor) -> tuple[Tensor, Tensor]:
        def work(rows: slice) -> tuple[Tensor, ...]:
            return self._engine.gradients(pixels[rows], loss, *(values[rows] for values in per_picture))

        logits, gradients = self._share_out(work, len(pixels))
        return logits, gradients

    def logits(self, pixels: Tensor) -> Tensor:
        return self._share_out(lambda rows: (self._engine.logits(pixels[rows]),), len(pixels))[0]

    def _share_out(self, work: Callable[[slice], tuple[Tensor, ...]], count: int) -> list[Tensor]:
        rounds = math.ceil(count / self.micro_batch)
        shares = max(1, min(count, rounds * self._threads))
        # Dealt like cards, as neighbours tend to be alike in whether they need a backward pass.
        hands = [slice(first, None, shares) for first in range(shares)]
        results = single_core_workers(self._threads).map(work, hands)
        places = [(row % shares, row // shares) for row in range(count)]
        return [
            torch.cat([parts[hand][card : card + 1] for hand, card in places] or parts)
            for parts in zip(*results, strict=True)
        ]
