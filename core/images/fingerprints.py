"""Recognising a picture that has been copied, resized or saved again."""

import cv2
import numpy as np
from numpy.typing import NDArray

from core.images.pixels import Pixels

WORDS = 4  # 256 bits
# Saving again as JPEG flips a few bits; unrelated photos differ in about half.
SAME_WITHIN_BITS = 32
AT_ONCE = 4096


def fingerprint(picture: Pixels) -> NDArray[np.uint64]:
    """Which of the 16 x 16 coarsest cosine components lie above their median."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    coarse = cv2.dct(cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA))[:16, :16]
    return np.packbits(coarse > np.median(coarse)).view(np.uint64)


class Fingerprints:
    def __init__(self, known: NDArray[np.uint64] | None = None) -> None:
        # A row for each word, which is many times faster to sum over than a row for each picture.
        self._words = np.empty((WORDS, 0), np.uint64) if known is None else np.ascontiguousarray(known.T)

    def __contains__(self, mark: NDArray[np.uint64]) -> bool:
        differing = np.bitwise_count(self._words ^ mark[:, None]).sum(axis=0, dtype=np.uint16)
        return bool((differing <= SAME_WITHIN_BITS).any())

    def contain(self, marks: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """For many at once. With bits as ±1, a matrix product counts the agreements."""
        bits, met = 64 * WORDS, np.zeros(len(marks), bool)
        for start in range(0, self._words.shape[1], AT_ONCE):
            known = _signs(self._words.T[start : start + AT_ONCE]).T
            for first in range(0, len(marks), AT_ONCE):
                agreement = (_signs(marks[first : first + AT_ONCE]) @ known).max(axis=1)
                met[first : first + AT_ONCE] |= agreement >= bits - 2 * SAME_WITHIN_BITS
        return met

    def add_if_new(self, mark: NDArray[np.uint64]) -> bool:
        if mark in self:
            return False
        self._words = np.hstack([self._words, mark[:, None]])
        return True


def _signs(marks: NDArray[np.uint64]) -> NDArray[np.float32]:
    return 2 * np.unpackbits(np.ascontiguousarray(marks).view(np.uint8), axis=1).astype(np.float32) - 1
