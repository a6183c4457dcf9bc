"""An attack turns a clean picture into an example. Inspecting, printing and scoring know no more of it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from core.classifiers.description import Identity
from core.classifiers.verdicts import Aim
from core.images.pixels import Pixels

PAPER_MAGNIFICATION = 10


@dataclass(frozen=True)
class Example:
    clean: Pixels
    adversarial: Pixels
    made_by: str
    refined: bool = False  # tuned for this one picture, and so no longer universal

    @property
    def change(self) -> NDArray[np.int16]:
        return self.adversarial.astype(np.int16) - self.clean


class Attack(Protocol):
    @property
    def classifier(self) -> Identity: ...

    @property
    def aim(self) -> Aim: ...

    def example(self, clean: Pixels, strength: float = 1.0) -> Example:
        """`strength` scales the attack: 0 leaves the picture as it is, 1 is the attack as trained."""


def magnify(change: NDArray[np.int16] | NDArray[np.float32], factor: float = PAPER_MAGNIFICATION) -> Pixels:
    """The paper's view of a perturbation: magnified, shifted to mid-grey and clamped."""
    return np.clip(np.rint(change * np.float32(factor)) + 128, 0, 255).astype(np.uint8)


@dataclass(frozen=True)
class Misfit:
    explanation: str
    usable: bool  # the attack can still be added to this classifier's input


def misfit(attack: Attack, classifier: Identity) -> Misfit | None:
    """The one rule for whether an attack and a classifier belong together. Any picture fits both."""
    made_for = attack.classifier
    if made_for.side != classifier.side:
        return Misfit(
            f"This attack is {made_for.side} px wide, for {made_for.title}; "
            f"{classifier.title} takes {classifier.side} px.",
            usable=False,
        )
    if made_for.weights_sha256 == classifier.weights_sha256:
        return None
    trained_on = f"other weights of {made_for.title}" if made_for.name == classifier.name else made_for.title
    return Misfit(
        f"This attack was trained on {trained_on}, and may not fool {classifier.title}.", usable=True
    )
