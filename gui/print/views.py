"""A page on a screen: as a preview, or full screen in place of paper."""

from collections.abc import Sequence

from PyQt6.QtCore import QSizeF, Qt
from PyQt6.QtGui import QGuiApplication, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from core.sheets.layout import Page
from gui.printing import draw_page
from gui.widgets.painted import fitted


class PageView(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.page: Page | None = None

    def show_page(self, page: Page) -> None:
        self.page = page
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.page is None:
            return
        size = QSizeF(*self.page.paper.landscape_mm)
        sheet = fitted(size, self.rect().adjusted(1, 1, -2, -2))
        with QPainter(self) as painter:
            painter.setPen(self.palette().mid().color())
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawRect(sheet)
            painter.translate(sheet.topLeft())
            draw_page(painter, self.page, sheet.width() / size.width(), for_paper=False)


class FullScreenPages(PageView):
    """On another display than the window's, if there is one. Arrow keys turn pages; Esc or a click closes."""

    def __init__(self, parent: QWidget, pages: Sequence[Page], first: int) -> None:
        super().__init__(parent)
        self._pages, self._shown = pages, first
        self.setWindowFlag(Qt.WindowType.Window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.show_page(pages[first])
        if others := [screen for screen in QGuiApplication.screens() if screen is not parent.screen()]:
            self.setScreen(others[0])
            self.setGeometry(others[0].geometry())
        self.showFullScreen()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and event.key() == Qt.Key.Key_Escape:
            self.close()
        elif event and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Space):
            self._shown = (self._shown + (-1 if event.key() == Qt.Key.Key_Left else 1)) % len(self._pages)
            self.show_page(self._pages[self._shown])

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.close()
