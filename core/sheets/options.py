"""What a user chooses about a sheet, and the pages that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from core.attacks import Attack, Example
from core.errors import FoolprintError
from core.sheets.layout import Page, Paper, paper_layout, require_printable
from core.sheets.marked import marked_layout


class Layout(StrEnum):
    PAPER = "paper"
    MARKED = "marked"


@dataclass(frozen=True)
class SheetOptions:
    layout: Layout = Layout.PAPER
    paper: Paper = Paper.A4
    with_clean: bool = True
    per_page: int = 1

    def __post_init__(self) -> None:
        if self.layout is Layout.PAPER and self.per_page != 1:
            raise FoolprintError("Only the marked layout puts several pictures on a page.")

    def pages(self, examples: Sequence[tuple[str, Example]], attack: Attack) -> list[Page]:
        require_printable(len(examples))
        if self.layout is Layout.PAPER:
            return paper_layout(examples, attack, self.paper, with_clean=self.with_clean)
        return marked_layout(examples, attack, self.paper, with_clean=self.with_clean, per_page=self.per_page)
