"""What paper and ink look like around a picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from capture.finder.plane import Levels, Pose, grid, sample
from core.images.pixels import Pixels
from core.sheets.bands import BLACK_PATCH_TOPS, PATCH_HEIGHT, PATCH_LEFTS, PATCH_WIDTH, WHITE_PATCH_TOPS

MIN_CONTRAST = 8  # levels
_MIDDLE = grid(PATCH_WIDTH / 2 + np.array([-2, 0, 2]), PATCH_HEIGHT / 2 + np.array([-3, 0, 3])).reshape(-1, 2)
_SPOTS = np.array(
    [
        [_MIDDLE + np.array([left, top]) for top in tops for left in PATCH_LEFTS]
        for tops in (WHITE_PATCH_TOPS, BLACK_PATCH_TOPS)
    ],
    np.float32,
)


@dataclass(frozen=True)
class Patches:
    white: Levels  # red, green and blue
    black: Levels
    seen: int  # of the four pairs
    # Each as a share of the paper beside it. Glare pales some patches, toner saving all of them.
    deepest_ink: float
    palest_ink: float

    def correct(self, crop: Pixels) -> Pixels:
        """Makes paper white and ink black."""
        gain = 255 / np.maximum(self.white - self.black, MIN_CONTRAST)
        return np.asarray(cv2.transform(crop, np.column_stack([np.diag(gain), -gain * self.black])), np.uint8)


def read_patches(pixels: Pixels, pose: Pose) -> Patches | None:
    """Leaves out pairs that are covered or outside the frame."""
    colours = sample(pixels, pose, _SPOTS)
    whites, blacks = colours.mean(axis=3)
    margins = np.nan_to_num(whites.min(axis=1) - blacks.max(axis=1))
    seen = margins > max(MIN_CONTRAST, margins.max() / 2)
    if not seen.any():
        return None
    white, black = np.median(colours[:, seen].mean(axis=2), axis=1)
    ink = blacks[seen].mean(axis=1) / whites[seen].mean(axis=1)
    return Patches(white, black, int(seen.sum()), float(ink.min()), float(ink.max()))
