"""Printing a page and filming it: as independent takes, or as a live stream."""

import itertools
import math
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np
from cv2.typing import MatLike

from capture.rehearsal.conditions import FOCAL_PIXELS, Conditions
from capture.rehearsal.hand import Grip
from capture.rehearsal.press import CELLS_PER_MM, print_page
from capture.rehearsal.room import room
from capture.rehearsal.webcam import FRAME_SIZE, Look, film
from capture.sources import Frame
from core.images.pixels import Pixels
from core.sheets.layout import Page

FRAMES_PER_SECOND = 30
OVERSAMPLING = 1.5  # print cells to a frame pixel: fewer would blur the page, more would alias it


class Print:
    """A page on paper."""

    def __init__(self, page: Page) -> None:
        self.page, self._cells = page, print_page(page)
        self._shrunk: dict[int, MatLike] = {}

    def held(self, grip: Grip, conditions: Conditions) -> Pixels:
        """The room with this print in front of it."""
        cells = self._seen_from(conditions.distance)
        (rows, columns), (width, height) = cells.shape[:2], self.page.paper.landscape_mm
        to_mm = np.diag([width / columns, height / rows, 1])
        to_mm[:2, 2] = (width / columns - width) / 2, (height / rows - height) / 2
        scene = room().copy()
        projection = grip.projection(conditions) @ to_mm
        cv2.warpPerspective(cells, projection, FRAME_SIZE, scene, borderMode=cv2.BORDER_TRANSPARENT)
        return scene

    def _seen_from(self, distance: float) -> MatLike:
        excess = CELLS_PER_MM * 10 * distance / FOCAL_PIXELS / OVERSAMPLING
        half_octaves = max(0, round(2 * math.log2(excess)))
        if half_octaves not in self._shrunk:
            scale = 2 ** (-half_octaves / 2)
            size = round(self._cells.shape[1] * scale), round(self._cells.shape[0] * scale)
            self._shrunk[half_octaves] = cv2.resize(self._cells, size, interpolation=cv2.INTER_AREA)
        return self._shrunk[half_octaves]


def photographs(page: Page, conditions: Conditions, seed: int, count: int) -> Iterator[Pixels]:
    """Each take has its own grip, light and camera, which depend only on the seed and its number."""
    printed = Print(page)
    for take in range(count):
        random = np.random.default_rng((seed, take))
        scene = printed.held(Grip.at_random(random), conditions)
        yield film(scene, Look.at_random(random), conditions, random)


@dataclass(eq=False)
class RehearsalCamera:
    """A frame source. Any thread may assign `page` and `conditions` while it runs."""

    page: Page | None = None
    conditions: Conditions = field(default_factory=Conditions)

    @property
    def name(self) -> str:
        return "Rehearsal camera (simulated)"

    def frames(self) -> Generator[Frame, None, None]:
        random, start = np.random.default_rng(0), time.monotonic()
        printed: Print | None = None
        for number in itertools.count():
            page, conditions, now = self.page, self.conditions, time.monotonic()
            if page is None:
                scene = room()
            else:
                if printed is None or printed.page is not page:
                    printed = Print(page)
                scene = printed.held(Grip.at_time(now - start), conditions)
            yield Frame(film(scene, Look(), conditions, random), number, now - start)
            time.sleep(max(0, now + 1 / FRAMES_PER_SECOND - time.monotonic()))
