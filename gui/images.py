"""Pixels as Qt images, and back."""

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColorSpace, QImage, QPainter

from core.errors import FoolprintError
from core.images.pixels import Pixels, prepare


def to_qimage(pixels: Pixels) -> QImage:
    height, width, _ = pixels.shape
    content = np.ascontiguousarray(pixels)
    borrowed = QImage(content.data, width, height, 3 * width, QImage.Format.Format_RGB888)  # type: ignore[call-overload]
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)  # a copy, in the format that paints fastest


def from_qimage(image: QImage, side: int) -> Pixels:
    """Prepared as a file would be: sRGB, and white where it was transparent."""
    if image.isNull():
        raise FoolprintError("That picture cannot be read.")
    if image.colorSpace().isValid():
        image = image.convertedToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    flat = QImage(image.size(), QImage.Format.Format_RGBX8888)
    flat.fill(Qt.GlobalColor.white)
    with QPainter(flat) as painter:
        painter.drawImage(flat.rect(), image)
    content = flat.constBits().asstring(flat.sizeInBytes())  # type: ignore[union-attr]
    return prepare(np.frombuffer(content, np.uint8).reshape(flat.height(), flat.width(), 4)[..., :3], side)
