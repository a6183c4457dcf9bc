"""Gradients of perturbed training pictures, a micro-batch at a time, for every recipe."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from core.classifiers.gradients import GradientEngine
from core.classifiers.gradients.engine import Loss
from core.classifiers.loading import as_tensor
from core.images.store import PictureStore
from core.images.views import varied
from core.jobs import Job, Progress


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits, labels, reduction="none")


@dataclass(frozen=True)
class Pool:
    """Pictures, as rows of the store, and the label that each is pushed towards."""

    rows: NDArray[np.int64]
    labels: NDArray[np.int64]
    is_source: bool
    away: bool = False  # pushed away from it instead, where an attack has no target

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | NDArray[np.int64]) -> "Pool":
        return replace(self, rows=self.rows[chosen], labels=self.labels[chosen])

    def share_fooled(self, answers: NDArray[np.int64]) -> float:
        return float(np.mean((answers == self.labels) != self.away))

    def draw(self, count: int, rng: np.random.Generator) -> "Pool":
        """Asked for more than it holds, it gives all: their mean is the expectation itself."""
        return self[rng.choice(len(self), min(count, len(self)), replace=False)]

    def deal(self, count: int, turn: int, seed: int) -> "Pool":
        """This turn's part of going through all the pictures, reshuffled for each pass."""
        if len(self) <= count:
            return self
        lap, hand = divmod(turn, len(self) // count)
        order = np.random.default_rng([seed, lap, 1 + self.is_source]).permutation(len(self))
        return self[order[hand * count : (hand + 1) * count]]


@dataclass(frozen=True)
class Expectation:
    gradient: Tensor  # the mean of the pictures' gradients
    norm: Tensor  # the mean of their l2 norms


class Probe:
    def __init__(
        self, engine: GradientEngine, device: torch.device, store: PictureStore, sources: Pool, others: Pool
    ) -> None:
        self.engine, self.device, self.sources, self.others = engine, device, sources, others
        self.targets = np.unique(sources.labels)
        self._targets_on_device = self.tensor(self.targets)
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

    def shifted_pixels(self, rows: NDArray[np.int64], rng: np.random.Generator) -> Tensor:
        pictures = varied(self._store.take(rows.tolist()), np.zeros(len(rows), bool), rng)
        return as_tensor(self.tensor(pictures), self.device)

    def expectation(self, batch: Pool, perturbation: Tensor, loss: Loss) -> Job[Expectation]:
        gradient, norm = torch.zeros_like(perturbation), perturbation.new_zeros(())
        for part in self.micro_batches(len(batch)):
            perturbed = (self.pixels(batch.rows[part]) + perturbation).clamp_(0, 255)
            labels = self.tensor(batch.labels[part])
            logits, gradients = self.engine.gradients(perturbed, loss, labels)
            gradient.add_(gradients.sum(dim=0), alpha=-1 if batch.away else 1)
            norm += torch.linalg.vector_norm(gradients, dim=(1, 2, 3)).sum()
            self.tally(logits, labels, batch.is_source)
            yield Progress("Training")
        return Expectation(gradient / len(batch), norm / len(batch))

    def answers(self, pool: Pool, levels: NDArray[np.int16]) -> Job[NDArray[np.int64]]:
        """The label of each 8-bit picture with a rounded perturbation added."""
        perturbation, answers = self.tensor(levels).permute(2, 0, 1), []
        for part in self.micro_batches(len(pool)):
            logits = self.engine.logits((self.pixels(pool.rows[part]) + perturbation).clamp_(0, 255))
            answers.append(logits.argmax(dim=1))
            yield Progress("Training")
        return torch.cat(answers).cpu().numpy()

    def micro_batches(self, count: int) -> Iterator[slice]:
        size = self.engine.micro_batch
        return (slice(start, start + size) for start in range(0, count, size))

    def tally(self, logits: Tensor, labels: Tensor, is_source: bool) -> None:
        answers = logits.argmax(dim=1)
        if is_source:
            self._tallies[True].append((answers == labels) != self.sources.away)
        elif len(answers):
            self._tallies[False].append((answers[:, None] == self._targets_on_device).any(dim=1))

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
