"""One run, live or saved: its perturbation, its curves and its results."""

from collections.abc import Callable, Sequence

import pyqtgraph
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QSizePolicy

from core.attacks import PAPER_MAGNIFICATION, magnify
from core.classifiers.verdicts import Verdict
from core.jobs import Progress
from core.luta.records import CurvePoint, TrainingProgress
from core.runs.store import Run
from core.runs.summary import outcome, rehearsed_in_words, run_figures
from gui.tasks import Task
from gui.theme import ACCENT, GREY, VERDICT_COLOURS
from gui.widgets.basics import STRETCH, button, column, frame, label, plain_tooltip, row
from gui.widgets.painted import PictureView
from gui.widgets.status import TaskProgress


class Curves(pyqtgraph.PlotWidget):
    def __init__(self) -> None:
        super().__init__(background=None, enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setYRange(-0.03, 1.15, padding=0)  # the legend sits above 100%
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(GREY)
            self.getAxis(side).setTextPen(GREY)
        self.getAxis("left").setTicks([[(percent / 100, f"{percent}%") for percent in range(0, 101, 25)]])
        self.getAxis("bottom").setStyle(maxTickLevel=0)
        self.showGrid(y=True, alpha=0.2)
        self.addLegend(offset=(8, 1), colCount=2, labelTextColor=GREY, labelTextSize="10pt")
        solid = pyqtgraph.mkPen(VERDICT_COLOURS[Verdict.TARGET], width=2.5)
        dashed = pyqtgraph.mkPen(ACCENT, width=2.5, style=Qt.PenStyle.DotLine)
        self.fooling = self.plot(name="Fooling", pen=solid, antialias=True)
        self.leakage = self.plot(name="Leakage", pen=dashed, antialias=True)
        self.show_curve(())

    def show_curve(self, curve: Sequence[CurvePoint]) -> None:
        for line, name in ((self.fooling, "fooling"), (self.leakage, "leakage")):
            points = [point for point in curve if getattr(point, name) is not None]
            line.setData([point.iteration for point in points], [getattr(point, name) for point in points])
        self.setXRange(0, max(10, curve[-1].iteration) if curve else 100, padding=0.03)


class Monitor(QFrame):
    def __init__(self, training: Task, resume: Callable[[], None], inspect: Callable[[], None]) -> None:
        super().__init__()
        self.title, self.status = label(role="title"), label(role="muted", wrap=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.perturbation = PictureView("The pattern appears here")
        self.curves = Curves()
        self.progress = TaskProgress(training, "Loading the classifier")
        self.resume_button = button("Resume", resume, icon="mdi6.play")
        self.inspect_button = button("Inspect", inspect, "primary")
        self.figures = [(label(role="figure"), label(role="small", wrap=True)) for _ in range(2)]
        self.notes = label(role="small", wrap=True)
        self._results = frame(
            row(*((column(*pair, STRETCH, spacing=0), 1) for pair in self.figures), spacing=16)
        )
        self._points_shown = 0
        training.progressed.connect(self._show_progress)

        pattern = column(
            (self.perturbation, 1), _caption(f"Perturbation, magnified {PAPER_MAGNIFICATION} times")
        )
        curves = column((self.curves, 1), _caption("On training batches, by iteration"))
        self.setProperty("role", "card")
        self.setLayout(
            column(
                row((column(self.title, self.status, spacing=2), 1), self.resume_button, self.inspect_button),
                (row((pattern, 4), (curves, 5), spacing=12), 1),
                self.progress,
                self._results,
                self.notes,
                spacing=10,
                margin=14,
            )
        )

    def show_blank(self, title: str, status: str) -> None:
        self.title.setText(title)
        self.status.setText(status)
        self.perturbation.show_pixels(None)
        self.curves.show_curve(())
        self._points_shown = -1
        for widget in (self.resume_button, self.inspect_button, self._results, self.notes):
            widget.hide()

    def show_run(self, run: Run) -> None:
        manifest = run.manifest
        facts = f"{manifest.classifier.title}, {manifest.settings.recipe} recipe, {manifest.settings.budget}."
        self.show_blank(manifest.title, f"{facts} {outcome(manifest)}")
        self.perturbation.show_pixels(magnify(run.tensors["perturbation"]))
        self.curves.show_curve(manifest.curve)
        for (number, detail), figure in zip(self.figures, run_figures(manifest), strict=True):
            number.setText(f"{figure.name} {figure.rate.value:.0%}" if figure.rate else figure.name)
            detail.setText(
                f"Held-out photos, on screen: {figure.detail}" if figure.rate else figure.detail.capitalize()
            )
        more = f" (and {len(manifest.notes) - 1} more: point here to read them)" if manifest.notes[1:] else ""
        self.notes.setText("\n".join((*rehearsed_in_words(manifest), *manifest.notes[:1])) + more)
        self.notes.setToolTip(plain_tooltip("\n".join(manifest.notes)))
        self.notes.setVisible(bool(self.notes.text()))
        self.resume_button.setVisible(manifest.results is None)
        self.inspect_button.show()
        self._results.show()

    def _show_progress(self, progress: Progress) -> None:
        if isinstance(progress, TrainingProgress) and len(progress.curve) != self._points_shown:
            self._points_shown = len(progress.curve)
            self.perturbation.show_pixels(progress.preview)
            self.curves.show_curve(progress.curve)


def _caption(text: str) -> QFrame:
    caption = label(text, "small")
    caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return caption
