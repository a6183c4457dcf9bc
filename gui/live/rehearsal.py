"""The rehearsal camera's sliders, and which page it holds up."""

from PyQt6.QtWidgets import QFrame

from capture.rehearsal import RANGES, Conditions, RehearsalCamera
from gui.sheets import Sheets
from gui.widgets.basics import button, row
from gui.widgets.sliders import NamedSlider

NOTCHES = 10  # to each unit
SLIDERS = {
    "distance": ("Distance", "{:.0f} cm"),
    "angle": ("Angle", "{:.0f}°"),
    "light": ("Light", "{:.0%}"),
    "blur": ("Blur", "{:.1f} px"),
}


class RehearsalControls(QFrame):
    def __init__(self, camera: RehearsalCamera, sheets: Sheets) -> None:
        super().__init__()
        self._camera, self._sheets = camera, sheets
        self._shown = 0
        self._following = False
        self.sliders = {name: self._slider(name) for name in SLIDERS}
        self.turn_button = button("Next page", self.turn)
        self.turn_button.setToolTip("It holds up the pages of the Print page.")
        self.setProperty("role", "card")
        self.setLayout(
            row(*((slider, 1) for slider in self.sliders.values()), self.turn_button, spacing=16, margin=10)
        )
        sheets.changed.connect(self._hold_up)

    def follow_print_page(self, following: bool) -> None:
        """Only while it is in use, and no trial holds up its own pages."""
        self._following = following
        self._hold_up()

    def _slider(self, name: str) -> NamedSlider:
        title, unit = SLIDERS[name]
        low, high, value = (round(NOTCHES * each) for each in (*RANGES[name], getattr(Conditions(), name)))
        named = NamedSlider(title, low, high, value, lambda notch: unit.format(notch / NOTCHES), "")
        named.slider.valueChanged.connect(self._set_conditions)
        return named

    def _set_conditions(self) -> None:
        self._camera.conditions = Conditions(
            **{n: each.slider.value() / NOTCHES for n, each in self.sliders.items()}
        )

    def turn(self) -> None:
        self._shown += 1
        self._hold_up()

    def _hold_up(self) -> None:
        if self._following:
            self._sheets.have_made()
        pages = self._sheets.pages if self._following else None
        self.turn_button.setEnabled(len(pages or ()) > 1)
        if pages is not None:
            self._camera.page = pages[self._shown % len(pages)] if pages else None
