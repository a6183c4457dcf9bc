"""Widgets that draw themselves: a picture, confidence bars and a verdict."""

from collections.abc import Sequence

import qtawesome
from PyQt6.QtCore import QRect, QRectF, QSize, QSizeF, Qt
from PyQt6.QtGui import QColor, QFont, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from core.classifiers.verdicts import Aim, Guess, Verdict
from core.images.pixels import Pixels
from gui.images import to_qimage
from gui.theme import ACCENT, GREY, VERDICT_COLOURS, VERDICT_ICONS, VERDICT_WORDS

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
CRISP_FROM = 2  # enlarged further than this, a picture shows its pixels as blocks
UNSURE = 0.15  # below this, the best label is one of many


def fitted(size: QSize | QSizeF, area: QRect) -> QRectF:
    """The largest rectangle of this shape, in the middle of `area`."""
    box = QRectF()
    box.setSize(QSizeF(size).scaled(QSizeF(area.size()), Qt.AspectRatioMode.KeepAspectRatio))
    box.moveCenter(QRectF(area).center())
    return box


def draw_text(
    painter: QPainter,
    box: QRectF,
    text: str,
    size: int,
    *,
    bold: bool = False,
    align: Qt.AlignmentFlag = LEFT,
) -> None:
    font = QFont(painter.font())
    font.setPixelSize(size)
    font.setBold(bold)
    painter.setFont(font)
    painter.drawText(
        box, align, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
    )


def fill_rounded(painter: QPainter, box: QRectF, colour: QColor, radius: float) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(box, radius, radius)
    painter.restore()


class PictureView(QWidget):
    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.pixels: Pixels | None = None
        self._image = QImage()
        self._placeholder = placeholder

    def show_pixels(self, pixels: Pixels | None) -> None:
        self.pixels, self._image = pixels, QImage() if pixels is None else to_qimage(pixels)
        self.update()

    @property
    def shape(self) -> QSize:
        return QSize(1, 1) if self.pixels is None else self._image.size()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            box = fitted(self.shape, self.rect())
            if self.pixels is None:
                fill_rounded(painter, box, self.palette().window().color(), 8)
                painter.setPen(QColor(GREY))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self._placeholder)
            else:
                is_small = box.width() * self.devicePixelRatioF() > CRISP_FROM * self._image.width()
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not is_small)
                painter.drawImage(box, self._image)


class GuessBars(QWidget):
    """The top five classes, coloured by what they mean for the attack."""

    def __init__(self, text_size: int) -> None:
        super().__init__()
        self.guesses: Sequence[Guess] = ()
        self._aim: Aim | None = None
        self._text_size, self._pitch = text_size, round(text_size * 1.9)
        self.setFixedHeight(5 * self._pitch)

    def show_guesses(self, guesses: Sequence[Guess], aim: Aim | None = None) -> None:
        self.guesses, self._aim = guesses, aim
        self.setAccessibleDescription(", ".join(f"{g.label.name} {g.confidence:.0%}" for g in guesses))
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        size = self._text_size
        with QPainter(self) as painter:
            for place, guess in enumerate(self.guesses):
                track = QRectF(0, place * self._pitch, self.width(), self._pitch - 4)
                colour = QColor(VERDICT_COLOURS[self._aim.judge(guess.label)] if self._aim else ACCENT)
                colour.setAlpha(28)
                fill_rounded(painter, track, colour, 5)
                colour.setAlpha(125)
                fill_rounded(
                    painter, track.adjusted(0, 0, (guess.confidence - 1) * track.width(), 0), colour, 5
                )
                text = track.adjusted(8, 0, -8, 0)
                draw_text(
                    painter, text.adjusted(0, 0, -3.2 * size, 0), guess.label.name, size, bold=place == 0
                )
                draw_text(painter, text, f"{guess.confidence:.0%}", size, bold=place == 0, align=RIGHT)


class VerdictBanner(QWidget):
    """Told by a word and an icon as well as by colour."""

    def __init__(self) -> None:
        super().__init__()
        self.guess: Guess | None = None
        self.verdict: Verdict | None = None
        self.waiting = ""
        self.icons = {verdict: qtawesome.icon(name, color="white") for verdict, name in VERDICT_ICONS.items()}
        self.setFixedHeight(118)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_guess(self, guess: Guess, aim: Aim | None) -> None:
        # An attack with no target often works by leaving the classifier unsure.
        is_expected = aim is not None and aim.judge(guess.label) is not Verdict.OTHER
        if guess.confidence < UNSURE and not is_expected:
            self.show_waiting("Nothing that it knows")
            return
        self.guess, self.verdict = guess, aim.judge(guess.label) if aim else None
        self.setAccessibleName(guess.label.name)
        self.update()

    def show_waiting(self, text: str) -> None:
        self.guess, self.verdict, self.waiting = None, None, text
        self.setAccessibleName(text)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            box = QRectF(self.rect())
            if self.guess is None:
                fill_rounded(painter, box, self.palette().mid().color(), 10)
                self.draw_waiting(painter, box, self.waiting)
                return
            fill_rounded(painter, box, QColor(VERDICT_COLOURS[self.verdict] if self.verdict else ACCENT), 10)
            painter.setPen(QColor("white"))
            self.draw_guess(painter, box, self.guess.label.name, f"{self.guess.confidence:.0%}")

    def draw_waiting(self, painter: QPainter, box: QRectF, text: str) -> None:
        draw_text(painter, box, text, 20, align=Qt.AlignmentFlag.AlignCenter)

    def draw_guess(self, painter: QPainter, box: QRectF, name: str, confidence: str) -> None:
        headline = QRectF(16, 14, box.width() - 32, 30)
        draw_text(painter, headline, confidence, 22, bold=True, align=RIGHT)
        if self.verdict:
            self.icons[self.verdict].paint(painter, QRect(16, 15, 28, 28))
            draw_text(painter, headline.adjusted(36, 0, -60, 0), VERDICT_WORDS[self.verdict], 20, bold=True)
        else:
            draw_text(painter, headline, "It sees", 22, bold=True)
        size = max(22, min(42, int(1.55 * headline.width() / len(name))))
        draw_text(painter, QRectF(16, 48, headline.width(), 58), name, size, bold=True)
