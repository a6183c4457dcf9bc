"""Fitting a pose to the hundreds of edges in the bands, which is steadier than to the markers' corners."""

import numpy as np
from numpy.typing import NDArray

from capture.finder.plane import CELL_CENTRES, Points, Pose, grid, sample
from core.sheets.bands import BAND, CELL, MARKER_ORIGINS, MODULE, PICTURE

MAX_STEPS = 8
SETTLED = 0.07  # units
STRAY = 0.2  # cells
DAMPING = 1e-7
# By the number of markers seen: how far from them each early fit looks, in units.
REACHES = {1: (25, 50, 90, 150, 205), 2: (25, 50, 90), 3: (70,), 4: ()}
# Centred on the picture and about 1 across, so that the fit is well conditioned.
_TO_UNITS = np.array([[PICTURE, 0, PICTURE / 2], [0, PICTURE, PICTURE / 2], [0, 0, 1]])
_FROM_UNITS = np.linalg.inv(_TO_UNITS)
_ALONG, _MEAN = np.linspace(0, 1, 5, dtype=np.float32), np.array([1, 2, 2, 2, 1], np.float32) / 8


def _neighbours() -> tuple[Points, Points]:
    """The centres of every two adjacent squares, whichever colours they have."""
    steps = (np.arange(-1, 7) + 0.5) * MODULE
    blocks = [*CELL_CENTRES, *(grid(left + steps, top + steps) for left, top in MARKER_ORIGINS)]
    pairs = [pair for b in blocks for pair in ((b[1:-1, :-1], b[1:-1, 1:]), (b[:-1, 1:-1], b[1:, 1:-1]))]
    starts, ends = (np.concatenate([pair[end].reshape(-1, 2) for pair in pairs]) for end in (0, 1))
    return starts, ends


def _sensitivity(starts: Points, ends: Points) -> NDArray[np.float64]:
    """How far each of a homography's eight numbers moves each edge, in lengths of its crossing."""
    x, y = ((starts + ends) / 2 / PICTURE - 0.5).T.astype(np.float64)
    dx, dy = ((ends - starts) * PICTURE / np.sum((ends - starts) ** 2, axis=1, keepdims=True)).T
    outward = dx * x + dy * y
    return np.column_stack([dx * x, dx * y, dx, dy * x, dy * y, dy, -outward * x, -outward * y])


_STARTS, _ENDS = _neighbours()
_CROSSINGS = _STARTS + _ALONG[:, np.newaxis, np.newaxis] * (_ENDS - _STARTS)
_SENSITIVITY = _sensitivity(_STARTS, _ENDS)
_DISTANCES = np.array([np.hypot(*(_STARTS - origin - BAND / 2).T) for origin in MARKER_ORIGINS])


def align(grey: NDArray[np.uint8], pose: Pose, corners: list[int]) -> Pose:
    """`pose` is right to within a cell only near the markers that it came from, at these corners."""
    for reach in REACHES[len(corners)]:
        pose = align_near(grey, pose, corners, reach)
    return _fit(grey, pose, _CROSSINGS, _SENSITIVITY)


def align_near(grey: NDArray[np.uint8], pose: Pose, corners: list[int], reach: float) -> Pose:
    near = _DISTANCES[corners].min(axis=0) < reach
    return _fit(grey, pose, _CROSSINGS[:, near], _SENSITIVITY[near])


def _fit(grey: NDArray[np.uint8], pose: Pose, crossings: Points, sensitivity: NDArray[np.float64]) -> Pose:
    pace, step = 1.0, np.zeros(8)
    for _ in range(MAX_STEPS):
        levels = sample(grey, pose, crossings)
        levels[:, np.isnan(levels[0] + levels[-1])] = 0
        # An edge that lies late leaves the mean nearer the first square's level, however blurred it is.
        rise = levels[-1] - levels[0]
        lateness = (levels[0] + levels[-1]) / 2 - _MEAN @ levels
        # An edge far from its place is more likely a thumb's than the code's.
        trust = rise / np.sqrt(rise**2 + (lateness / STRAY) ** 2 + 1)
        slopes = sensitivity * (trust * rise)[:, np.newaxis]
        normal = slopes.T @ slopes
        pull = slopes.T @ (trust * lateness)
        if pull @ step < 0:  # it overshot, as it does on edges sharper than the samples' spacing
            pace /= 2
        step = pace * np.linalg.solve(normal + (DAMPING * normal.trace() + 1) * np.eye(8), pull)
        pose = pose @ _TO_UNITS @ (np.eye(3) + np.append(step, 0).reshape(3, 3)) @ _FROM_UNITS
        if np.abs(sensitivity @ step).max() * CELL < SETTLED:
            break
    return pose
