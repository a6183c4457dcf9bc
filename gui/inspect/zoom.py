"""Pictures that zoom and pan together."""

import pyqtgraph
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent
from PyQt6.QtWidgets import QSizePolicy

from core.images.pixels import Pixels
from gui.widgets.painted import ARROWS

ZOOMS = {"+": 0.5, "=": 0.5, "-": 2.0}


class ZoomView(pyqtgraph.GraphicsView):
    pointed = pyqtSignal(int, int)  # column and row; (-1, -1) off the picture

    def __init__(self) -> None:
        super().__init__(background=None)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setAcceptDrops(False)  # drops belong to the page
        self.setToolTip("Scroll to zoom, drag to pan, double-click to see it all. Keys: +, -, arrows, 0")
        self.box = pyqtgraph.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0)
        self.image = pyqtgraph.ImageItem(axisOrder="row-major")
        self.box.addItem(self.image)
        self.setCentralItem(self.box)
        self.scene().sigMouseMoved.connect(self._point)
        self._side = 0

    def show_pixels(self, pixels: Pixels) -> None:
        self.image.setImage(pixels, autoLevels=False, levels=None)
        if len(pixels) != self._side:
            self._side = len(pixels)
            self.show_all()

    def show_all(self) -> None:
        self.box.setRange(QRectF(0, 0, self._side, self._side), padding=0)

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.show_all()
        self.box.sigRangeChangedManually.emit([True, True])

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """The pixel that is read out is the one in the middle."""
        if event is None:
            return
        if step := ARROWS.get(Qt.Key(event.key())):
            self.box.translateBy(QPointF(*step) * max(1, self.box.targetRect().height() / 10))
        elif event.text() in ZOOMS:
            self.box.scaleBy([ZOOMS[event.text()]] * 2)
        elif event.text() == "0":
            self.show_all()
        else:
            event.ignore()
            return
        self.box.sigRangeChangedManually.emit([True, True])
        self._point(self.box.mapViewToScene(self.box.targetRect().center()))

    def leaveEvent(self, event: QEvent | None) -> None:
        self.pointed.emit(-1, -1)

    def _point(self, position: QPointF) -> None:
        point = self.box.mapSceneToView(position)
        inside = 0 <= point.x() < self._side and 0 <= point.y() < self._side
        self.pointed.emit(*((int(point.x()), int(point.y())) if inside else (-1, -1)))


def link(views: list[ZoomView]) -> None:
    """pyqtgraph's own linking lines views up by their place on the screen, which shifts neighbours."""

    def lead(leader: ZoomView) -> None:
        for view in views:
            if view is not leader:
                view.box.setRange(leader.box.targetRect(), padding=0)

    for view in views:
        view.box.sigRangeChangedManually.connect(lambda _, leader=view: lead(leader))
