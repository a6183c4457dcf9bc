"""A trained LUTA perturbation as an attack on 8-bit pictures."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.attacks import Example
from core.classifiers.description import Identity
from core.classifiers.verdicts import Aim
from core.images.pixels import Pixels
from core.luta.settings import Norm, Settings


@dataclass(frozen=True)
class Perturbation:
    values: NDArray[np.float32]  # (side, side, 3), in grey levels, to be added
    settings: Settings
    classifier: Identity
    aim: Aim

    def has(self, clean: Pixels) -> bool:
        return True

    def example(self, clean: Pixels, strength: float = 1.0) -> Example:
        adversarial = np.clip(clean + self.levels, 0, 255).astype(np.uint8)
        return Example(clean, adversarial, f"LUTA, {self.settings.budget}", self.aim).scaled(
            strength, self.levels
        )

    @cached_property
    def levels(self) -> NDArray[np.int16]:
        return whole_levels(self.values, self.settings.norm, self.settings.eta)


def whole_levels(values: NDArray[np.float32], norm: Norm, eta: float) -> NDArray[np.int16]:
    """Round to grey levels without leaving the budget, which plain rounding can."""
    limit = min(255, math.floor(eta)) if norm is Norm.LINF else 255
    levels = np.rint(values).clip(-limit, limit)
    while norm is Norm.L2 and (length := np.linalg.norm(levels.astype(np.float64))) > eta:
        values = values * np.float32(np.clip(eta / length, 0.99, 0.9999))
        levels = np.rint(values).clip(-limit, limit)
    return levels.astype(np.int16)
