"""From a scene to a webcam's frame: light, lens, sensor, sharpening and JPEG."""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from capture.rehearsal.conditions import FRAME_HEIGHT, FRAME_WIDTH, Conditions
from core.images.pixels import Pixels

FRAME_SIZE = (FRAME_WIDTH, FRAME_HEIGHT)
LIGHT_GRID = (32, 18)
VIGNETTE = 0.08  # light lost in the corners
SENSOR_SOFTNESS = 0.6  # Gaussian sigma in pixels, for the colour mosaic and noise reduction
SHARPENING = 0.5
NOISE_STEPS = 16  # stored values for each standard deviation


@dataclass(frozen=True)
class Look:
    """One room's light and one camera's habits."""

    white: tuple[float, float, float] = (186, 191, 198)  # what bare paper reads
    black: tuple[float, float, float] = (38, 41, 41)  # what solid ink reads
    contrast: float = 0.15  # strength of the S-shaped tone curve
    slope: tuple[float, float] = (0.05, -0.03)  # change of light from the centre to the right and bottom
    lamp: tuple[float, float] = (0.25, -0.15)  # where its reflection falls, in the same coordinates
    noise: float = 2.0
    jpeg_quality: int = 85

    @classmethod
    def at_random(cls, random: np.random.Generator) -> "Look":
        brightness, blueness, greenness = random.uniform((160, -0.07, -0.02), (215, 0.11, 0.02))
        white = brightness * np.array([1 - blueness, 1 + greenness, 1 + blueness])
        black = brightness * random.uniform(0.14, 0.31) * random.uniform(0.92, 1.08, 3)
        return cls(
            white=tuple(white),
            black=tuple(black),
            contrast=random.uniform(0, 0.3),
            slope=tuple(random.uniform(-1, 1, 2) * (0.14, 0.08)),
            lamp=tuple(random.uniform(-0.35, 0.35, 2)),
            noise=random.uniform(1.6, 2.8),
            jpeg_quality=int(random.integers(70, 96)),
        )


def film(scene: Pixels, look: Look, conditions: Conditions, random: np.random.Generator) -> Pixels:
    image = _defocus(scene, conditions.blur)
    image = cv2.LUT(image, _tone_curve(look, conditions.light))
    image = cv2.multiply(image, _shading(look.slope), scale=1 / 128)
    if conditions.light > 1:
        image = cv2.add(image, _glare(look.lamp, conditions.light))
    strength = look.noise / min(conditions.light, 1) ** 0.6 / NOISE_STEPS  # dim light needs more gain
    start = random.integers(image.size)
    noise = _noise()[start : start + image.size].reshape(image.shape)
    image = cv2.addWeighted(image, 1, noise, strength, -128 * strength)
    image = cv2.addWeighted(image, 1 + SHARPENING, cv2.GaussianBlur(image, (3, 3), 0), -SHARPENING, 0)
    quality = (cv2.IMWRITE_JPEG_QUALITY, look.jpeg_quality)
    _, jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), quality)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), np.uint8)


def _defocus(scene: Pixels, radius: float) -> MatLike:
    kernel = _lens(radius)
    if radius > 1:
        return cv2.filter2D(scene, -1, kernel)
    # A disc this small is all but separable, which is three times as quick.
    return cv2.sepFilter2D(scene, -1, kernel.sum(axis=0), kernel.sum(axis=1))


@lru_cache(maxsize=4)
def _lens(radius: float) -> NDArray[np.float32]:
    """A defocused lens spreads a point over a disc."""
    fine, reach = 9, int(np.ceil(radius + SENSOR_SOFTNESS))
    side = 2 * reach + 1
    y, x = (np.mgrid[: side * fine, : side * fine] - side * fine // 2) / fine
    disc = cv2.GaussianBlur((np.hypot(x, y) <= radius).astype(np.float32), (0, 0), SENSOR_SOFTNESS * fine)
    kernel = np.asarray(disc[fine // 2 :: fine, fine // 2 :: fine], np.float32)
    return kernel / kernel.sum()


def _tone_curve(look: Look, light: float) -> Pixels:
    tones = np.linspace(0, 1, 256)[:, np.newaxis, np.newaxis]
    tones += look.contrast * (tones**2 * (3 - 2 * tones) - tones)
    exposure = light ** (0.6 if light < 1 else 0.3)  # automatic exposure makes up for part of the change
    levels = exposure * (look.black + tones * np.subtract(look.white, look.black))
    return np.rint(levels).clip(0, 255).astype(np.uint8)


@lru_cache(maxsize=1)
def _shading(slope: tuple[float, float]) -> MatLike:
    x, y = _grid()
    return _spread(128 * (1 + slope[0] * x + slope[1] * y - VIGNETTE * (x**2 + y**2) / 2))


@lru_cache(maxsize=1)
def _glare(lamp: tuple[float, float], light: float) -> MatLike:
    x, y = _grid()
    return _spread(255 * (light - 1) * np.exp(-(((x - lamp[0]) / 0.2) ** 2) - ((y - lamp[1]) / 0.35) ** 2))


def _grid() -> tuple[NDArray[np.float64], ...]:
    return np.meshgrid(*(np.linspace(-1, 1, count) for count in LIGHT_GRID))


def _spread(coarse: NDArray[np.float64]) -> MatLike:
    return cv2.cvtColor(cv2.resize(np.rint(coarse).astype(np.uint8), FRAME_SIZE), cv2.COLOR_GRAY2RGB)


@cache
def _noise() -> NDArray[np.uint8]:
    """Two frames' worth, read from a new offset for each frame: drawing it afresh would halve the rate."""
    values = np.random.default_rng(0).standard_normal(2 * 3 * FRAME_WIDTH * FRAME_HEIGHT, np.float32)
    return np.rint(128 + NOISE_STEPS * values).clip(0, 255).astype(np.uint8)
