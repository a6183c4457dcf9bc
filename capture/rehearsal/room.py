"""What is behind the page: a wall, a window, a desk and shelves of books, out of focus."""

from functools import cache

import cv2
import numpy as np

from capture.rehearsal.conditions import FRAME_HEIGHT, FRAME_WIDTH
from core.images.pixels import Pixels


@cache
def room() -> Pixels:
    random = np.random.default_rng(0)
    view = np.full((FRAME_HEIGHT, FRAME_WIDTH, 3), (186, 178, 160), np.uint8)
    view[590:] = (128, 88, 52)
    view[50:400, 60:380] = (70, 62, 55)
    for top in (64, 232):
        for left in (74, 227):
            view[top : top + 154, left : left + 139] = (226, 238, 250)
    view[120:270, 540:720] = (25, 25, 28)
    view[132:258, 552:708] = (96, 140, 120)
    view[30:590, 860:1250] = (48, 34, 24)
    for shelf in (165, 300, 435, 570):
        view[shelf : shelf + 14, 860:1250] = (140, 100, 62)
        left = 872
        while (right := left + int(random.integers(12, 36))) < 1240:
            view[shelf - random.integers(70, 115) : shelf, left : right - 2] = random.integers(30, 200, 3)
            left = right
    return np.asarray(cv2.GaussianBlur(view, (0, 0), 3), np.uint8)
