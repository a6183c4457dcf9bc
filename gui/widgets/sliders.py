"""A slider with its name and its value in words."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSlider, QWidget

from gui.session import Session
from gui.widgets.basics import STRETCH, column, label, row


class NamedSlider(QWidget):
    def __init__(
        self, name: str, low: int, high: int, value: int, spell: Callable[[int], str], tip: str
    ) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(low, high)
        self.slider.setValue(value)
        self.slider.setAccessibleName(name)
        self._spell = spell
        self._reading = label(role="muted")
        self.slider.valueChanged.connect(self.refresh)
        self.setToolTip(tip)
        self.setLayout(column(row(label(name, "heading"), STRETCH, self._reading), self.slider, spacing=2))
        self.refresh()

    def refresh(self) -> None:
        self._reading.setText(self._spell(self.slider.value()))


def strength_slider(session: Session) -> NamedSlider:
    """Scales the current attack. Every page's copy moves together."""

    def spell(percent: int) -> str:
        return "as trained" if percent == 100 else f"{percent}%" + (", over budget" if percent > 100 else "")

    named = NamedSlider(
        "Strength", 0, 200, 100, spell, "Scales the perturbation. 100% is the η it was trained for."
    )
    named.slider.valueChanged.connect(lambda percent: session.set_strength(percent / 100))
    session.example_changed.connect(lambda: named.slider.setValue(round(100 * session.strength)))
    return named
