"""The two bands that flank a marked picture: markers, patches and code cells.

Lengths are in units of 1/162 of the picture's side, from its top left corner, with the bands above and below.
Printed sheets depend on every number here.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from core.images.pixels import Pixels
from core.sheets.code import Role

PICTURE = 162
MODULE = 4  # one square of a marker
BAND = 6 * MODULE  # a band's height, and a marker's side
GAP = MODULE  # between a band and the picture
BAND_TOPS = (-GAP - BAND, PICTURE + GAP)
SPAN = PICTURE + 2 * (GAP + BAND)

CELL = 3
CODE_LEFT = 39
CODE_SHAPE = (2, 8, 28)  # bands, rows, columns
CELL_COUNT = int(np.prod(CODE_SHAPE))

PATCH_WIDTH, PATCH_HEIGHT = 9, 12
PATCH_LEFTS = (30, 123)
BLACK_PATCH_TOPS = (BAND_TOPS[0], BAND_TOPS[1] + PATCH_HEIGHT)
WHITE_PATCH_TOPS = (BAND_TOPS[0] + PATCH_HEIGHT, BAND_TOPS[1])

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
MARKER_IDS = range(34, 50)
# Left and top of each marker, clockwise.
MARKER_ORIGINS = (
    (0, BAND_TOPS[0]),
    (PICTURE - BAND, BAND_TOPS[0]),
    (PICTURE - BAND, BAND_TOPS[1]),
    (0, BAND_TOPS[1]),
)


@dataclass(frozen=True)
class Marking:
    """What any one of a picture's markers tells."""

    role: Role
    sideways: bool  # the bands are turned a quarter anticlockwise, to the picture's left and right

    def marker_id(self, corner: int) -> int:
        return MARKER_IDS[8 * self.sideways + 4 * (self.role is Role.ADVERSARIAL) + corner]


def draw_bands(marking: Marking, cells: NDArray[np.bool_]) -> list[Pixels]:
    """The top and bottom band, or the left and right, at one pixel to a unit."""
    canvas = np.full((SPAN, PICTURE), 255, np.uint8)

    def area(left: int, top: int, width: int, height: int) -> NDArray[np.uint8]:
        return canvas[top - BAND_TOPS[0] :, left:][:height, :width]

    for corner, (left, top) in enumerate(MARKER_ORIGINS):
        area(left, top, BAND, BAND)[:] = DICTIONARY.generateImageMarker(marking.marker_id(corner), BAND)
    for top, patch_top, rows in zip(BAND_TOPS, BLACK_PATCH_TOPS, cells.reshape(CODE_SHAPE), strict=True):
        area(CODE_LEFT, top, CODE_SHAPE[2] * CELL, BAND)[:] = 255 * rows.repeat(CELL, 0).repeat(CELL, 1)
        for left in PATCH_LEFTS:
            area(left, patch_top, PATCH_WIDTH, PATCH_HEIGHT)[:] = 0
    bands = (np.rot90(area(0, top, PICTURE, BAND), int(marking.sideways)) for top in BAND_TOPS)
    return [band[..., np.newaxis].repeat(3, axis=2) for band in bands]
