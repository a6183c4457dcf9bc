"""Telling the user what is going on: progress, notices, and what to do on an empty page."""

from collections.abc import Callable

import qtawesome
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QProgressBar, QWidget

from core.jobs import Countdown, Progress, spell_duration
from gui.tasks import Task
from gui.theme import GREY
from gui.widgets.basics import STRETCH, button, column, label, row


class TaskProgress(QWidget):
    """Progress, time left and Stop, shown while its task runs."""

    def __init__(self, task: Task, starting: str = "Starting", *, stacked: bool = False) -> None:
        super().__init__()
        self._starting = starting
        self._countdown = Countdown()
        self.text = label(role="muted", wrap=True)
        self._bar = QProgressBar()
        self._bar.setTextVisible(False)
        self.stop_button = button("Stop", task.stop)
        arrange = column if stacked else row
        self.setLayout(arrange((column(self.text, self._bar, spacing=4), 1), self.stop_button, spacing=10))
        self.hide()
        task.began.connect(self._begin)
        task.progressed.connect(self._advance)
        task.ended.connect(self.hide)

    def _begin(self) -> None:
        self._countdown = Countdown()
        self._advance(Progress(self._starting))
        self.show()

    def _advance(self, progress: Progress) -> None:
        left = self._countdown.seconds_left(progress)
        self.text.setText(
            f"{progress.stage}…" if left is None else f"{progress.stage}: {spell_duration(left)} left"
        )
        self._bar.setMaximum(1000 if progress.total else 0)
        self._bar.setValue(round(1000 * progress.done / progress.total) if progress.total else 0)


class Notice(QFrame):
    """A strip across the window with one button. It never blocks, as a dialog would in front of a room."""

    def __init__(self, action_text: str, action: Callable[[], object]) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.button = button(action_text, action)
        self.setLayout(row((self.text, 1), self.button, spacing=12, margin=8))
        self.hide()

    def say(self, text: str) -> None:
        """An empty text hides it."""
        self.text.setText(text)
        self.setVisible(bool(text))


class EmptyPage(QWidget):
    def __init__(self, icon: str, text: str, action_text: str, action: Callable[[], object]) -> None:
        super().__init__()
        picture, self.words = label(), label(text, "heading")
        picture.setPixmap(qtawesome.icon(icon, color=GREY).pixmap(72, 72))
        self.detail = label(role="muted")
        self.button = button(action_text, action, "primary")
        centred = (
            row(STRETCH, widget, STRETCH) for widget in (picture, self.words, self.detail, self.button)
        )
        self.setLayout(column(STRETCH, *centred, STRETCH, spacing=16))
