"""Telling an empty room from something held up. A classifier cannot: it has a label for everything."""

import cv2
import numpy as np
from numpy.typing import NDArray

from core.images.pixels import Pixels, prepare

SIDE = 24
FEATURELESS = 2.5  # grey levels of detail: a wall, or a covered lens
# Shares of the view that differ from the room, and from a moment ago. No hand is as still as the second.
CHANGED, MOVED = 0.12, 0.01
SECONDS_TO_LEARN, SECONDS_TO_LEARN_ANOTHER = 1.5, 10  # of stillness; the camera may have been moved
MOST_ROOMS = 4
MIN_CONTRAST = 12.0  # keeps the noise of a flat view from being stretched into change

Outline = NDArray[np.float32]


class Presence:
    """Takes for the room a view that stays still and shows nothing that the classifier is sure of."""

    def __init__(self) -> None:
        self._rooms: list[Outline] = []
        self._first_view: Outline | None = None  # a guess, so that an empty room never flashes a label
        self._still: tuple[Outline, float] | None = None  # a view, and since when it has not moved

    def learn(self, view: Pixels) -> None:
        self._rooms = [_outline(view), *self._rooms][:MOST_ROOMS]

    def is_empty(self, view: Pixels, seconds: float, *, expected: bool, sure: bool) -> bool:
        """`expected` says that the label is the attack's source or target, which no room is."""
        outline, recognised = _outline(view), expected or sure
        featureless = not recognised and _detail(view) < FEATURELESS
        if self._still is None or recognised or _differing(outline, self._still[0], 0.2) > MOVED:
            self._first_view = outline if self._still is None and not recognised else None
            self._still = outline, seconds
        unlike = [room for room in self._rooms if _differing(outline, room, 0.5) >= CHANGED]
        if expected:
            self._rooms = unlike  # a print on a stand had been taken for the room
        if featureless or len(unlike) < len(self._rooms):
            return True
        if seconds - self._still[1] > (SECONDS_TO_LEARN_ANOTHER if self._rooms else SECONDS_TO_LEARN):
            self.learn(view)
            return True
        return self._first_view is not None


def _outline(view: Pixels) -> Outline:
    """Small, and the same under any exposure, which a webcam changes as white paper comes and goes."""
    small = prepare(view, SIDE).astype(np.float32)
    small -= small.mean(axis=(0, 1))
    return np.asarray(small / max(MIN_CONTRAST, small.std()), np.float32)


def _differing(one: Outline, other: Outline, by: float) -> float:
    return float(np.mean(np.abs(one - other).max(axis=2) > by))


def _detail(view: Pixels) -> float:
    small = prepare(view, SIDE).astype(np.float32)
    return float(np.std(small - cv2.GaussianBlur(small, (0, 0), 2, borderType=cv2.BORDER_REPLICATE)))
