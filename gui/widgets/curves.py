"""Live plots of training."""

from collections.abc import Sequence

import pyqtgraph
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.advfoolgen.records import LossPoint
from core.classifiers.verdicts import Verdict
from core.luta.records import CurvePoint
from gui.theme import ACCENT, GREY, VERDICT_COLOURS
from gui.widgets.basics import column, label, row

LOSSES = {"fooling": "Fooling", "distance": "Distance", "kl": "KL", "critic": "Critic"}


class _Plot(pyqtgraph.PlotWidget):
    def __init__(self) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMouseEnabled(False, False)
        self.hideButtons()


class Curves(_Plot):
    """One or two rates."""

    def __init__(self) -> None:
        super().__init__()
        self.setYRange(-0.03, 1.2, padding=0)  # the legend sits above 100%
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(GREY)
            self.getAxis(side).setTextPen(GREY)
        self.getAxis("left").setTicks([[(percent / 100, f"{percent}%") for percent in range(0, 101, 25)]])
        self.getAxis("bottom").setStyle(maxTickLevel=0)
        self.showGrid(y=True, alpha=0.2)
        self._legend = self.addLegend(offset=(8, 1), colCount=2, labelTextColor=GREY, labelTextSize="10pt")
        width = 2.5 * self.devicePixelRatioF()  # its pens count physical pixels
        solid = pyqtgraph.mkPen(VERDICT_COLOURS[Verdict.TARGET], width=width)
        dashed = pyqtgraph.mkPen(ACCENT, width=width, style=Qt.PenStyle.DotLine)
        self.lines = [self.plot(pen=pen, antialias=True) for pen in (solid, dashed)]
        self.name_lines("Fooling", "Leakage")
        self.show_curve(())

    def name_lines(self, *names: str) -> None:
        self._legend.clear()
        for line, name in zip(self.lines, names, strict=False):
            self._legend.addItem(line, name)

    def show_curve(self, curve: Sequence[CurvePoint]) -> None:
        self.show_lines(*([getattr(p, name) for p in curve] for name in ("iteration", "fooling", "leakage")))

    def show_lines(
        self, x: Sequence[float], first: Sequence[float | None], second: Sequence[float | None] = ()
    ) -> None:
        for line, rates in zip(self.lines, (first, second), strict=True):
            points = [(place, rate) for place, rate in zip(x, rates, strict=False) if rate is not None]
            line.setData([place for place, _ in points], [rate for _, rate in points])
        self.setXRange(0, x[-1] if x else 10, padding=0.03)


class LossCurves(QWidget):
    """A small plot for each of a generator's losses, under its latest value."""

    def __init__(self) -> None:
        super().__init__()
        self.lines, self._readings, panels = {}, {}, []
        for name in LOSSES:
            plot, self._readings[name] = _Plot(), label(role="small")
            self._readings[name].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            plot.hideAxis("left")
            plot.hideAxis("bottom")
            self.lines[name] = plot.plot(
                pen=pyqtgraph.mkPen(ACCENT, width=1.5 * self.devicePixelRatioF()), antialias=True
            )
            panels.append((column(self._readings[name], (plot, 1), spacing=0), 1))
        self.setLayout(row(*panels))
        self.setToolTip("The four losses")

    def show_losses(self, curve: Sequence[LossPoint]) -> None:
        for name, words in LOSSES.items():
            known = [(point.epoch, value) for point in curve if (value := getattr(point, name)) is not None]
            self.lines[name].setData([epoch for epoch, _ in known], [value for _, value in known])
            self._readings[name].setText(f"{words}\n{known[-1][1]:.2g}" if known else "")
