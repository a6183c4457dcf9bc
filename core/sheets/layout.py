"""Pages as plain geometry, in millimetres from the paper's top left corner."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from core.attacks import Attack, Example
from core.errors import FoolprintError
from core.images.pixels import Pixels, enlarge

MARGIN_MM = 7.0  # most printers cannot reach the outer 4 to 6.4 mm
MIN_DOTS_PER_INCH = 200
MM_PER_INCH = 25.4
MAX_PICTURES = 500


class Paper(StrEnum):
    A4 = "a4"
    LETTER = "letter"

    @property
    def landscape_mm(self) -> tuple[float, float]:
        return (297.0, 210.0) if self is Paper.A4 else (279.4, 215.9)


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class PlacedPicture:
    pixels: Pixels
    box: Box

    def raster(self) -> Pixels:
        dots = self.box.width / MM_PER_INCH * MIN_DOTS_PER_INCH
        return enlarge(self.pixels, math.ceil(dots / self.pixels.shape[1]))


@dataclass(frozen=True)
class Caption:
    text: str
    box: Box
    letter_height: float = 2.8


@dataclass(frozen=True)
class Page:
    paper: Paper
    pictures: tuple[PlacedPicture, ...]
    captions: tuple[Caption, ...]


def require_printable(pictures: int) -> None:
    if pictures > MAX_PICTURES:
        raise FoolprintError(
            f"At most {MAX_PICTURES} pictures are printed or refined at once, not {pictures:,}."
        )


def paper_layout(
    examples: Iterable[tuple[str, Example]], attack: Attack, paper: Paper, *, with_clean: bool = True
) -> list[Page]:
    """The LUTA paper's appendix A-7: each picture as large as fits, its clean control on its own page."""
    pages = []
    for name, example in examples:
        about = f"{example.aim}\n{attack.classifier.title}"
        pages.append(
            _full_page(example.adversarial, f"Adversarial\n{name}\n{about}\n{example.made_by}", paper)
        )
        if with_clean:
            pages.append(_full_page(example.clean, f"Clean control\n{name}", paper))
    return pages


def _full_page(pixels: Pixels, caption: str, paper: Paper) -> Page:
    width, height = paper.landscape_mm
    side = height - 2 * MARGIN_MM
    left = (width - side) / 2
    # The caption keeps to the side strip, outside the square that the camera classifies.
    strip = Box(MARGIN_MM, MARGIN_MM, left - MARGIN_MM - 5, side)
    return Page(paper, (PlacedPicture(pixels, Box(left, MARGIN_MM, side, side)),), (Caption(caption, strip),))
