"""A page as pixels, without Qt."""

import math
from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from core.images.pixels import Pixels, enlarge
from core.sheets.layout import Box, Caption, Page

CAPTION_GREY = 0x44
LINE_SPACING = 1.2


def rasterise(page: Page, dots_per_mm: float) -> Pixels:
    width, height = (round(mm * dots_per_mm) for mm in page.paper.landscape_mm)
    raster = np.full((height, width, 3), 255, np.uint8)
    for picture in page.pictures:
        if (area := _area(raster, picture.box, dots_per_mm)).size:
            blocks = enlarge(picture.pixels, math.ceil(area.shape[1] / picture.pixels.shape[1]))
            area[:] = cv2.resize(blocks, area.shape[1::-1], interpolation=cv2.INTER_AREA)
    for caption in page.captions:
        if (area := _area(raster, caption.box, dots_per_mm)).size:
            _write(area, caption, dots_per_mm)
    return raster


def _area(raster: Pixels, box: Box, dots_per_mm: float) -> Pixels:
    edges = (box.left, box.top, box.left + box.width, box.top + box.height)
    left, top, right, bottom = (round(mm * dots_per_mm) for mm in edges)
    return raster[top:bottom, left:right]


def _write(area: Pixels, caption: Caption, dots_per_mm: float) -> None:
    size = max(1.0, caption.letter_height * dots_per_mm)
    font, canvas = _font(size), Image.fromarray(area)
    pen = ImageDraw.Draw(canvas)
    text = caption.text.replace("→", "->").replace("η", "eta")  # Pillow's built-in font lacks these
    for row, line in enumerate(_wrap(text, font, canvas.width)):
        pen.text((0, row * size * LINE_SPACING), line, (CAPTION_GREY,) * 3, font)
    area[:] = np.asarray(canvas)


@lru_cache(maxsize=8)
def _font(size: float) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _wrap(text: str, font: ImageFont.FreeTypeFont | ImageFont.ImageFont, width: int) -> Iterator[str]:
    for paragraph in text.splitlines():
        line = ""
        for word in paragraph.split():
            if line and font.getlength(line + word) > width:
                yield line
                line = ""
            line += f"{word} "
        yield line
