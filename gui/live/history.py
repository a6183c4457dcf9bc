"""Confidence over the last seconds, drawn for the back row."""

import time
from collections import deque
from collections.abc import Sequence

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PyQt6.QtWidgets import QWidget

from core.classifiers.verdicts import Aim, Guess, Verdict
from gui.theme import ACCENT, GREY, VERDICT_COLOURS
from gui.widgets.painted import RIGHT, draw_text

SECONDS = 20
STEP_SECONDS = 0.1


class ConfidenceHistory(QWidget):
    """A line for the target and one for the true class; with no aim, one for the best guess."""

    def __init__(self) -> None:
        super().__init__()
        self.samples: deque[tuple[float, dict[Verdict | None, float]]] = deque()
        self._names: dict[Verdict | None, str] = {}

    def add(self, guesses: Sequence[Guess], aim: Aim | None) -> None:
        """With no guesses, the lines drop to zero."""
        now = time.monotonic()
        if self.samples and now - self.samples[-1][0] < STEP_SECONDS:
            return
        levels: dict[Verdict | None, float] = {}
        if guesses and aim:
            self._names = {Verdict.TARGET: aim.target.name} if aim.target else {}
            self._names[Verdict.SOURCE] = aim.source_name
            levels = {v: sum(g.confidence for g in guesses if aim.judge(g.label) is v) for v in self._names}
        elif guesses:
            self._names, levels = {None: "Best guess"}, {None: guesses[0].confidence}
        self.samples.append((now, levels))
        while now - self.samples[0][0] > SECONDS:
            self.samples.popleft()
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        size = max(12, min(self.width() // 15, self.height() // 14))
        plot = QRectF(self.rect()).adjusted(2.6 * size, 3.8 * size, -size / 2, -1.4 * size)
        with QPainter(self) as painter:
            self._draw_axes(painter, plot, round(0.75 * size))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, (verdict, name) in enumerate(self._names.items()):
                pen = QPen(QColor(VERDICT_COLOURS[verdict] if verdict else ACCENT), size / 5)
                if verdict is Verdict.SOURCE:
                    pen.setDashPattern([1, 2])
                painter.setPen(pen)
                painter.drawPolyline(self._line(verdict, plot))
                legend = QRectF(2.6 * size, 1.5 * size * place, plot.width(), 1.5 * size)
                painter.drawLine(
                    QPointF(size / 4, legend.center().y()), QPointF(2 * size, legend.center().y())
                )
                painter.setPen(self.palette().text().color())
                draw_text(painter, legend, name, size, bold=True)

    def _line(self, verdict: Verdict | None, plot: QRectF) -> QPolygonF:
        end = self.samples[-1][0]
        shares = (((end - moment) / SECONDS, levels.get(verdict, 0)) for moment, levels in self.samples)
        return QPolygonF(plot.bottomRight() - QPointF(x * plot.width(), y * plot.height()) for x, y in shares)

    def _draw_axes(self, painter: QPainter, plot: QRectF, size: int) -> None:
        for percent in (0, 50, 100):
            y = plot.bottom() - plot.height() * percent / 100
            painter.setPen(QPen(self.palette().mid().color(), 2))
            painter.drawLine(QPointF(plot.left(), y), QPointF(plot.right(), y))
            painter.setPen(QColor(GREY))
            draw_text(
                painter, QRectF(0, y - size, plot.left() - 6, 2 * size), f"{percent}%", size, align=RIGHT
            )
        below = QRectF(plot.left(), plot.bottom(), plot.width(), 1.9 * size)
        draw_text(painter, below, f"Confidence, last {SECONDS} s", size, align=Qt.AlignmentFlag.AlignCenter)
