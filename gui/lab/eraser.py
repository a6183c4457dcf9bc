"""Rubbing out and filtering a perturbation, with the verdict following along."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PyQt6.QtCore import QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QShowEvent
from PyQt6.QtWidgets import QWidget
from superqt import QRangeSlider

from core.attacks import Example, magnify
from core.classifiers.verdicts import Guess, top_guesses
from core.frequencies import band_pass, with_part
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, button, card, column, frame, label, row
from gui.widgets.painted import ARROWS, GuessBars, PictureView, VerdictBanner, fitted
from gui.widgets.sliders import NamedSlider, strength_slider

ARROW_STEP = 0.04


class Canvas(PictureView):
    """Positions and the brush's radius are shares of the picture's side."""

    stroked = pyqtSignal(QPointF, QPointF, bool)  # from, to, and whether it erases

    def __init__(self) -> None:
        super().__init__()
        self.radius = 0.1
        self._at = QPointF(0.5, 0.5)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Perturbation. Arrow keys move the brush, and erase while Shift is held.")

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._at = self._share(event)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            buttons = event.buttons()
            self._move(self._share(event), bool(buttons), erases=buttons == Qt.MouseButton.LeftButton)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and (step := ARROWS.get(Qt.Key(event.key()))):
            pressed = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._move(self._at + QPointF(*step) * ARROW_STEP, pressed, erases=True)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if self.underMouse() or self.hasFocus():
            box = fitted(self.shape, self.rect())
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                for colour, width in ((Qt.GlobalColor.black, 4), (Qt.GlobalColor.white, 2)):
                    painter.setPen(QPen(colour, width))
                    reach = self.radius * box.width()
                    painter.drawEllipse(box.topLeft() + self._at * box.width(), reach, reach)

    def _share(self, event: QMouseEvent) -> QPointF:
        box = fitted(self.shape, self.rect())
        return (event.position() - box.topLeft()) / box.width()

    def _move(self, to: QPointF, pressed: bool, *, erases: bool) -> None:
        if pressed:
            self.stroked.emit(self._at, to, erases)
        self._at = to
        self.update()


class Eraser(QWidget):
    def __init__(self, session: Session, go_back: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self.edited: Example | None = None
        self._kept = np.ones((1, 1), np.uint8)
        self.canvas, self.picture = Canvas(), PictureView("Open an attack, and add a picture on Inspect")
        self.banner, self.bars = VerdictBanner(), GuessBars(15)
        self.brush = NamedSlider("Brush", 2, 40, 10, lambda percent: f"{2 * percent}% wide", "")
        self.band = QRangeSlider(Qt.Orientation.Horizontal)
        self.band.setAccessibleName("Frequencies kept")
        self.band.setToolTip(
            "In cycles across the picture: broad shapes to the left, fine grain to the right"
        )
        self._band_words, self.left = label(role="muted"), label(role="muted")
        self.reset_button = button("Start again", self._reset)
        self.classifying = Task(self)
        self._lay_out(go_back)

        self.classifying.succeeded.connect(self._show_guesses)
        self.classifying.failed.connect(session.trouble)
        self.canvas.stroked.connect(self._stroke)
        self.brush.slider.valueChanged.connect(self._resize_brush)
        for changed in (self.band.valueChanged, session.example_changed):
            changed.connect(self._refresh)
        for changed in (session.classifier_changed, session.run_changed):
            changed.connect(self._reset)
        self._reset()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _reset(self) -> None:
        run = self._session.run
        side = run.manifest.classifier.side if run else 2
        self._kept = np.ones((side, side), np.uint8)
        self.classifying.abandon()
        self.band.setRange(0, side // 2)
        self.band.setValue((0, side // 2))
        self._refresh()

    def _resize_brush(self, percent: int) -> None:
        self.canvas.radius = percent / 100

    def _stroke(self, start: QPointF, end: QPointF, erases: bool) -> None:
        side = len(self._kept)
        ends = [(int(point.x() * side), int(point.y() * side)) for point in (start, end)]
        cv2.line(
            self._kept, ends[0], ends[1], (int(not erases),), max(1, round(2 * self.canvas.radius * side))
        )
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        example, judge = self._session.example, self._session.judge
        if example is None or len(example.clean) != len(self._kept):
            self.edited = None
        else:
            low, high = tuple[int, ...](self.band.value())
            self.edited = with_part(example, band_pass(example.change, low, high) * self._kept[..., None])
            before, after = (
                np.linalg.norm(each.change.astype(np.float32)) for each in (example, self.edited)
            )
            self._band_words.setText(f"{low} to {high} cycles")
            self.left.setText(
                f"{self._kept.mean():.0%} of the area · {after / (before or 1):.0%} of the l2 norm"
            )
        edited = self.edited
        self.canvas.show_pixels(magnify(edited.change) if edited else None)
        self.picture.show_pixels(edited.adversarial if edited else None)
        if edited and judge:
            self.classifying.call(
                lambda: top_guesses(judge.predict(edited.adversarial[None])[0], judge.description),
                keep_previous=True,
            )
        else:
            self.banner.show_waiting("No verdict")
            self.bars.show_guesses(())

    def _show_guesses(self, guesses: Sequence[Guess]) -> None:
        self.banner.show_guess(guesses[0], self._session.aim)
        self.bars.show_guesses(guesses, self._session.aim)

    def _lay_out(self, go_back: Callable[[], None]) -> None:
        band = column(row(label("Frequencies", "heading"), STRETCH, self._band_words), self.band, spacing=2)
        controls = card(self.brush, band, strength_slider(self._session), self.reset_button, spacing=14)
        side = frame(column(self.banner, card(self.bars), controls, STRETCH, spacing=10))
        side.setFixedWidth(290)
        views = (
            card(label("Drag to erase, right-drag to restore", "heading"), (self.canvas, 1), self.left),
            card(label("What the classifier sees", "heading"), (self.picture, 1), label()),
        )
        top = row(
            button("Lab", go_back, icon="mdi6.arrow-left"),
            label("Erase and filter", "title"),
            STRETCH,
            spacing=12,
        )
        self.setLayout(
            column(top, (row(*((view, 1) for view in views), side, spacing=12), 1), spacing=10, margin=12)
        )
