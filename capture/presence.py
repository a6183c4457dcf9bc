"""Telling an empty room from something held up. A classifier cannot: it has a label for everything."""

import cv2
import numpy as np
from numpy.typing import NDArray

from core.images.pixels import Pixels, prepare

SIDE = 24
FEATURELESS = 2.5  # grey levels of detail: a wall, or a covered lens
# Shares of the view that differ from the room, and from a moment ago. No hand is as still as the second.
CHANGED, MOVED = 0.12, 0.01
STILL_SECONDS = 1.5
MIN_CONTRAST = 12.0  # keeps the noise of a flat view from being stretched into change

Outline = NDArray[np.float32]


class Presence:
    """Learns the room from the first view that stays still and that the classifier is not sure of."""

    def __init__(self) -> None:
        self._room: Outline | None = None
        self._settled = False
        self._still: tuple[Outline, float] | None = None  # a view, and since when it has not moved

    def learn(self, view: Pixels) -> None:
        self._room, self._settled = _outline(view), True

    def is_empty(self, view: Pixels, seconds: float, *, recognised: bool) -> bool:
        outline = _outline(view)
        if not self._settled:
            self._look_for_the_room(outline, seconds, recognised)
        if self._room is not None and _differing(outline, self._room, 0.5) < CHANGED:
            return True
        return not recognised and _detail(view) < FEATURELESS

    def _look_for_the_room(self, outline: Outline, seconds: float, recognised: bool) -> None:
        if self._still is None and not recognised:
            self._room = outline  # a first guess, so that an empty room never flashes a label
        if self._still is None or recognised or _differing(outline, self._still[0], 0.2) > MOVED:
            if self._still:
                self._room = None
            self._still = outline, seconds
        elif seconds - self._still[1] > STILL_SECONDS:
            self._room, self._settled = outline, True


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
