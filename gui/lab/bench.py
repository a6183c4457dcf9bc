"""One experiment: its form and estimate, its sweep, and its studies so far."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QFileDialog, QSizePolicy, QWidget

from core.errors import FoolprintError
from core.experiments.experiment import Experiment
from core.experiments.study import Study, completed, create_study, delete_study, list_studies
from core.experiments.sweep import SweepProgress
from core.files import unused_path
from core.jobs import Progress
from gui.lab.form import SetupForm
from gui.lab.results import Results
from gui.session import Session
from gui.tasks import Task, describe
from gui.widgets.basics import STRETCH, Choice, button, card, column, confirm, frame, label, row, scrolling
from gui.widgets.curves import Curves
from gui.widgets.painted import PictureView
from gui.widgets.status import TaskProgress

SETTLE_MILLISECONDS = 400


class Bench(QWidget):
    def __init__(self, session: Session, go_back: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self._experiment: Experiment[Any, Any] | None = None
        self._running: Study | None = None
        self._created: Study | None = None
        self._finished = 0
        self.title, self.hint = label(role="title"), label(role="muted", wrap=True)
        self.form, self.results = SetupForm(session), Results(session)
        self.run_button = button("Run", self._start, "primary")
        self.studies = Choice[Study | None]({None: ""})
        self.studies.setAccessibleName("Studies so far")
        self.resume_button = button("Resume", self._resume, icon="mdi6.play")
        self.export_button = button("Export…", self._export, icon="mdi6.tray-arrow-down")
        self.delete_button = button("Delete…", self._delete, "link")
        self.doing, self.outcome = label(role="small"), label(role="muted", wrap=True)
        self.curves, self.pattern = Curves(), PictureView()
        self.sweeping, self.estimating, self.exporting = Task(self), Task(self), Task(self)
        self._lay_out(go_back)

        self._settled = QTimer(self)
        self._settled.setSingleShot(True)
        self._settled.timeout.connect(self._estimate)
        self.form.changed.connect(self._form_changed)
        self.studies.activated.connect(self._show_study)
        self.estimating.succeeded.connect(lambda estimate: self.hint.setText(f"Takes {estimate}."))
        self.estimating.failed.connect(self.hint.setText)
        self.sweeping.progressed.connect(self._advance)
        self.sweeping.ended.connect(self._sweep_ended)
        self.exporting.succeeded.connect(lambda folder: self.outcome.setText(f"Exported to {folder}."))
        for task in (self.sweeping, self.exporting):
            task.failed.connect(session.trouble)

    def open(self, experiment: Experiment[Any, Any]) -> None:
        self._experiment = experiment
        self.title.setText(experiment.title + f" ({experiment.origin})" * bool(experiment.origin))
        self.form.ask_for(experiment)
        self._list_studies(self._running)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._form_changed()

    def _form_changed(self) -> None:
        if self.isVisible():
            self.estimating.abandon()
            self.hint.setText("")
            self._settled.start(SETTLE_MILLISECONDS)

    def _estimate(self) -> None:
        session, experiment = self._session, self._experiment
        assert experiment
        self.run_button.setEnabled(False)
        if self.sweeping.busy:
            self.hint.setText("An experiment is running.")
            return
        try:
            cells = experiment.plan(completed(experiment, self.form.setup))
        except (FoolprintError, OSError) as error:
            self.estimating.abandon()
            self.hint.setText(describe(error))
            return
        self.run_button.setEnabled(True)
        self.hint.setText("Timing this machine…")
        arguments = "core.experiments.sweep:estimate", cells, session.device
        self.estimating.call(lambda: session.experimenting.run(*arguments))

    def _start(self) -> None:
        experiment, picture = self._experiment, self._session.picture
        assert experiment
        with self._session.reporting_trouble():
            pixels = picture.pixels if picture and "picture" in experiment.asks else None
            self._created = create_study(experiment, completed(experiment, self.form.setup), pixels, None)
            self._sweep(self._created)

    def _resume(self) -> None:
        if study := self.studies.value:
            self._sweep(study)

    def _sweep(self, study: Study) -> None:
        session, self._running, self._finished = self._session, study, -1
        session.trouble.emit("")
        self.estimating.abandon()
        self.sweeping.run_in(
            session.experimenting, "core.experiments.sweep:sweep", study.folder, session.device
        )
        self._estimate()
        self._list_studies(study)

    def _advance(self, progress: Progress) -> None:
        if not isinstance(progress, SweepProgress):
            return
        self.doing.setText(progress.doing)
        self.doing.show()
        if training := progress.training:
            self.curves.show_curve(training.curve)
            self.pattern.show_pixels(training.preview)
            self._live.show()
        if progress.finished != self._finished:
            self._finished = progress.finished
            self._list_studies(self.studies.value)

    def _sweep_ended(self) -> None:
        study, self._running = self._running, None
        self._live.hide()
        self.doing.hide()
        if study and study is self._created and study.is_empty:
            with suppress(FoolprintError, OSError):  # it holds nothing, and the form has its set-up
                delete_study(study)
        self._list_studies(self.studies.value)
        self._estimate()

    def _list_studies(self, wanted: Study | None) -> None:
        assert self._experiment
        studies = list_studies(self._experiment.name)
        named: dict[Study | None, str] = {study: _caption(study) for study in studies}
        self.studies.offer(named or {None: "Nothing yet"})
        if wanted in studies:
            self.studies.choose(wanted)
        self._show_study()

    def _show_study(self) -> None:
        study = self.studies.value
        self.results.show_study(study)
        self.outcome.setText("")
        self.resume_button.setVisible(bool(study and study.unfinished) and not self.sweeping.busy)
        self.export_button.setEnabled(study is not None and len(study.unfinished) < len(study.cells))
        self.delete_button.setEnabled(study is not None and study != self._running)

    def _export(self) -> None:
        if (study := self.studies.value) and (
            parent := QFileDialog.getExistingDirectory(self, "Export into")
        ):
            out = unused_path(Path(parent), study.index.experiment)
            self.exporting.run_in(
                self._session.errands, "core.experiments.exporting:export_study", study.folder, out
            )

    def _delete(self) -> None:
        if (study := self.studies.value) and confirm(self, "Delete", f"Delete the study in {study.folder}?"):
            with self._session.reporting_trouble():
                delete_study(study)
            self._list_studies(None)

    def _lay_out(self, go_back: Callable[[], None]) -> None:
        left = card((scrolling(self.form), 1), row((self.hint, 1), self.run_button))
        left.setFixedWidth(330)
        self.pattern.setFixedWidth(130)
        self._live = frame(row(self.pattern, (self.curves, 1)))
        self._live.setFixedHeight(130)
        self.doing.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        for each in (self._live, self.doing):
            each.hide()
        chooser = row((self.studies, 1), self.delete_button, self.resume_button, self.export_button)
        running = (
            self._live,
            self.doing,
            TaskProgress(self.sweeping),
            TaskProgress(self.exporting, "Exporting"),
        )
        right = card(chooser, (self.results, 1), self.outcome, *running, spacing=6)
        self.back_button = button("Lab", go_back, icon="mdi6.arrow-left")
        top = row(self.back_button, self.title, STRETCH, spacing=12)
        self.setLayout(column(top, (row(left, (right, 1), spacing=12), 1), spacing=10, margin=12))


def _caption(study: Study) -> str:
    when, count = datetime.fromisoformat(study.index.created).astimezone(), len(study.cells)
    done = f", {count - len(study.unfinished)} of {count} done" if study.unfinished else ""
    return f"{when:%Y-%m-%d %H:%M:%S}{done}"
