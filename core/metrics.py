"""Fooling, leakage and error, each defined once, with its count and interval."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from core.classifiers.verdicts import Predict
from core.images.pixels import Pixels
from core.luta.perturbation import Perturbation

Z_95 = 1.959964


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval that stays sensible at 0%, at 100% and for few pictures."""
    centre = share * count + Z_95**2 / 2
    reach = Z_95 * math.sqrt(count * share * (1 - share) + Z_95**2 / 4)
    weight = count + Z_95**2
    return max(0.0, (centre - reach) / weight), min(1.0, (centre + reach) / weight)


@dataclass(frozen=True)
class Rate:
    hits: int
    count: int

    def __post_init__(self) -> None:
        if not 0 <= self.hits <= self.count or not self.count:
            raise ValueError(f"{self.hits} of {self.count} is no rate")

    @property
    def value(self) -> float:
        return self.hits / self.count

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.value, self.count)

    def __str__(self) -> str:
        return f"{self.value:.0%} ({self.detail})"

    @property
    def detail(self) -> str:
        low, high = self.interval
        return f"{self.hits} of {self.count}; 95% interval {low:.0%} to {high:.0%}"


def rate(outcomes: Iterable[bool]) -> Rate | None:
    """None where there is nothing to measure."""
    counted = list(outcomes)
    return Rate(sum(counted), len(counted)) if counted else None


def pooled(rates: Iterable[Rate | None]) -> Rate | None:
    known = [each for each in rates if each]
    return Rate(sum(each.hits for each in known), sum(each.count for each in known)) if known else None


@dataclass(frozen=True)
class Results:
    fooling: Rate | None  # source pictures labelled as the target
    clean_fooling: Rate | None  # the same with no attack
    leakage: Rate | None  # non-source pictures labelled as the target
    clean_leakage: Rate | None
    clean_accuracy: Rate | None  # clean source pictures given a source label
    error: Rate | None  # of those, the ones that no longer are


@dataclass
class Scorer:
    """Collects an attack's results on 8-bit pictures, a few at a time."""

    attack: Perturbation
    predict: Predict
    # By the picture's digest. Scorers of one classifier may share it.
    clean_labels: dict[bytes, int] = field(default_factory=dict)
    # The label when clean and when attacked, for each picture.
    _sources: list[tuple[int, int]] = field(default_factory=list)
    _others: list[tuple[int, int]] = field(default_factory=list)
    _others_turned_wrong: list[bool] = field(default_factory=list)

    def add_sources(self, pictures: Pixels) -> None:
        self._sources += self._answers(pictures)

    def add_others(self, pictures: Pixels, labels: Iterable[int | None]) -> list[tuple[int, int]]:
        """Leaves out pictures of the source or target class: by label or, with none, by clean prediction.

        Returns that class, and the label under attack, for each picture that counted.
        """
        excluded, counted = self.attack.aim.indices, []
        for label, (clean, attacked) in zip(labels, self._answers(pictures), strict=True):
            if (own := clean if label is None else label) not in excluded:
                counted.append((own, attacked))
                self._others.append((clean, attacked))
                if label in (None, clean):
                    self._others_turned_wrong.append(attacked != clean)
        return counted

    def error_on_others(self) -> Rate | None:
        """A picture with no label counts as right when clean."""
        return rate(self._others_turned_wrong)

    def results(self) -> Results:
        aim = self.attack.aim
        target = aim.target.index if aim.target else None
        # With no target there is neither fooling nor leakage, only error.
        sources, others = (self._sources, self._others) if aim.target else ([], [])
        return Results(
            fooling=rate(attacked == target for _, attacked in sources),
            clean_fooling=rate(clean == target for clean, _ in sources),
            leakage=rate(attacked == target for _, attacked in others),
            clean_leakage=rate(clean == target for clean, _ in others),
            clean_accuracy=rate(aim.is_source(clean) for clean, _ in self._sources),
            error=rate(not aim.is_source(now) for clean, now in self._sources if aim.is_source(clean)),
        )

    def _answers(self, pictures: Pixels) -> list[tuple[int, int]]:
        attacked = np.stack([self.attack.example(picture).adversarial for picture in pictures])
        digests = [hashlib.sha256(picture.tobytes()).digest() for picture in pictures]
        if any(digest not in self.clean_labels for digest in digests):
            self.clean_labels.update(
                zip(digests, self.predict(pictures).argmax(axis=1).tolist(), strict=True)
            )
        answers = zip(digests, self.predict(attacked).argmax(axis=1).tolist(), strict=True)
        return [(self.clean_labels[digest], answer) for digest, answer in answers]
