"""Detecting ArUco markers, and telling which of them flank the same picture."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from capture.finder.plane import UNIT_SQUARE, Points, Pose
from core.sheets.bands import BAND, DICTIONARY, MARKER_IDS, MARKER_ORIGINS, Marking
from core.sheets.code import Role

FINEST_SEARCH, COARSEST_SEARCH = 2600, 700  # pixels along the image's longer side
MISPLACEMENT = 0.2  # how far from its place a partner may lie, as a share of the distance to it

_MEANINGS = {
    marking.marker_id(corner): (marking, corner)
    for marking in itertools.starmap(Marking, itertools.product(Role, (False, True)))
    for corner in range(4)
}


@dataclass(frozen=True, eq=False)
class Marker:
    marking: Marking
    corner: int
    outline: Points

    def lies_in(self, outline: Points) -> bool:
        return cv2.pointPolygonTest(outline, self.outline.mean(axis=0).tolist(), False) > 0


class MarkerDetector:
    def __init__(self) -> None:
        settings = cv2.aruco.DetectorParameters()
        # One threshold instead of three, which is most of the time.
        settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = 15
        settings.minMarkerPerimeterRate = 0.035
        settings.polygonalApproxAccuracyRate = 0.05
        settings.minDistanceToBorder = 0
        settings.perspectiveRemovePixelPerCell = 5
        settings.perspectiveRemoveIgnoredMarginPerCell = 0.3
        settings.errorCorrectionRate = 1.0
        ours = cv2.aruco.Dictionary(DICTIONARY.bytesList[MARKER_IDS], DICTIONARY.markerSize, 1)
        self._detector = cv2.aruco.ArucoDetector(ours, settings)

    def detect(self, grey: NDArray[np.uint8]) -> list[Marker]:
        """Large photos are searched at several sizes: one threshold suits only some widths of edge."""
        markers: list[Marker] = []
        image, shrink = grey, 1
        while True:
            if max(image.shape) <= FINEST_SEARCH:
                found = self._search(image, shrink)
                markers += [new for new in found if not any(new.lies_in(old.outline) for old in markers)]
            if max(image.shape) < 2 * COARSEST_SEARCH or min(image.shape) < 2:
                return markers
            image, shrink = np.asarray(cv2.pyrDown(image), np.uint8), 2 * shrink

    def _search(self, image: NDArray[np.uint8], shrink: int) -> list[Marker]:
        outlines, ids, _ = self._detector.detectMarkers(image)
        return [
            Marker(*_MEANINGS[MARKER_IDS[int(index)]], np.asarray(outline, np.float32).reshape(4, 2) * shrink)
            for outline, index in zip(outlines, np.ravel(ids), strict=False)
        ]


def group(markers: list[Marker]) -> list[list[Marker]]:
    """Sets of up to four, the fullest first. Pictures share ids, so only geometry can tell them apart."""
    pairs = [
        (error, first, second)
        for first, second in itertools.combinations(markers, 2)
        if first.marking == second.marking
        and first.corner != second.corner
        and (error := _misplacement(first, second)) < MISPLACEMENT
    ]
    groups = {marker: [marker] for marker in markers}
    for _, first, second in sorted(pairs, key=lambda pair: pair[0]):
        joined = groups[first] + groups[second]
        if len({marker.corner for marker in joined}) == len(joined):
            groups.update(dict.fromkeys(joined, joined))
    distinct = [members for marker, members in groups.items() if members[0] is marker]
    return sorted(distinct, key=len, reverse=True)


def rough_pose(markers: list[Marker]) -> Pose | None:
    places = np.concatenate([BAND * UNIT_SQUARE + MARKER_ORIGINS[marker.corner] for marker in markers])
    pose, _ = cv2.findHomography(places, np.concatenate([marker.outline for marker in markers]))
    return None if pose is None else np.asarray(pose, np.float64)


def _misplacement(first: Marker, second: Marker) -> float:
    # The mean of the two markers' axes cancels most of the perspective between them.
    top_left, top_right, bottom_right, bottom_left = first.outline + second.outline
    right = (top_right + bottom_right - top_left - bottom_left) / (4 * BAND)
    down = (bottom_left + bottom_right - top_left - top_right) / (4 * BAND)
    across, along = np.subtract(MARKER_ORIGINS[second.corner], MARKER_ORIGINS[first.corner])
    expected = across * right + along * down
    seen = (second.outline - first.outline).sum(axis=0) / 4
    return float(np.hypot(*(seen - expected)) / np.hypot(*expected))
