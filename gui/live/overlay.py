"""What is drawn over the video: the framing guide, each marked picture's verdict, and advice."""

from PyQt6.QtCore import QPointF, QRect, QRectF, Qt
from PyQt6.QtGui import QColor, QPainter, QPen, QPolygonF, QRegion

from capture.reading import Sighting
from core.images.pixels import central_square
from gui.theme import ACCENT, VERDICT_COLOURS, VERDICT_WORDS
from gui.widgets.painted import draw_text, fill_rounded


def draw_guide(painter: QPainter, video: QRect) -> None:
    top, left, side = central_square(video.height(), video.width())
    square = QRect(video.left() + left, video.top() + top, side, side)
    painter.save()
    painter.setClipRegion(QRegion(video).subtracted(QRegion(square)))
    painter.fillRect(video, QColor(0, 0, 0, 120))
    painter.restore()
    painter.setPen(QPen(QColor("white"), 2))
    painter.drawRect(square.adjusted(1, 1, -1, -1))


def draw_sighting(painter: QPainter, video: QRect, scale: float, sighting: Sighting) -> None:
    assert sighting.found
    verdict = sighting.aim.judge(sighting.label) if sighting.aim else None
    colour = QColor(VERDICT_COLOURS[verdict] if verdict else ACCENT)
    origin = QPointF(video.topLeft())
    outline = QPolygonF([origin + QPointF(x, y) * scale for x, y in sighting.found.corners.tolist()])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(colour, 4))
    painter.drawPolygon(outline)

    around = outline.boundingRect()
    size = round(min(56, max(13, around.width() / 9)))
    tag = QRectF(around.left(), min(around.bottom(), video.bottom()) - 2.1 * size, around.width(), 2.1 * size)
    fill_rounded(painter, tag, colour, 6)
    painter.setPen(QColor("white"))
    centred = Qt.AlignmentFlag.AlignCenter
    draw_text(
        painter, tag.adjusted(4, 0, -4, -0.75 * size), sighting.label.name, size, bold=True, align=centred
    )
    facts = [
        VERDICT_WORDS[verdict] if verdict else sighting.found.role,
        f"{sighting.guesses[0].confidence:.0%}",
    ]
    facts += ["refined"] * bool(sighting.is_refined)
    draw_text(
        painter, tag.adjusted(4, 1.2 * size, -4, 0), " · ".join(facts), max(9, size // 2), align=centred
    )


def draw_remark(painter: QPainter, video: QRect, text: str, *, at_top: bool) -> None:
    size = round((15 if at_top else 20) * max(1, video.width() / 760))
    width = min(video.width() - 16, 0.66 * size * len(text) + 24)
    box = QRectF(video.left() + 8, video.top() + 8, width, 1.8 * size)
    if not at_top:
        box.moveCenter(QPointF(video.center().x(), video.bottom() - 1.4 * size))
    fill_rounded(painter, box, QColor("#ffd43b"), 6)
    painter.setPen(QColor("#1c2024"))
    draw_text(painter, box, text, size, bold=True, align=Qt.AlignmentFlag.AlignCenter)
