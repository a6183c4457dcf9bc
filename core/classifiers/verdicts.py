"""A classifier's answer for one picture, and what it means for an attack."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from core.classifiers.description import Description, Label
from core.images.pixels import Logits, Pixels

Predict: TypeAlias = Callable[[Pixels], Logits]


@dataclass(frozen=True)
class Guess:
    label: Label
    confidence: float


def probabilities(logits: Logits) -> Logits:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def ranks(logits: Logits, labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each label's place among the answers, from 0. Ties go to the lower index, as with argmax."""
    own = np.take_along_axis(logits, labels[:, None], axis=1)
    earlier = np.arange(logits.shape[1]) < labels[:, None]
    return (~(logits <= own) | ((logits == own) & earlier)).sum(axis=1)


def top_guesses(logits: Logits, classes: Description, count: int = 5) -> tuple[Guess, ...]:
    confidences = probabilities(logits)
    best = np.argsort(-logits, kind="stable")[:count]
    return tuple(Guess(classes.label(index), float(confidences[index])) for index in best)


class Verdict(StrEnum):
    SOURCE = "source"
    TARGET = "target"
    OTHER = "other"


@dataclass(frozen=True)
class Aim:
    """What an attack sets out to do. A source is a set of labels: house cats span five."""

    source: tuple[Label, ...]  # most frequent first
    target: Label | None

    @property
    def indices(self) -> set[int]:
        return {label.index for label in (*self.source, self.target) if label}

    @property
    def source_name(self) -> str:
        return self.source[0].name + " and kin" * (len(self.source) > 1)

    def fits(self, classes: Description) -> bool:
        """Whether a classifier has these classes, under the same indices."""
        return all(classes.has(label) for label in (*self.source, self.target) if label)

    def is_source(self, index: int) -> bool:
        return any(label.index == index for label in self.source)

    def judge(self, label: Label) -> Verdict:
        if self.target and label.index == self.target.index:
            return Verdict.TARGET
        if self.is_source(label.index):
            return Verdict.SOURCE
        return Verdict.OTHER if self.target else Verdict.TARGET  # with no target, any other label will do

    def __str__(self) -> str:
        more = f" +{len(self.source) - 1}" if len(self.source) > 1 else ""
        return f"{self.source[0].name}{more} → {self.target.name if self.target else 'anything else'}"
