"""The one pixel convention: RGB, 0..255, the largest central square at the classifier's input size."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[np.uint8]  # (height, width, 3), or a batch of those
Logits: TypeAlias = NDArray[np.float32]


def central_square(height: int, width: int) -> tuple[int, int, int]:
    """Top, left and side."""
    side = min(height, width)
    return (height - side) // 2, (width - side) // 2, side


def prepare(picture: Pixels, side: int) -> Pixels:
    """Preparing twice changes nothing, and it undoes `enlarge` exactly."""
    top, left, length = central_square(*picture.shape[:2])
    square = picture[top : top + length, left : left + length]
    # Area averaging is the only filter that gives an enlarged print back with its finest detail intact.
    interpolation = cv2.INTER_AREA if length >= side else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(square, (side, side), interpolation=interpolation), np.uint8)


def thumbnail_of(picture: Pixels, side: int) -> Pixels:
    """For the eye. A small picture stays crisp."""
    return prepare(enlarge(picture, -(-side // min(picture.shape[:2]))), side)


def enlarge(picture: Pixels, factor: int) -> Pixels:
    """Each pixel becomes a block, so that no printer driver gets to choose a filter."""
    return picture.repeat(factor, axis=1).repeat(factor, axis=0)
