"""Gradients of perturbed training pictures, a micro-batch at a time, for every recipe."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from core.classifiers.gradients import GradientEngine
from core.classifiers.gradients.engine import Loss
from core.classifiers.loading import as_tensor
from core.images.store import PictureStore
from core.jobs import Job, Progress


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits, labels, reduction="none")


@dataclass(frozen=True)
class Pool:
    """Pictures, as rows of the store, and the label that each is pushed towards."""

    rows: NDArray[np.int64]
    labels: NDArray[np.int64]
    is_source: bool

    def __len__(self) -> int:
        return len(self.rows)

    def draw(self, count: int, rng: np.random.Generator) -> "Pool":
        """Asked for more than it holds, it gives all: their mean is the expectation itself."""
        chosen = rng.choice(len(self), min(count, len(self)), replace=False)
        return Pool(self.rows[chosen], self.labels[chosen], self.is_source)

    def deal(self, count: int, turn: int, seed: int) -> NDArray[np.int64]:
        """The rows for this turn of going through all the pictures, reshuffled for each pass."""
        if len(self) <= count:
            return self.rows
        lap, hand = divmod(turn, len(self) // count)
        order = np.random.default_rng([seed, lap, 1 + self.is_source]).permutation(len(self))
        return self.rows[order[hand * count : (hand + 1) * count]]


@dataclass(frozen=True)
class Expectation:
    gradient: Tensor  # the mean of the pictures' gradients
    norm: Tensor  # the mean of their l2 norms


class Probe:
    def __init__(
        self, engine: GradientEngine, device: torch.device, store: PictureStore, sources: Pool, others: Pool
    ) -> None:
        self.engine, self.device, self.sources, self.others = engine, device, sources, others
        self.target = int(sources.labels[0])
        self._store = store
        self._resident = _copy_to(device, store) if device.type == "cuda" else None
        self._tallies: dict[bool, list[Tensor]] = {True: [], False: []}

    def tensor(self, values: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(values).to(self.device, non_blocking=self.device.type == "cuda")

    def pixels(self, rows: NDArray[np.int64]) -> Tensor:
        pictures = (
            self._store.take(rows.tolist()) if self._resident is None else self._resident[self.tensor(rows)]
        )
        return as_tensor(pictures, self.device)

    def expectation(self, batch: Pool, perturbation: Tensor, loss: Loss) -> Job[Expectation]:
        gradient, norm = torch.zeros_like(perturbation), perturbation.new_zeros(())
        for part in self.micro_batches(len(batch)):
            perturbed = (self.pixels(batch.rows[part]) + perturbation).clamp_(0, 255)
            logits, gradients = self.engine.gradients(perturbed, loss, self.tensor(batch.labels[part]))
            gradient += gradients.sum(dim=0)
            norm += torch.linalg.vector_norm(gradients, dim=(1, 2, 3)).sum()
            self.tally(logits, batch.is_source)
            yield Progress("Training")
        return Expectation(gradient / len(batch), norm / len(batch))

    def fooling_ratio(self, perturbation: Tensor) -> Job[float]:
        """Over all the training sources."""
        fooled = torch.zeros((), device=self.device)
        for part in self.micro_batches(len(self.sources)):
            logits = self.engine.logits((self.pixels(self.sources.rows[part]) + perturbation).clamp_(0, 255))
            fooled += (logits.argmax(dim=1) == self.target).sum()
            yield Progress("Training")
        return float(fooled) / len(self.sources)

    def micro_batches(self, count: int) -> Iterator[slice]:
        size = self.engine.micro_batch
        return (slice(start, start + size) for start in range(0, count, size))

    def tally(self, logits: Tensor, is_source: bool) -> None:
        if len(logits):
            self._tallies[is_source].append(logits.argmax(dim=1) == self.target)

    def take_rate(self, is_source: bool) -> float | None:
        """The share of batch pictures labelled as the target since the last call. It waits for a GPU."""
        outcomes, self._tallies[is_source] = self._tallies[is_source], []
        return float(torch.cat(outcomes).float().mean()) if outcomes else None


def _copy_to(device: torch.device, store: PictureStore) -> Tensor:
    resident = torch.empty((len(store), store.side, store.side, 3), dtype=torch.uint8, device=device)
    for start in range(0, len(store), 256):
        rows = range(start, min(start + 256, len(store)))
        resident[start : rows.stop] = torch.from_numpy(store.take(rows))
    return resident
