"""An attack turns a clean picture into an example. Inspecting, printing and scoring know no more of it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from core.classifiers.description import Description, Identity
from core.classifiers.verdicts import Aim
from core.images.pixels import Logits, Pixels
from core.jobs import Job

PAPER_MAGNIFICATION = 10


@dataclass(frozen=True)
class Example:
    clean: Pixels
    adversarial: Pixels
    made_by: str
    aim: Aim
    refined: bool = False  # tuned for this one picture, and so no longer universal

    @property
    def change(self) -> NDArray[np.int16]:
        return self.adversarial.astype(np.int16) - self.clean

    def scaled(self, strength: float, change: NDArray[np.int16] | None = None) -> "Example":
        """`change` is what to scale, where clipping has cut into this example's own."""
        if strength == 1:
            return self
        levels = np.rint((self.change if change is None else change) * strength)
        adversarial = np.clip(self.clean + levels, 0, 255).astype(np.uint8)
        return replace(self, adversarial=adversarial, made_by=f"{self.made_by}, scaled to {strength:.0%}")


class Attack(Protocol):
    @property
    def classifier(self) -> Identity: ...

    def has(self, clean: Pixels) -> bool:
        """Whether `example` can answer for this picture."""

    def example(self, clean: Pixels, strength: float = 1.0) -> Example:
        """`strength` scales the attack: 0 leaves the picture as it is, 1 is the attack as trained."""


class Craft(Protocol):
    """A way to make examples that takes a network, and so a job. It is sent to a worker."""

    @property
    def classifier(self) -> Identity: ...

    @property
    def is_quick(self) -> bool:
        """Enough to do every picture at hand unasked."""

    def make(self, cleans: Sequence[Pixels], device: str) -> Job[list[Example]]: ...


@dataclass(frozen=True, eq=False)
class Crafted:
    """A craft as an attack: the examples that it has made so far. A stand-in answers for the rest."""

    craft: Craft
    stand_in: Attack | None = None
    made: Mapping[bytes, Example] = field(default_factory=dict)

    @property
    def classifier(self) -> Identity:
        return self.craft.classifier

    def missing(self, cleans: Iterable[Pixels]) -> list[Pixels]:
        return list({key: clean for clean in cleans if (key := _key(clean)) not in self.made}.values())

    def with_examples(self, examples: Iterable[Example]) -> "Crafted":
        return replace(self, made={**self.made, **{_key(each.clean): each for each in examples}})

    def has(self, clean: Pixels) -> bool:
        return self.stand_in is not None or _key(clean) in self.made

    def example(self, clean: Pixels, strength: float = 1.0) -> Example:
        if self.stand_in and _key(clean) not in self.made:
            return self.stand_in.example(clean, strength)
        return self.made[_key(clean)].scaled(strength)


def make(craft: Craft, cleans: Sequence[Pixels], device: str) -> Job[list[Example]]:
    """A name for a worker to call."""
    return craft.make(cleans, device)


def complete(attack: Crafted, cleans: Iterable[Pixels], device: str) -> Job[Crafted]:
    return attack.with_examples((yield from attack.craft.make(attack.missing(cleans), device)))


def away_from(classes: Description, clean_logits: Logits) -> Aim:
    """An untargeted attack's aim. A lone picture has no label but the classifier's own."""
    return Aim((classes.label(int(clean_logits.argmax())),), None)


def _key(clean: Pixels) -> bytes:
    return hashlib.sha256(clean.tobytes()).digest()


def magnify(change: NDArray[np.int16] | NDArray[np.float32], factor: float = PAPER_MAGNIFICATION) -> Pixels:
    """The paper's view of a perturbation: magnified, shifted to mid-grey and clamped."""
    return np.clip(np.rint(change * np.float32(factor)) + 128, 0, 255).astype(np.uint8)


@dataclass(frozen=True)
class Misfit:
    explanation: str
    usable: bool  # the attack can still be added to this classifier's input


def misfit(made_for: Identity, classifier: Identity) -> Misfit | None:
    """The one rule for whether an attack and a classifier belong together. Any picture fits both."""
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
