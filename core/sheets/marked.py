"""Pages whose pictures a camera can find, straighten and identify."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from core.attacks import Attack, Example
from core.errors import FoolprintError
from core.images.pixels import Pixels
from core.sheets.bands import BAND, BAND_TOPS, PICTURE, SPAN, Marking, draw_bands
from core.sheets.code import Role, SheetCode, pack
from core.sheets.layout import MARGIN_MM, Box, Caption, Page, Paper, PlacedPicture
from core.sheets.parity import to_cells

PER_PAGE = (1, 2, 4)
GUTTER_MM = 7.0
# By pictures on a page: columns, rows, whether the bands go at the sides, and the captions' letter height.
GRIDS = {1: (1, 1, True, 2.6), 2: (2, 1, False, 2.4), 4: (2, 2, True, 2.0), 8: (4, 2, False, 1.8)}
# In letter heights. The clearance keeps text from touching a marker in a blurred frame.
HEADING_SCALE, LINE, CLEARANCE = 1.3, 1.3, 1.0
LETTER_WIDTH = 0.6
DETAIL_LINES = 2


@dataclass(frozen=True)
class _Entry:
    pixels: Pixels
    role: Role
    code: SheetCode
    heading: str
    details: tuple[str, ...]


def marked_layout(
    examples: Iterable[tuple[str, Example]],
    attack: Attack,
    paper: Paper,
    *,
    with_clean: bool = True,
    per_page: int = 1,
) -> list[Page]:
    """`per_page` counts examples. Each clean control stands to the left of its adversarial picture."""
    if per_page not in PER_PAGE:
        raise FoolprintError(f"A marked page takes 1, 2 or 4 examples, not {per_page}.")
    count = per_page * (2 if with_clean else 1)
    entries = list(_entries(examples, attack, with_clean))
    return [_page(entries[first : first + count], count, paper) for first in range(0, len(entries), count)]


def _entries(examples: Iterable[tuple[str, Example]], attack: Attack, with_clean: bool) -> Iterator[_Entry]:
    for name, example in examples:
        about = f"{example.aim} · {attack.classifier.title}"
        code = SheetCode.of(example, attack)
        if with_clean:
            yield _Entry(example.clean, Role.CLEAN, code, f"Clean control: {name}", (about,))
        heading = f"Adversarial{', refined' if example.refined else ''}: {name}"
        yield _Entry(example.adversarial, Role.ADVERSARIAL, code, heading, (about, example.made_by))


def _page(entries: list[_Entry], count: int, paper: Paper) -> Page:
    columns, rows, sideways, letter = GRIDS[count]
    page_width, page_height = paper.landscape_mm
    above, below = letter * (HEADING_SCALE * LINE + CLEARANCE), letter * (CLEARANCE + DETAIL_LINES * LINE)
    if rows > 1:
        below += letter * CLEARANCE
    across, down = (SPAN, PICTURE) if sideways else (PICTURE, SPAN)
    unit = min(
        ((page_width - 2 * MARGIN_MM + GUTTER_MM) / columns - GUTTER_MM) / across,
        ((page_height - 2 * MARGIN_MM) / rows - above - below) / down,
    )
    width, height = across * unit, down * unit
    first_left = (page_width + GUTTER_MM - columns * (width + GUTTER_MM)) / 2
    first_top = (page_height - rows * (above + height + below)) / 2 + above
    pictures: list[PlacedPicture] = []
    captions: list[Caption] = []
    for entry, (row, column) in zip(entries, itertools.product(range(rows), range(columns)), strict=False):
        left, top = first_left + column * (width + GUTTER_MM), first_top + row * (above + height + below)
        pictures += _place(entry, sideways, left, top, unit)
        captions.append(_line(entry.heading, left, top - above, width, letter * HEADING_SCALE))
        for number, detail in enumerate(entry.details):
            line_top = top + height + letter * (CLEARANCE + number * LINE)
            captions.append(_line(detail, left, line_top, width, letter))
    return Page(paper, tuple(pictures), tuple(captions))


def _place(entry: _Entry, sideways: bool, left: float, top: float, unit: float) -> Iterator[PlacedPicture]:
    def strip(start: int, length: int) -> Box:
        offset = (start - BAND_TOPS[0]) * unit
        if sideways:
            return Box(left + offset, top, length * unit, PICTURE * unit)
        return Box(left, top + offset, PICTURE * unit, length * unit)

    yield PlacedPicture(entry.pixels, strip(0, PICTURE))
    bands = draw_bands(Marking(entry.role, sideways), to_cells(pack(entry.code, entry.role)))
    for band, start in zip(bands, BAND_TOPS, strict=True):
        yield PlacedPicture(band, strip(start, BAND))


def _line(text: str, left: float, top: float, width: float, letter: float) -> Caption:
    """One line, shortened in the middle if need be: names and notes differ most at their ends."""
    text, room = " ".join(text.split()), int(width / (letter * LETTER_WIDTH))
    if len(text) > room:
        text = f"{text[: room // 2]}…{text[1 - room // 2 :]}"
    return Caption(text, Box(left, top, width, letter * LINE), letter)
