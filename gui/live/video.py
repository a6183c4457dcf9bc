"""The camera's picture, with a guide around the square that is classified."""

import cv2
import numpy as np
from PyQt6.QtCore import QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QResizeEvent
from PyQt6.QtWidgets import QWidget

from capture.pipeline import RateMeter
from capture.sources import Frame
from core.images.pixels import central_square
from gui.images import to_qimage
from gui.widgets.painted import fitted


class VideoView(QWidget):
    _received = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.message = ""
        self.rate = RateMeter()
        self.frame_size = QSize()
        self._image: QImage | None = None
        self._painted: QImage | None = None
        self._room = QSize(640, 360)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._received.connect(self.update)

    def receive(self, frame: Frame) -> None:
        """Runs on the capture thread, which does the scaling so that the window only copies."""
        height, width, _ = frame.pixels.shape
        self.frame_size = QSize(width, height)
        size = self.frame_size.scaled(self._room, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
        self._image = to_qimage(np.asarray(cv2.resize(frame.pixels, (size.width(), size.height())), np.uint8))
        self._received.emit()

    def say(self, message: str) -> None:
        """Shown in place of the picture, until the next frame."""
        self.message, self._image = message, None
        self.update()

    @property
    def showing_video(self) -> bool:
        return self._image is not None

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._room = self.size() * self.devicePixelRatioF()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("#0e0f12"))
            if (image := self._image) is None:
                font = painter.font()
                font.setPixelSize(20)
                painter.setFont(font)
                painter.setPen(QColor("#d0d2d8"))
                flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(self.rect().adjusted(60, 0, -60, 0), flags, self.message)
                return
            if image is not self._painted:
                self._painted = image
                self.rate.tick()
            box = fitted(image.size(), self.rect()).toRect()
            painter.drawImage(box, image)
            top, left, side = central_square(box.height(), box.width())
            square = QRectF(box.left() + left, box.top() + top, side, side)
            for outside in (
                (box.adjusted(0, 0, -side - left, 0), box.adjusted(left + side, 0, 0, 0))
                if left
                else (
                    box.adjusted(0, 0, 0, -side - top),
                    box.adjusted(0, top + side, 0, 0),
                )
            ):
                painter.fillRect(outside, QColor(0, 0, 0, 120))
            painter.setPen(QPen(QColor("white"), 2))
            painter.drawRect(square.adjusted(1, 1, -1, -1))
