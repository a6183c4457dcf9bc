"""From a frame to the marked pictures in it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from capture.finder.alignment import align
from capture.finder.coaching import Advice, coach_frame, coach_picture
from capture.finder.decoding import CodeReader, cell_whiteness
from capture.finder.markers import Marker, MarkerDetector, group, rough_pose
from capture.finder.patches import read_patches
from capture.finder.plane import PICTURE_CORNERS, UNIT_SQUARE, Points, project, side_lengths
from core.images.pixels import Pixels
from core.sheets.code import NewerSheet, Role, SheetCode, unpack

MOSTLY_IN_VIEW, WHOLLY_IN_VIEW = 0.7, 0.95  # shares of a picture's area
MAX_STRIDE = 1.25  # frame pixels between a crop's samples; more would alias
ROW_PITCH = 1.3  # roughly, in picture sides


@dataclass(frozen=True)
class FoundPicture:
    corners: Points  # in the frame, clockwise from the picture's own top left
    crop: Pixels  # upright and square
    role: Role
    code: SheetCode | None  # None if it could not be read


@dataclass(frozen=True)
class Findings:
    pictures: tuple[FoundPicture, ...]  # in the page's reading order, however it is turned
    advice: tuple[str, ...]


class SheetFinder:
    """For one thread at a time. Frames need not follow one another."""

    def __init__(self, side: int, *, correct_colour: bool = False) -> None:
        self.side, self.correct_colour = side, correct_colour
        self._detector, self._codes = MarkerDetector(), CodeReader()

    def find(self, pixels: Pixels) -> Findings:
        pixels = np.ascontiguousarray(pixels)
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        markers = self._detector.detect(grey)
        advice: set[Advice] = set()
        pictures: list[FoundPicture] = []
        for members in group(markers):
            if picture := self._picture(pixels, grey, members, advice):
                pictures.append(picture)
        if not pictures:
            advice.update(coach_frame(grey))
        return Findings(_in_reading_order(pictures), tuple(each for each in Advice if each in advice))

    def _picture(
        self, pixels: Pixels, grey: NDArray[np.uint8], markers: list[Marker], advice: set[Advice]
    ) -> FoundPicture | None:
        if (pose := rough_pose(markers)) is None:
            return None
        pose, marking = align(grey, pose, [marker.corner for marker in markers]), markers[0].marking
        corners = np.roll(project(pose, PICTURE_CORNERS), -int(marking.sideways), axis=0)
        if not cv2.isContourConvex(corners) or not (patches := read_patches(pixels, pose)):
            return None
        role, code = marking.role, None
        if message := self._codes.read(cell_whiteness(grey, pose)):
            try:
                code, role = unpack(message)
            except NewerSheet:
                advice.add(Advice.NEWER)
        elif patches.seen < 3:  # markers alone could be anyone's
            return None
        in_view = _share_in_view(corners, grey.shape)
        if in_view < WHOLLY_IN_VIEW:
            advice.add(Advice.WHOLE)
        if in_view < MOSTLY_IN_VIEW:
            return None
        crop = _rectify(pixels, corners, self.side)
        advice.update(coach_picture(grey, pose, patches, crop))
        return FoundPicture(corners, patches.correct(crop) if self.correct_colour else crop, role, code)


def _share_in_view(corners: Points, shape: tuple[int, ...]) -> float:
    frame = UNIT_SQUARE * np.array(shape[::-1], np.float32)
    return cv2.intersectConvexConvex(corners, frame)[0] / cv2.contourArea(corners)


def _rectify(pixels: Pixels, corners: Points, side: int) -> Pixels:
    """Samples about once per frame pixel, then averages by area as `prepare` does."""
    fine = side * math.ceil(side_lengths(corners).max() / side / MAX_STRIDE)
    to_square = cv2.getPerspectiveTransform(corners, UNIT_SQUARE * fine - 0.5)
    square = cv2.warpPerspective(pixels, to_square, (fine, fine), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA), np.uint8)


def _in_reading_order(pictures: list[FoundPicture]) -> tuple[FoundPicture, ...]:
    if not pictures:
        return ()
    leftmost = min(pictures, key=lambda picture: picture.corners[:, 0].sum())
    to_page = np.asarray(cv2.getPerspectiveTransform(leftmost.corners, UNIT_SQUARE - 0.5), np.float64)

    def place(picture: FoundPicture) -> tuple[int, float]:
        x, y = project(to_page, picture.corners).mean(axis=0).tolist()
        return round(y / ROW_PITCH), x

    return tuple(sorted(pictures, key=place))
