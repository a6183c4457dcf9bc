"""Ties the form, the monitor and the saved runs to the training worker."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from core.advfoolgen.records import GeneratorProgress
from core.jobs import Progress
from core.luta.estimate import Pace
from core.luta.records import TrainingProgress
from core.runs.run import GeneratorRun, Run
from gui.attack.form import AttackForm
from gui.attack.monitor import Monitor
from gui.attack.saved_runs import SavedRuns
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import column, row


class AttackPage(QWidget):
    def __init__(self, session: Session, go_to_inspect: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self._pace: Pace | None = None
        self._training_in: Path | None = None
        self.training, self.timing, self._naming = Task(self), Task(self), Task(self)
        self.form = AttackForm(session, self.train)
        self.monitor = Monitor(self.training, self.resume, go_to_inspect)
        self.runs = SavedRuns(session)
        self.setLayout(
            row(self.form, (column((self.monitor, 1), self.runs, spacing=12), 1), spacing=12, margin=12)
        )

        self.training.progressed.connect(self._note_folder)
        self.training.succeeded.connect(self._trained)
        self.training.stopped.connect(self._stopped)
        self.training.failed.connect(session.trouble)
        self.training.ended.connect(self._training_ended)
        self.timing.succeeded.connect(self._timed)
        self.timing.ended.connect(self._refresh_form)
        self._naming.succeeded.connect(self.form.classifier.suggest)
        session.classifier_changed.connect(self._classifier_changed)
        session.run_changed.connect(self._show_run)
        for changed in (
            self.form.changed,
            self.form.sources.surveying.ended,
            self.form.others.surveying.ended,
            self.training.began,
            session.loading.ended,
        ):
            changed.connect(self._refresh_form)
        self._show_run()

    def train(self) -> None:
        session, form = self._session, self.form
        if session.classifier is None:
            return
        if kind := form.method.value:
            settings = form.generator_options.settings(kind)
            title = session.classifier.description.identity.title
            self.monitor.show_blank(f"Training {settings.title}", title, of_generator=True)
            places = form.sources.places
            self._start(
                "core.advfoolgen.training:train", session.model, session.device, places, settings, None
            )
            return
        with session.reporting_trouble():
            target = session.classifier.description.find(form.target.target)
            arguments = (
                session.model,
                session.device,
                form.inputs,
                target.key,
                form.options.choices,
                None,
            )
            self.monitor.show_blank(
                f"Training towards {target.name}", session.classifier.description.identity.title
            )
            self._start("core.luta.training:train", *arguments)

    def resume(self) -> None:
        if run := self._session.run:
            of_generator = isinstance(run, GeneratorRun)
            self.monitor.show_blank(run.manifest.title, "Resuming", of_generator=of_generator)
            job = f"core.{'advfoolgen' if of_generator else 'luta'}.training:resume"
            self._start(job, run.folder, self._session.device)

    def harden(self) -> None:
        if self.training.busy:
            self._session.trouble.emit("Another attack is being trained. Wait for it, or stop it.")
        elif run := self._session.run:
            self.monitor.show_blank(run.manifest.title, "Training it again, for paper")
            self._start("core.luta.training:harden", run.folder, self._session.device, None)

    def showEvent(self, event: QShowEvent | None) -> None:
        if not self.timing.busy:
            self._time_this_machine()

    def _start(self, job: str, *arguments: object) -> None:
        self._training_in = None
        self.training.run_in(self._session.training, job, *arguments)

    def _note_folder(self, progress: Progress) -> None:
        if isinstance(progress, TrainingProgress | GeneratorProgress):
            self._training_in = progress.folder

    def _trained(self, run: Run) -> None:
        self._session.use_run(run)

    def _stopped(self) -> None:
        if self._training_in:
            self.runs.open(self._training_in)

    def _training_ended(self) -> None:
        self.runs.refresh()
        self._show_run()
        self._refresh_form()
        self._time_this_machine()

    def _show_run(self) -> None:
        if self.training.busy:
            return
        if self._session.run:
            self.monitor.show_run(self._session.run)
        else:
            steps = "Choose photos and what they should be taken for, then press Train."
            self.monitor.show_blank("One faint pattern, a whole class fooled", steps)

    def _classifier_changed(self) -> None:
        self._pace = None
        self._time_this_machine()
        self._refresh_form()

    def _time_this_machine(self) -> None:
        """This also gets torch imported in the worker while the user fills in the form."""
        session = self._session
        if self.isVisible() and session.classifier and self._pace is None and not self.training.busy:
            self.timing.run_in(
                session.training, "core.luta.estimate:measure_pace", session.model, session.device
            )

    def _timed(self, pace: Pace) -> None:
        self._pace = pace if self._session.classifier else None
        self._naming.run_in(self._session.training, "core.classifiers.hub:classifier_names")

    def _refresh_form(self) -> None:
        form, classifier = self.form, self._session.classifier
        form.train_button.setEnabled(not form.missing and not self.training.busy)
        if form.missing or classifier is None:
            form.hint.setText(form.missing)
        elif form.method.value:
            form.hint.setText("The time left shows once it starts.")
        elif self._pace:
            pictures = form.sources.count + form.others.count
            settings = form.options.choices.settings(classifier.description.side, pictures)
            form.hint.setText(f"Takes {self._pace.estimate(settings, pictures)} here.")
        else:
            form.hint.setText("Timing this machine…" if self.timing.busy else "")
