"""A short list of values, any number of which can be ticked."""

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QListWidget, QListWidgetItem

T = TypeVar("T")
MOST_ROWS = 7


class Ticks(QListWidget, Generic[T]):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._items: dict[T, QListWidgetItem] = {}
        self.setProperty("role", "ticks")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemChanged.connect(self.changed)

    def offer(self, options: Mapping[T, str], ticked: Sequence[T]) -> None:
        self._items = {}
        self.clear()
        self._items = {value: QListWidgetItem(words, self) for value, words in options.items()}
        self.tick(ticked)
        self.setFixedHeight(min(MOST_ROWS, len(options)) * self.sizeHintForRow(0) + 4)

    def tick(self, values: Sequence[T]) -> None:
        with QSignalBlocker(self):
            for value, item in self._items.items():
                item.setCheckState(Qt.CheckState.Checked if value in values else Qt.CheckState.Unchecked)
        self.changed.emit()

    @property
    def ticked(self) -> tuple[T, ...]:
        return tuple(
            value for value, item in self._items.items() if item.checkState() is Qt.CheckState.Checked
        )
