"""The defences of the AdvFoolGen paper. Needs no torch."""

from enum import StrEnum


class Transform(StrEnum):
    BIT_DEPTH = "bit-depth"
    JPEG = "jpeg"
    RESIZE = "resize"

    @property
    def words(self) -> str:
        return ("bit depth", "JPEG", "random resizing")[list(Transform).index(self)]


class Defence(StrEnum):
    NONE = "None"
    RETRAINING = "Retraining"  # on clean and attack images, with their true labels
    EXTRA_CLASS = "Extra class"  # the same, with the attack images as a class of their own
    ADVERSARIAL = "Adversarial training"
    BIT_DEPTH = "Bit depth"  # retraining, behind that transform
    JPEG = "JPEG"
    RESIZE = "Random resizing"  # with no retraining

    @property
    def transform(self) -> Transform | None:
        return Transform.__members__.get(self.name)

    @property
    def learns_from_the_attack(self) -> bool:
        return self not in (Defence.NONE, Defence.ADVERSARIAL, Defence.RESIZE)
