"""The strip that leads through a trial."""

import time

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QFrame, QProgressBar

from capture.rehearsal import RehearsalCamera
from capture.trials.guide import Guide
from capture.trials.trial import Held
from core.sheets.layout import Page
from gui.widgets.basics import button, column, label, row

FRAMES_TO_SWAP_PAGES = 3  # the ones already on their way still show the last page


class TrialStrip(QFrame):
    finished = pyqtSignal(object)  # the Trial

    def __init__(self) -> None:
        super().__init__()
        self.guide: Guide | None = None
        self._hand: tuple[RehearsalCamera, dict[Held, Page]] | None = None
        self._frames_since_swap = 0
        self.prompt, self._bar = label(role="heading", wrap=True), QProgressBar()
        self._bar.setTextVisible(False)
        self.ready_button = button("Ready (Space)", self._ready, "primary")
        self.ready_button.setShortcut(Qt.Key.Key_Space)
        self.skip_button, self.finish_button = button("Skip", self._skip), button("Finish", self.finish)
        self.setProperty("role", "card")
        words = column(self.prompt, self._bar, spacing=6)
        self.setLayout(row((words, 1), self.ready_button, self.skip_button, self.finish_button, margin=10))
        self.hide()

    def begin(self, guide: Guide, hand: tuple[RehearsalCamera, dict[Held, Page]] | None) -> None:
        """With `hand`, the rehearsal camera does the holding up."""
        self.guide, self._hand, self._frames_since_swap = guide, hand, 0
        self.show()
        self.advance()

    def advance(self) -> None:
        if (guide := self.guide) is None:
            return
        if guide.finished:
            self.finish()
            return
        if self._hand and (step := guide.step):
            camera, pages = self._hand
            self._frames_since_swap = self._frames_since_swap + 1 if camera.page is pages[step] else 0
            camera.page = pages[step]
            if guide.awaits_user and self._frames_since_swap >= FRAMES_TO_SWAP_PAGES:
                guide.ready(time.perf_counter())
        done, total = guide.progress
        self._bar.setMaximum(total)
        self._bar.setValue(done)
        self.prompt.setText(guide.prompt)
        self.ready_button.setVisible(guide.awaits_user and not self._hand)
        self.skip_button.setVisible(guide.step is not None)

    def finish(self) -> None:
        if guide := self.guide:
            guide.end()
            self.guide = None
            self.hide()
            self.finished.emit(guide.trial)

    def _ready(self) -> None:
        if self.guide:
            self.guide.ready(time.perf_counter())
            self.advance()

    def _skip(self) -> None:
        if self.guide:
            self.guide.skip()
            self.advance()
