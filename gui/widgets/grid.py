"""A scrolling grid of thumbnails."""

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QIcon, QPixmap
from PyQt6.QtWidgets import QListView, QListWidget, QListWidgetItem


class ThumbnailGrid(QListWidget):
    def __init__(self, thumbnail: int, cell: QSize) -> None:
        super().__init__()
        self._cell = cell
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setIconSize(QSize(thumbnail, thumbnail))
        self.setGridSize(cell)
        self.setUniformItemSizes(True)

    def add_cell(self, text: str = "") -> QListWidgetItem:
        item = QListWidgetItem(text, self)
        item.setSizeHint(self._cell - QSize(2, 2))
        return item

    def entry(self, index: int) -> QListWidgetItem:
        item = self.item(index)
        assert item
        return item


def untinted(pixmap: QPixmap) -> QIcon:
    """Qt would wash a selected thumbnail in the highlight colour."""
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon
