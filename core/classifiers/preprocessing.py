"""What a network expects of its input."""

import math
from typing import Literal

import msgspec

from core.errors import FoolprintError

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
MIN_SIDE, MAX_SIDE = 16, 1024


class Preprocessing(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Pixels run from 0 to `scale`. The mean and deviation are in those units, and in the channels' order."""

    size: int
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    scale: Literal[1, 255] = 1
    channels: Literal["rgb", "bgr"] = "rgb"

    def __post_init__(self) -> None:
        require_side(self.size)
        if not {len(self.mean), len(self.std)} <= {1, 3}:
            raise FoolprintError("The mean and the deviation take one number each, or three.")
        if not all(map(math.isfinite, self.mean + self.std)) or min(self.std) <= 0:
            raise FoolprintError("The mean must be finite, and the deviation above 0.")
        if self.scale == 1 and max(self.mean) > 1:
            raise FoolprintError(f"A mean of {max(self.mean):g} needs pixels on a scale of 255, not of 1.")

    @classmethod
    def parse(cls, size: int, mean: str, std: str, scale: Literal[1, 255], *, bgr: bool) -> "Preprocessing":
        """From what a user types. An empty mean or deviation stands for ImageNet's."""

        def numbers(text: str, usual: tuple[float, ...]) -> tuple[float, ...]:
            try:
                typed = tuple(map(float, text.strip("[]() ").replace(",", " ").split()))
            except ValueError as error:
                raise FoolprintError(f'Write numbers such as 0.5, 0.5, 0.5, not "{text}".') from error
            return typed or tuple(scale * value for value in (usual[::-1] if bgr else usual))

        means, deviations = numbers(mean, IMAGENET_MEAN), numbers(std, IMAGENET_STD)
        return cls(size=size, mean=means, std=deviations, scale=scale, channels="bgr" if bgr else "rgb")

    def for_rgb(self, values: tuple[float, ...]) -> tuple[float, ...]:
        """The mean or the deviation as timm states it: for RGB from 0 to 1."""
        scaled = tuple(value / self.scale for value in values) * (3 // len(values))
        return scaled[::-1] if self.channels == "bgr" else scaled


def require_side(side: int) -> None:
    if not MIN_SIDE <= side <= MAX_SIDE:
        raise FoolprintError(f"The input size must be {MIN_SIDE} to {MAX_SIDE:,} px, not {side}.")
