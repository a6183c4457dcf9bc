"""Looking at a frame in a picture's own units (see core.sheets.bands)."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.sheets.bands import BAND_TOPS, CELL, CODE_LEFT, CODE_SHAPE, PICTURE, SPAN

Points: TypeAlias = NDArray[np.float32]  # (..., 2)
Pose: TypeAlias = NDArray[np.float64]  # a homography from a picture's units to the frame's pixels
Levels: TypeAlias = NDArray[np.float32]

UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
PICTURE_CORNERS = PICTURE * UNIT_SQUARE
WITH_BANDS = (UNIT_SQUARE * (PICTURE, SPAN) + (0, BAND_TOPS[0])).astype(np.float32)


def grid(xs: ArrayLike, ys: ArrayLike) -> Points:
    return np.stack(np.meshgrid(np.asarray(xs), np.asarray(ys)), axis=-1).astype(np.float32)


CELL_CENTRES = np.stack(
    [
        grid(np.arange(CODE_SHAPE[2]) + 0.5, np.arange(CODE_SHAPE[1]) + 0.5) * CELL + (CODE_LEFT, top)
        for top in BAND_TOPS
    ]
).astype(np.float32)


def project(pose: Pose, points: Points) -> Points:
    flat = cv2.perspectiveTransform(points.reshape(-1, 1, 2), pose)
    return np.asarray(flat, np.float32).reshape(points.shape)


def side_lengths(corners: Points) -> NDArray[np.float32]:
    return np.linalg.norm(corners - corners[[1, 2, 3, 0]], axis=1)


def sample(image: NDArray[np.uint8], pose: Pose, points: Points) -> Levels:
    """The image's values at these points; NaN outside it."""
    x, y = project(pose, points).reshape(-1, 2).T.copy()
    values = cv2.remap(image, x[np.newaxis], y[np.newaxis], cv2.INTER_LINEAR)[0].astype(np.float32)
    height, width = image.shape[:2]
    values[~((x >= 0) & (y >= 0) & (x <= width - 1) & (y <= height - 1))] = np.nan
    return values.reshape(points.shape[:-1] + image.shape[2:])
