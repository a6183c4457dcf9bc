"""Switches for the transforms in front of the classifier. Every page's copy moves together."""

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QWidget

from core.defences.catalogue import Transform
from core.defences.transforms import BITS, JPEG_QUALITY
from gui.session import Session
from gui.widgets.basics import button, row

WORDS = {
    Transform.BIT_DEPTH: f"Reduce to {BITS} bits a colour",
    Transform.JPEG: f"Compress as JPEG, quality {JPEG_QUALITY}",
    Transform.RESIZE: "Resize and pad at random",
}


class DefenceSwitches(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.switches = {transform: QAction(words, self) for transform, words in WORDS.items()}
        menu, self._button = QMenu(self), button("", icon="mdi6.shield-outline")
        for switch in self.switches.values():
            switch.setCheckable(True)
            switch.triggered.connect(self._choose)
            menu.addAction(switch)
        self._button.setMenu(menu)
        self._button.setToolTip("Changes each picture before the classifier sees it")
        self.setLayout(row(self._button))
        session.judge_changed.connect(self._follow)
        self._follow()

    def _choose(self) -> None:
        self._session.set_defences([each for each, switch in self.switches.items() if switch.isChecked()])

    def _follow(self) -> None:
        defences = self._session.defences
        for transform, switch in self.switches.items():
            switch.setChecked(transform in defences)
        self._button.setText(f"Defend: {len(defences)} on  " if defences else "Defend  ")
