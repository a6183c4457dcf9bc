"""What the person holding the sheet could do better."""

from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from capture.finder.patches import Patches
from capture.finder.plane import PICTURE_CORNERS, Pose, grid, project, sample, side_lengths
from core.images.pixels import Pixels, prepare
from core.sheets.bands import BLACK_PATCH_TOPS, PATCH_HEIGHT, PATCH_LEFTS, PATCH_WIDTH, PICTURE

DARK_LEVEL = 85
SMALL_PICTURE = 200  # pixels along a side
GLARING_SHARE = 0.01  # of the picture
WASHED_OUT = 0.55  # ink's level as a share of paper's
BLURRED_PIXELS, BLURRED_UNITS = 5.0, 1.2  # an edge must be wider than both: large photos have pixels to spare
COLOUR_SIDE = 56  # small enough to average the sensor's colour noise away

_STEP = 0.25
_ACROSS = np.arange(-4, 4 + _STEP, _STEP)
# Through the side of each black patch that faces a marker.
_PATCH_EDGES = np.concatenate(
    [
        grid(edge + _ACROSS, np.add(BLACK_PATCH_TOPS, PATCH_HEIGHT / 2))
        for edge in (PATCH_LEFTS[0], PATCH_LEFTS[1] + PATCH_WIDTH)
    ]
)


class Advice(StrEnum):
    """The most pressing first."""

    NEWER = "This sheet needs a newer Foolprint"
    DARK = "Too dark: add light"
    WHOLE = "Show the whole sheet"
    CLOSER = "Come closer"
    GLARE = "Glare: tilt the sheet"
    BLURRED = "Blurred: hold still"


def is_dark(grey: NDArray[np.uint8]) -> bool:
    return bool(np.mean(grey[::16, ::16] > DARK_LEVEL) < 0.01)


@dataclass(frozen=True)
class Quality:
    """How well one marked picture shows."""

    patches: Patches
    side: float  # in the frame's pixels
    edge_width: float  # likewise
    glaring: float  # share of the picture
    colour: float  # spread of its hues, in grey levels

    @classmethod
    def measure(cls, grey: NDArray[np.uint8], pose: Pose, patches: Patches, crop: Pixels) -> "Quality":
        side = float(side_lengths(project(pose, PICTURE_CORNERS)).mean())
        # No ink is brighter than paper, so what is must be a reflection. Clipped paper hides that.
        brightest_print = min(1.12 * patches.white.mean(), 253) if patches.white.min() < 247 else 255
        glaring = float(np.mean(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) > brightest_print))
        small = patches.correct(prepare(crop, COLOUR_SIDE))
        colour = float(np.linalg.norm(cv2.meanStdDev(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb))[1][1:]))
        return cls(patches, side, _edge_width(grey, pose) * side / PICTURE, glaring, colour)

    @property
    def paper(self) -> float:
        return float(self.patches.white.mean())

    @property
    def advice(self) -> set[Advice]:
        washed_out = self.patches.black.mean() > WASHED_OUT * self.paper
        faults = {
            Advice.DARK: self.paper < DARK_LEVEL,
            Advice.CLOSER: self.side < SMALL_PICTURE,
            Advice.GLARE: self.glaring > GLARING_SHARE or washed_out,
            Advice.BLURRED: self.edge_width > max(BLURRED_PIXELS, BLURRED_UNITS * self.side / PICTURE),
        }
        return {advice for advice, applies in faults.items() if applies}


def _edge_width(grey: NDArray[np.uint8], pose: Pose) -> float:
    """In units, for the clearest edge: its height over its steepest slope."""
    profiles = sample(grey, pose, _PATCH_EDGES)
    profile = profiles[np.nan_to_num(np.ptp(profiles, axis=1)).argmax()]
    steepest = np.abs(profile[2:] - profile[:-2]).max() / (2 * _STEP)
    return float(np.ptp(profile) / steepest) if steepest > 0 else 0.0
