"""Ties the list of classifiers, the teaching form and its report to the teaching worker."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtWidgets import QWidget

from core.classifiers.teaching.lesson import Taught
from gui.classifiers.form import TeachingForm
from gui.classifiers.library import Library
from gui.classifiers.report import ReportCard
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import column, row


class ClassifiersPage(QWidget):
    def __init__(self, session: Session, attack: Callable[[Sequence[str]], None]) -> None:
        super().__init__()
        self._session = session
        self.teaching = Task(self)
        self.form = TeachingForm(session, self.teaching, self.teach)
        self.report = ReportCard(session, self.teaching, attack)
        self.library = Library(session)
        right = column((self.report, 1), self.library, spacing=12)
        self.setLayout(row(self.form, (right, 1), spacing=12, margin=12))
        self.teaching.succeeded.connect(self._taught)
        self.teaching.failed.connect(session.trouble)

    def teach(self) -> None:
        session, form = self._session, self.form
        with session.reporting_trouble():
            arguments = form.photos.places, form.lesson, None, session.device, form.name.text()
            self.teaching.run_in(session.teaching, "core.classifiers.teaching.job:teach", *arguments)

    def _taught(self, result: tuple[Path, Taught]) -> None:
        if self.isVisible():
            self.library.take_up(str(result[0]))
        else:  # it must not interrupt a demonstration
            self.library.refresh()
            self._session.trouble.emit(f"{result[0].name} is taught. Pick it on the Classifiers page.")
