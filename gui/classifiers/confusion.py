"""A confusion matrix: a row for each true class, a column for each answer."""

from collections.abc import Sequence

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from core.classifiers.accuracy import Accuracy
from core.classifiers.verdicts import Verdict
from gui.theme import GREY, VERDICT_COLOURS
from gui.widgets.basics import plain_tooltip
from gui.widgets.painted import RIGHT, draw_text

NAME_WIDTH, SMALLEST_NAMED, SMALLEST_NUMBERED = 84, 13, 21  # pixels


class ConfusionView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts: dict[tuple[int, int], int] = {}
        self._names: Sequence[str] = ()
        self.setMouseTracking(True)

    def show_confusion(self, names: Sequence[str], accuracy: Accuracy | None) -> None:
        self._names = names
        self.counts = {(true, said): count for true, said, count in accuracy.confusion} if accuracy else {}
        self.setAccessibleDescription(self.commonest_mistake)
        self.update()

    @property
    def commonest_mistake(self) -> str:
        mistakes = [pair for pair in self.counts if pair[0] != pair[1]]
        return (
            f"Commonest mistake: {self._spell(max(mistakes, key=self.counts.__getitem__))}."
            if mistakes
            else ""
        )

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self.counts:
            corner, cell = self._grid()
            place = (event.position() - corner) / cell
            inside = 0 <= min(place.x(), place.y()) <= max(place.x(), place.y()) < len(self._names)
            self.setToolTip(plain_tooltip(self._spell((int(place.y()), int(place.x())))) if inside else "")

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if not self.counts:
            return
        (corner, cell), size = self._grid(), len(self._names)
        totals = np.bincount([true for true, _ in self.counts], list(self.counts.values()), size)
        with QPainter(self) as painter:
            painter.translate(corner)
            painter.fillRect(QRectF(0, 0, size * cell, size * cell), self.palette().window())
            for (true, said), count in self.counts.items():
                colour = QColor(VERDICT_COLOURS[Verdict.SOURCE if true == said else Verdict.TARGET])
                colour.setAlphaF(share := float(count / totals[true]) ** 0.5)
                painter.fillRect(box := QRectF(said * cell, true * cell, cell, cell), colour)
                if cell >= SMALLEST_NUMBERED:
                    painter.setPen(QColor("white") if share > 0.7 else self.palette().text().color())
                    draw_text(
                        painter, box, str(count), min(14, int(cell / 2.4)), align=Qt.AlignmentFlag.AlignCenter
                    )
            painter.setPen(QColor(GREY))
            for row, name in enumerate(self._names if cell >= SMALLEST_NAMED else ()):
                draw_text(
                    painter, QRectF(-NAME_WIDTH, row * cell, NAME_WIDTH - 6, cell), name, 12, align=RIGHT
                )

    def _grid(self) -> tuple[QPointF, float]:
        """Its top left corner, and a cell's side."""
        size = len(self._names)
        margin = NAME_WIDTH if min(self.width() - NAME_WIDTH, self.height()) >= size * SMALLEST_NAMED else 0
        side = min(self.width() - margin, self.height())
        return QPointF((self.width() + margin - side) / 2, (self.height() - side) / 2), side / size

    def _spell(self, pair: tuple[int, int]) -> str:
        return f"{self._names[pair[0]]} taken for {self._names[pair[1]]} ({self.counts.get(pair, 0)})"
