"""The check before the talk, as a list that follows the camera."""

from collections.abc import Callable

import qtawesome
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QFrame, QScrollArea, QWidget

from capture.checkup import Checkup, Finding, Outcome, offline_finding
from capture.reading import Reading
from core.offline import missing_classifiers
from gui.session import Session
from gui.tasks import Task
from gui.theme import GREY
from gui.widgets.basics import STRETCH, button, column, frame, label, row

ICONS = {
    Outcome.GOOD: ("mdi6.check-circle", "#0c8570"),
    Outcome.FIX: ("mdi6.alert", "#e8590c"),
    Outcome.UNKNOWN: ("mdi6.circle-outline", GREY),
}


class _Line(QWidget):
    def __init__(self, finding: Finding) -> None:
        super().__init__()
        self._icon, self._words = label(), label(role="muted", wrap=True)
        words = column(label(finding.topic, "heading"), self._words, spacing=0)
        self.setLayout(row(column(self._icon, STRETCH), (words, 1)))
        self.show_finding(finding)

    def show_finding(self, finding: Finding) -> None:
        self.finding = finding
        name, colour = ICONS[finding.outcome]
        self._icon.setPixmap(qtawesome.icon(name, color=colour).pixmap(20, 20))
        self._words.setText(finding.words)


class CheckupPanel(QFrame):
    def __init__(self, session: Session, close: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._checkup = session, Checkup()
        self._of_a_sheet: list[Finding] = []
        self._offline = Finding("No network", Outcome.UNKNOWN, "Looking")
        self.lines = {each.topic: _Line(each) for each in (*self._checkup.findings(), self._offline)}
        self.summary = label(role="title", wrap=True)
        self.fetch_button = button("Fetch for a talk", session.fetch_for_a_talk)
        self.fetch_button.hide()
        self._looking = Task(self)
        self._looking.succeeded.connect(self._show_missing)
        session.fetching_for_a_talk.ended.connect(self._look_for_missing)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._refresh)

        scroll = QScrollArea()
        scroll.setWidgetResizable(True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(frame(column(*self.lines.values(), STRETCH, spacing=10)))
        buttons = row(self.fetch_button, STRETCH, button("Close", close))
        self.setProperty("role", "card")
        self.setFixedWidth(320)
        self.setLayout(column(self.summary, (scroll, 1), buttons, spacing=10, margin=14))
        self.hide()

    def add(self, reading: Reading) -> None:
        if self.isVisible():
            self._checkup.add(reading)

    def start_afresh(self) -> None:
        self._checkup, self._of_a_sheet = Checkup(), []

    def showEvent(self, event: QShowEvent | None) -> None:
        self.start_afresh()
        self._refresh()
        self._look_for_missing()
        self._timer.start(500)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._timer.stop()

    def _look_for_missing(self) -> None:
        self._looking.call(missing_classifiers)

    def _show_missing(self, missing: list[str]) -> None:
        self._offline = offline_finding(self._session.model, missing)
        self.fetch_button.setVisible(bool(missing))
        self._refresh()

    def _refresh(self) -> None:
        if self._checkup.has_seen_enough:  # kept, so that the sheet can be put down to read them
            self._of_a_sheet = self._checkup.findings()
        findings = [*(self._of_a_sheet or self._checkup.findings()), self._offline]
        for finding in findings:
            self.lines[finding.topic].show_finding(finding)
        outcomes = [finding.outcome for finding in findings]
        faults = outcomes.count(Outcome.FIX)
        sound = "Show both pictures" if Outcome.UNKNOWN in outcomes else "Ready for the talk"
        verdict = f"{faults} to fix" if faults else sound
        self.summary.setText(verdict if self._of_a_sheet else "Hold up a marked sheet")
