"""Describing a checkpoint, seeing its accuracy, and saving it as a model folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from PyQt6.QtCore import QStringListModel, Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QCompleter,
    QDialog,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from core.classifiers.importing import Checkpoint, Imported
from core.classifiers.model_folder import unused_folder
from core.classifiers.preprocessing import MAX_SIDE, MIN_SIDE, Preprocessing
from core.errors import FoolprintError
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, Choice, button, column, label, row
from gui.widgets.status import TaskProgress


class ImportDialog(QDialog):
    imported = pyqtSignal(str)  # the model folder

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self._session = session
        self.setWindowTitle("Import a checkpoint")
        self.resize(640, 520)
        self.checkpoint = _line("A state dict: .pt, .pth or .safetensors")
        self.architecture = _line("timm's name for it, such as resnet18")
        self.labels = _line("Text, CSV or JSON, in the order of its outputs")
        self.mean, self.std = _line("ImageNet's"), _line("ImageNet's")
        self.check_on, self.name = _line("Class folders that it did not train on"), _line("The checkpoint's")
        self.side = QSpinBox()
        self.side.setRange(MIN_SIDE, MAX_SIDE)
        self.side.setValue(224)
        self.scale = Choice[Literal[1, 255]]({1: "0 to 1", 255: "0 to 255"})
        self.bgr = Choice({False: "RGB", True: "BGR"})
        self.outcome = label("Nothing in the checkpoint is ever executed.", wrap=True)
        self.check_button = button("Measure accuracy", lambda: self._start(save=False))
        self.save_button = button("Save", lambda: self._start(save=True), "primary")
        self.working, self._naming = Task(self), Task(self)
        self._lay_out()

        self.working.succeeded.connect(self._show)
        self.working.failed.connect(self.outcome.setText)
        for changed in (self.working.began, self.working.ended, self.check_on.textChanged):
            changed.connect(self._enable)
        for field in (self.checkpoint, self.architecture, self.labels, self.mean, self.std, self.check_on):
            field.textEdited.connect(self.outcome.clear)
        for signal in (self.side.valueChanged, self.scale.activated, self.bgr.activated):
            signal.connect(self.outcome.clear)
        self._naming.succeeded.connect(self._suggest)
        self._naming.call(lambda: session.errands.run("core.classifiers.importing:architectures"))
        self._enable()

    def done(self, result: int) -> None:
        for task in (self.working, self._naming):
            task.shut_down()
        super().done(result)

    def _start(self, *, save: bool) -> None:
        try:
            if not (self.checkpoint.text() and self.architecture.text().strip()):
                raise FoolprintError("Choose a checkpoint, and name its architecture.")
            stated = Preprocessing.parse(
                self.side.value(), self.mean.text(), self.std.text(), self.scale.value, bgr=self.bgr.value
            )
        except FoolprintError as error:
            self.outcome.setText(str(error))
            return
        path, labels = Path(self.checkpoint.text()), Path(self.labels.text()) if self.labels.text() else None
        checkpoint = Checkpoint(path, self.architecture.text().strip(), stated, labels)
        out = unused_folder(self.name.text() or path.stem) if save else None
        arguments = checkpoint, [] if save else [self.check_on.text()], out, self._session.device
        self.outcome.setText("")
        self.working.run_in(self._session.errands, "core.classifiers.importing:import_checkpoint", *arguments)

    def _show(self, done: Imported) -> None:
        if done.folder:
            self.imported.emit(str(done.folder))
            self.accept()
        else:
            self.outcome.setText(" ".join([f"{done.classes:,} classes: {done.accuracy}.", *done.notes[:3]]))

    def _enable(self) -> None:
        self.save_button.setEnabled(not self.working.busy)
        self.check_button.setEnabled(bool(self.check_on.text()) and not self.working.busy)

    def _suggest(self, names: list[str]) -> None:
        completer = QCompleter(QStringListModel(names, self), self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.architecture.setCompleter(completer)

    def _lay_out(self) -> None:
        def browsing(field: QLineEdit, ask: Callable[[], str]) -> QLayout:
            return row((field, 1), button("Choose…", lambda: field.setText(ask() or field.text())))

        def file() -> str:
            return QFileDialog.getOpenFileName(self, "Choose a file")[0]

        form = QFormLayout()
        form.addRow("Checkpoint", browsing(self.checkpoint, file))
        form.addRow("Architecture", self.architecture)
        form.addRow("Labels", browsing(self.labels, file))
        form.addRow("Input size", self.side)
        form.addRow("Pixels", row((self.bgr, 1), (self.scale, 1)))
        form.addRow("Mean", self.mean)
        form.addRow("Deviation", self.std)
        form.addRow("Test on", browsing(self.check_on, lambda: QFileDialog.getExistingDirectory(self)))
        form.addRow("Name", self.name)
        buttons = row(self.check_button, STRETCH, button("Cancel", self.reject), self.save_button)
        self.setLayout(column(form, self.outcome, STRETCH, TaskProgress(self.working), buttons, margin=14))


def _line(placeholder: str) -> QLineEdit:
    field = QLineEdit()
    field.setPlaceholderText(placeholder)
    return field
