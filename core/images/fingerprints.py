"""Recognising a picture that has been copied, resized or saved again."""

import cv2
import numpy as np
from numpy.typing import NDArray

from core.images.pixels import Pixels

WORDS = 4  # 256 bits
# Saving again as JPEG flips a few bits; unrelated photos differ in about half.
SAME_WITHIN_BITS = 32


def fingerprint(picture: Pixels) -> NDArray[np.uint64]:
    """Which of the 16 x 16 coarsest cosine components lie above their median."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    coarse = cv2.dct(cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA))[:16, :16]
    return np.packbits(coarse > np.median(coarse)).view(np.uint64)


class Fingerprints:
    def __init__(self, known: NDArray[np.uint64] | None = None) -> None:
        self.array = np.empty((0, WORDS), np.uint64) if known is None else known

    def __contains__(self, mark: NDArray[np.uint64]) -> bool:
        return bool((np.bitwise_count(self.array ^ mark).sum(axis=1) <= SAME_WITHIN_BITS).any())

    def add_if_new(self, mark: NDArray[np.uint64]) -> bool:
        if mark in self:
            return False
        self.array = np.vstack([self.array, mark])
        return True
