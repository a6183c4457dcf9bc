"""Reading a picture's code cells."""

from collections.abc import Iterator
from contextlib import suppress

import cv2
import numpy as np
from numpy.typing import NDArray

from capture.finder.alignment import align_near
from capture.finder.plane import CELL_CENTRES, Levels, Pose, sample
from core.sheets.bands import CODE_SHAPE, PICTURE
from core.sheets.code import NewerSheet, Role, is_intact, pack, unpack
from core.sheets.parity import from_cells, to_cells

REMEMBERED = 32
# In standard deviations. The cells of any other message are coin tosses, and match so well once in 10¹³.
RECOGNITION = 8.0
SHARPENING = 0.6


class CodeReader:
    """Knows recent messages again from a few of their cells. Only cells in this very frame count."""

    def __init__(self) -> None:
        self._recent: dict[bytes, Levels] = {}

    def read(self, grey: NDArray[np.uint8], pose: Pose) -> bytes | None:
        flat = sample(grey, pose, CELL_CENTRES)
        return self._decode(_whiteness(flat)) or self._decode(_whiteness(_sample_bent(grey, pose)))

    def _decode(self, whiteness: Levels) -> bytes | None:
        if message := self._recognise(whiteness):
            return message
        for view in _views(whiteness):
            if (message := from_cells(view.ravel())) and is_intact(message):
                self._remember(message)
                return message
        return None

    def _recognise(self, whiteness: Levels) -> bytes | None:
        matches = {message: signs @ whiteness.ravel() for message, signs in self._recent.items()}
        best = max(matches, key=matches.__getitem__, default=None)
        return best if best and matches[best] > RECOGNITION * np.linalg.norm(whiteness) else None

    def _remember(self, message: bytes) -> None:
        messages = [message]
        with suppress(NewerSheet):  # its partner is likely to be in view too
            messages = [pack(unpack(message)[0], role) for role in Role]
        self._recent |= {each: np.where(to_cells(each), 1, -1).astype(np.float32) for each in messages}
        self._recent = dict(list(self._recent.items())[-REMEMBERED:])


def _sample_bent(grey: NDArray[np.uint8], pose: Pose) -> Levels:
    """Paper sags in the hand, so each half of a band gets a pose of its own."""
    levels, half = np.empty(CODE_SHAPE, np.float32), CODE_SHAPE[2] // 2
    quarters = (np.s_[0, :, :half], np.s_[0, :, half:], np.s_[1, :, half:], np.s_[1, :, :half])
    for corner, cells in enumerate(quarters):
        local = pose
        for reach in (PICTURE / 6, PICTURE / 3, PICTURE / 2):
            local = align_near(grey, local, [corner], reach)
        levels[cells] = sample(grey, local, CELL_CENTRES[cells])
    return levels


def _whiteness(cells: Levels) -> Levels:
    """Positive for white and negative for black; near 0 where a thumb or glare leaves no contrast."""
    whiteness = np.zeros(CODE_SHAPE, np.float32)
    for band, levels in zip(whiteness, cells, strict=True):
        seen = np.isfinite(levels).astype(np.float32)
        levels = np.nan_to_num(levels)
        near, around = (cv2.blur(levels, size) / (cv2.blur(seen, size) + 1e-6) for size in ((3, 3), (7, 7)))
        # Blur leaks each cell into its neighbours; taking some of them back out undoes that.
        contrast = levels - SHARPENING * near - (1 - SHARPENING) * around
        block = np.ones((3, 3), np.uint8)
        variety = cv2.morphologyEx(np.where(seen, levels, near), cv2.MORPH_GRADIENT, block)
        band[:] = seen * contrast * cv2.erode(variety, block)
    return whiteness


def _views(whiteness: Levels) -> Iterator[Levels]:
    """All cells, then all but one band: a thumb's outline can make wrong cells look sure."""
    yield whiteness
    for band in range(len(whiteness)):
        view = whiteness.copy()
        view[band] *= 1e-3
        yield view
