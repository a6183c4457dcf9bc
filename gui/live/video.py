"""The camera's picture, with what the classifier made of it."""

import cv2
import numpy as np
from PyQt6.QtCore import QRect, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QWidget

from capture.pipeline import RateMeter
from capture.reading import Mode, Reading
from capture.sources import Frame
from gui.images import to_qimage
from gui.live.overlay import draw_guide, draw_remark, draw_sighting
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
        self._reading: Reading | None = None
        self.simulated = self.frozen = False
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

    def show_reading(self, reading: Reading | None) -> None:
        """Drawn with the next frame."""
        self._reading = reading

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
            self._draw_over(painter, box)

    def _draw_over(self, painter: QPainter, video: QRect) -> None:
        reading = self._reading
        if reading is None or reading.mode is Mode.SQUARE:
            draw_guide(painter, video)
        else:
            for sighting in reading.sightings:
                draw_sighting(painter, video, video.width() / reading.frame.pixels.shape[1], sighting)
        if reading and reading.advice:
            draw_remark(painter, video, reading.advice[0], at_top=False)
        if states := ["Simulated"] * self.simulated + ["Frozen"] * self.frozen:
            draw_remark(painter, video, " · ".join(states), at_top=True)
