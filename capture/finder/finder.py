"""From a frame to the marked pictures in it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from capture.finder.alignment import align
from capture.finder.coaching import Advice, Quality, is_dark
from capture.finder.decoding import CodeReader
from capture.finder.markers import Marker, MarkerDetector, group, rough_pose
from capture.finder.patches import read_patches
from capture.finder.plane import PICTURE_CORNERS, UNIT_SQUARE, WITH_BANDS, Points, Pose, project, side_lengths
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
    quality: Quality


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
        advice: set[Advice] = set()
        searched = grey
        if is_dark(grey):
            advice.add(Advice.DARK)
            searched = np.asarray(cv2.blur(grey, (3, 3)), np.uint8)  # or every speck of noise is traced
        pictures: list[FoundPicture] = []
        taken: list[Points] = []
        for markers in group(self._detector.detect(searched)):
            # What looks like a marker within a picture or its bands is part of it.
            if any(markers[0].lies_in(outline) for outline in taken):
                continue
            pose = _locate(pixels, grey, markers)
            if pose is not None and (found := self._picture(pixels, grey, pose, markers, advice)):
                pictures.append(found)
                taken.append(project(pose, WITH_BANDS))
        return Findings(_in_reading_order(pictures), tuple(each for each in Advice if each in advice))

    def _picture(
        self, pixels: Pixels, grey: NDArray[np.uint8], pose: Pose, markers: list[Marker], advice: set[Advice]
    ) -> FoundPicture | None:
        corners = np.roll(project(pose, PICTURE_CORNERS), -int(markers[0].marking.sideways), axis=0)
        patches = read_patches(pixels, pose)
        if not cv2.isContourConvex(corners) or not patches or patches.seen + len(markers) < 3:
            return None
        role, code = markers[0].marking.role, None
        if message := self._codes.read(grey, pose):
            try:
                code, role = unpack(message)
            except NewerSheet:
                advice.add(Advice.NEWER)
        elif len(markers) == 1 or patches.seen < 3:  # markers alone could be anyone's
            return None
        in_view = _share_in_view(corners, grey.shape)
        if in_view < WHOLLY_IN_VIEW:
            advice.add(Advice.WHOLE)
        if in_view < MOSTLY_IN_VIEW:
            return None
        crop = _rectify(pixels, corners, self.side)
        quality = Quality.measure(grey, pose, patches, crop)
        advice.update(quality.advice)
        shown = patches.correct(crop) if self.correct_colour else crop
        return FoundPicture(corners, shown, role, code, quality)


def _locate(pixels: Pixels, grey: NDArray[np.uint8], markers: list[Marker]) -> Pose | None:
    pose = rough_pose(markers)
    # A lone marker is usually a chance pattern, not worth aligning unless a patch lies beside it.
    if pose is None or (len(markers) == 1 and not read_patches(pixels, pose)):
        return None
    return align(grey, pose, [marker.corner for marker in markers])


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
