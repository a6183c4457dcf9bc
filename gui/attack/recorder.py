"""Recording one's own object with the webcam, as a source class."""

from pathlib import Path

from PyQt6.QtCore import QTimer, pyqtSignal
from PyQt6.QtWidgets import QDialog, QProgressBar, QWidget

from capture.own_object import SECONDS, Recording, save_recordings
from capture.sources import Frame
from core.images.pixels import Pixels
from gui.live.stream import Stream
from gui.tasks import Task
from gui.widgets.basics import button, column, label, row

PROMPTS = (
    f"Fill the square with your object, press Record, and turn it slowly for {SECONDS:.0f} seconds.",
    "Now move it or change the light, and record again. This one is the test, and is never trained on.",
    "Using them saves these frames on this computer.",
)


class ObjectRecorder(QDialog):
    recorded = pyqtSignal(object)  # the dataset's folder

    def __init__(self, parent: QWidget, folder: Path | None = None) -> None:
        """With a `folder`, it records the class of that name."""
        super().__init__(parent)
        self._folder = folder
        self.setWindowTitle(f"Record {folder.name if folder else 'an object'}")
        self.resize(820, 620)
        self._recording: Recording | None = None
        self.takes: list[list[Pixels]] = []
        self.stream = Stream(self._take_frame)
        self.prompt, self.status = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self._bar = QProgressBar()
        self._bar.setTextVisible(False)
        self.record_button = button("Record", self._record, "primary", "mdi6.record")
        self.use_button = button("Use these frames", self._save, "primary")
        self.working = Task(self)
        self.working.succeeded.connect(self._worked)
        self.working.failed.connect(self.status.setText)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._refresh)
        self._timer.start(100)
        buttons = row((self.status, 1), button("Cancel", self.reject), self.record_button, self.use_button)
        self.setLayout(column(self.prompt, (self.stream, 1), self._bar, buttons, spacing=10, margin=14))
        self._refresh()

    def done(self, result: int) -> None:
        self._timer.stop()
        self.stream.shut_down()
        self.working.shut_down()
        self.takes.clear()
        super().done(result)

    def _take_frame(self, frame: Frame) -> None:
        if recording := self._recording:
            recording.add(frame)

    def _record(self) -> None:
        self._recording = Recording()
        self._refresh()

    def _save(self) -> None:
        training, testing = self.takes
        self.working.call(lambda: save_recordings(training, testing, self._folder))
        self._refresh()

    def _worked(self, outcome: list[Pixels] | Path) -> None:
        if isinstance(outcome, Path):
            self.recorded.emit(outcome)
            self.accept()
            return
        self.takes.append(outcome)
        counts = (
            f"{len(take)} for {use}" for take, use in zip(self.takes, ("training", "testing"), strict=False)
        )
        self.status.setText(f"Sharp, distinct frames: {', '.join(counts)}.")

    def _refresh(self) -> None:
        if self._recording and self._recording.share_done == 1:
            finished, self._recording = self._recording, None
            self.working.call(finished.best_frames)
        self._bar.setValue(round(100 * self._recording.share_done) if self._recording else 0)
        self.prompt.setText(PROMPTS[len(self.takes)])
        idle = self._recording is None and not self.working.busy
        self.record_button.setEnabled(idle and self.stream.video.showing_video)
        self.record_button.setVisible(len(self.takes) < 2)
        self.use_button.setEnabled(idle)
        self.use_button.setVisible(len(self.takes) == 2)
