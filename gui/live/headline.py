"""The verdict across the whole screen."""

from PyQt6.QtCore import QRectF, Qt
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import QWIDGETSIZE_MAX

from gui.theme import VERDICT_WORDS
from gui.widgets.painted import RIGHT, VerdictBanner, draw_text


class Headline(VerdictBanner):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(60)
        self.setMaximumHeight(QWIDGETSIZE_MAX)
        self.setSizePolicy(self.sizePolicy().horizontalPolicy(), self.sizePolicy().horizontalPolicy())

    def draw_waiting(self, painter: QPainter, box: QRectF, text: str) -> None:
        draw_text(painter, box, text, round(0.4 * box.height()), align=Qt.AlignmentFlag.AlignCenter)

    def draw_guess(self, painter: QPainter, box: QRectF, name: str, confidence: str) -> None:
        unit = min(box.height(), box.width() / 8)
        inner, small = box.adjusted(unit / 4, 0, -unit / 4, 0), round(0.27 * unit)
        flank = QRectF(inner.left(), inner.top(), 1.7 * unit, inner.height())
        if self.verdict:
            icon = QRectF(0, 0, 0.45 * unit, 0.45 * unit)
            icon.moveCenter(flank.center())
            self.icons[self.verdict].paint(painter, icon.translated(0, -0.19 * unit).toRect())
            words = VERDICT_WORDS[self.verdict]
            size = min(small, round(1.5 * flank.width() / len(words)))
            below = flank.translated(0, 0.22 * unit)
            draw_text(painter, below, words, size, bold=True, align=Qt.AlignmentFlag.AlignCenter)
        draw_text(painter, inner, confidence, round(0.42 * unit), bold=True, align=RIGHT)
        middle = inner.adjusted(flank.width(), 0, -0.8 * flank.width(), 0)
        size = round(min(0.68 * unit, 1.5 * middle.width() / len(name)))
        draw_text(painter, middle, name, size, bold=True, align=Qt.AlignmentFlag.AlignCenter)
