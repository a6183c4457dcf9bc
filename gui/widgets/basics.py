"""Short ways to make styled widgets and layouts. `role` picks a rule in assets/style.qss."""

import html
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar

import qtawesome
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QWidget,
)

from gui.theme import GREY

T = TypeVar("T")
STRETCH = None
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None  # a tuple carries a stretch factor


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)  # a file may be called <b>
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    return widget


def plain_tooltip(text: str) -> str:
    """Tooltips guess at rich text and cannot be told not to."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>"


def button(
    text: str, action: Callable[[], object] | None = None, role: str = "", icon: str = ""
) -> QPushButton:
    widget = QPushButton(text)
    widget.setProperty("role", role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if icon:
        widget.setIcon(qtawesome.icon(icon, color="white" if role == "primary" else GREY))
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def confirm(parent: QWidget, title: str, text: str) -> bool:
    """For what cannot be undone."""
    answers, text = QMessageBox.StandardButton, f"{text}\nThis cannot be undone."
    question = QMessageBox(QMessageBox.Icon.Question, title, text, answers.Yes | answers.Cancel, parent)
    question.setTextFormat(Qt.TextFormat.PlainText)
    question.setDefaultButton(answers.Cancel)
    return question.exec() == answers.Yes


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing, margin)


def frame(layout: QLayout, role: str = "") -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def card(*parts: Part, spacing: int = 8) -> QFrame:
    return frame(column(*parts, spacing=spacing, margin=14), "card")


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(content)
    return area


def titled(title: str, field: QWidget, *beside: QWidget) -> QFrame:
    field.setAccessibleName(title)
    return frame(column(row(label(title, "heading"), STRETCH, *beside), field, spacing=4))


def _box(direction: QBoxLayout.Direction, parts: tuple[Part, ...], spacing: int, margin: int) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, stretch)
        else:
            layout.addLayout(item, stretch)
    return layout


class Choice(QComboBox, Generic[T]):
    """A drop-down of values, each with the words that stand for it."""

    def __init__(self, options: Mapping[T, str], value: T | None = None) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self._values: list[T] = []
        self.offer(options)
        if value is not None:
            self.choose(value)

    def offer(self, options: Mapping[T, str]) -> None:
        """Replace the options without a signal, keeping the chosen one if it is still there."""
        previous = self._values[self.currentIndex() : self.currentIndex() + 1]
        self.blockSignals(True)
        self.clear()
        self._values = list(options)
        self.addItems(options.values())
        self.setCurrentIndex(self._values.index(previous[0]) if previous and previous[0] in options else 0)
        self.blockSignals(False)

    @property
    def value(self) -> T:
        return self._values[self.currentIndex()]

    def choose(self, value: T) -> None:
        self.setCurrentIndex(self._values.index(value))
