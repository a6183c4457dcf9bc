"""A four-ink office printer. Mixing inks in gamma-encoded values stands in for light scattering in paper."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from core.images.pixels import Pixels
from core.sheets.layout import Page
from core.sheets.raster import rasterise

CELLS_PER_MM = 6
DOTS_PER_CELL = 4  # along each side: 610 dots an inch
TILE_CELLS = 16
# Screen lines across and down one tile: about 110 an inch, at 15, 75, 0 and 45 degrees.
SCREENS = ((11, 3), (3, 11), (13, 0), (8, 8))
DOT_GAIN = 0.06  # at half tone, after the driver's own compensation
# The share of red, green and blue (rows) that cyan, magenta and yellow (columns) absorb.
ABSORPTION = np.array([[0.92, 0.09, 0.00], [0.33, 0.88, 0.06], [0.09, 0.44, 0.90]])
DRIVER_CORRECTION = 0.85  # the share of the inks' impurity that the driver makes up for


def print_page(page: Page) -> Pixels:
    """The printed page, from 0 for solid black ink to 255 for bare paper."""
    *colours, black = (
        _halftone(plate, screen)
        for plate, screen in zip(_separate(rasterise(page, CELLS_PER_MM)), SCREENS, strict=True)
    )
    reflected = cv2.transform(cv2.merge(colours), np.column_stack([-ABSORPTION, np.full(3, 255)]))
    return np.asarray(cv2.multiply(reflected, cv2.merge([~black] * 3), scale=1 / 255), np.uint8)


def _separate(raster: Pixels) -> list[Pixels]:
    """Cyan, magenta, yellow and black. A colour that needs less than no ink, or more than all, is lost."""
    red, green, blue = cv2.split(raster)
    grey = np.linspace(1, 0, 256)
    black = cv2.LUT(cv2.max(cv2.max(red, green), blue), np.rint(255 * grey**1.5).astype(np.uint8))
    under_black = cv2.divide(raster, cv2.merge([cv2.bitwise_not(black)] * 3), scale=255)
    unmix = DRIVER_CORRECTION * np.linalg.inv(ABSORPTION) + (1 - DRIVER_CORRECTION) * np.eye(3) / 1.3
    colours = cv2.transform(cv2.bitwise_not(under_black), unmix)
    return [np.asarray(plate, np.uint8) for plate in (*cv2.split(colours), black)]


def _halftone(plate: Pixels, screen: tuple[int, int]) -> Pixels:
    rows, columns = (np.arange(length, dtype=np.uint16) % TILE_CELLS for length in plate.shape)
    lookup = (rows * TILE_CELLS * 256)[:, np.newaxis] + columns * 256
    lookup += plate
    return _inked_shares(screen).take(lookup)


@cache
def _inked_shares(screen: tuple[int, int]) -> NDArray[np.uint8]:
    """How much of each cell of a tile each tone inks. A table spares screening 36 million dots a plate."""
    side = TILE_CELLS * DOTS_PER_CELL
    y, x = np.mgrid[:side, :side] * (2 * np.pi / side)
    across, down = screen
    spots = np.cos(across * x + down * y) + np.cos(across * y - down * x)
    spots += np.random.default_rng(screen).normal(0, 0.12, spots.shape)  # toner lands raggedly
    thresholds = (spots.argsort(axis=None).argsort().reshape(side, side) + 0.5) / side**2
    tones = np.linspace(0, 1, 256)
    dots = thresholds < (tones + 4 * DOT_GAIN * tones * (1 - tones))[:, np.newaxis, np.newaxis]
    # Each cell gathers the dots around it, wrapping at the tile's edge.
    offsets = (np.arange(side) - DOTS_PER_CELL * np.arange(TILE_CELLS)[:, np.newaxis] + side / 2) % side
    gather = np.exp(-0.5 * ((offsets - side / 2) / (DOTS_PER_CELL / 2)) ** 2).astype(np.float32)
    gather /= gather.sum(axis=1, keepdims=True)
    shares = gather @ dots.astype(np.float32) @ gather.T
    return np.rint(255 * shares).astype(np.uint8).transpose(1, 2, 0).ravel()
