"""Defences that change a picture before the classifier sees it. Needs no torch."""

import math
from collections.abc import Collection

import cv2
import numpy as np
from numpy.typing import NDArray

from core.classifiers.verdicts import Predict
from core.defences.catalogue import Transform
from core.images.pixels import Pixels

BITS, JPEG_QUALITY = 3, 75  # as in Guo et al. (2018)
SMALLEST_SHARE = 0.85  # of the side


def transformed(pictures: Pixels, transform: Transform, rng: np.random.Generator) -> Pixels:
    if transform is Transform.BIT_DEPTH:
        top = 2**BITS - 1
        return np.rint(np.rint(np.arange(256) * top / 255) * 255 / top).astype(np.uint8)[pictures]
    if transform is Transform.JPEG:
        return np.stack([_compressed(picture) for picture in pictures])
    down, across = shrinking(len(pictures), pictures.shape[1], rng)
    planes = down @ pictures.transpose(0, 3, 1, 2).astype(np.float32) @ across
    return np.ascontiguousarray(np.rint(planes).astype(np.uint8).transpose(0, 2, 3, 1))


def defended(predict: Predict, transforms: Collection[Transform]) -> Predict:
    if not transforms:
        return predict
    rng = np.random.default_rng(0)

    def predict_defended(pictures: Pixels) -> NDArray[np.float32]:
        for transform in Transform:
            pictures = transformed(pictures, transform, rng) if transform in transforms else pictures
        return predict(pictures)

    return predict_defended


def in_words(transforms: Collection[Transform]) -> str:
    """To follow a classifier's name."""
    return "".join(f" + {transform.words}" for transform in Transform if transform in transforms)


def shrinking(count: int, side: int, rng: np.random.Generator) -> tuple[NDArray[np.float32], ...]:
    """Random resizing and black padding (Xie et al., 2018), as matrices for the rows and for the columns."""
    sizes = rng.integers(math.ceil(SMALLEST_SHARE * side), side, (count, 1, 1, 1))
    pixels = np.arange(side)

    def along_one_axis() -> NDArray[np.float32]:
        inside = pixels[:, None] - rng.integers(0, side - sizes + 1)
        centres = ((inside + 0.5) * side / sizes - 0.5).clip(0, side - 1)
        return ((1 - abs(centres - pixels)).clip(0) * ((inside >= 0) & (inside < sizes))).astype(np.float32)

    return along_one_axis(), along_one_axis().swapaxes(2, 3)


def _compressed(picture: Pixels) -> Pixels:
    _, content = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_COLOR_RGB), np.uint8)
