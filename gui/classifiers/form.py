"""What to teach from, and how."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtWidgets import QCheckBox, QFormLayout, QFrame, QInputDialog, QLineEdit, QSpinBox

from capture.own_object import new_recording_folder
from core.classifiers.description import PAPER_CLASSIFIERS, fold
from core.classifiers.preprocessing import MAX_SIDE
from core.classifiers.teaching.lesson import MAX_EPOCHS, Lesson, Method
from core.files import as_text
from core.images.classes import SPLITS, find_classes
from gui.attack.downloads import DatasetOffer
from gui.attack.photos import PhotoZone
from gui.attack.recorder import ObjectRecorder
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, Choice, button, column, frame, label, row, scrolling, titled

MOST_LISTED = 10
FOLDER_NAME = re.compile(r'[^\\/:*?"<>|.\0-\37][^\\/:*?"<>|\0-\37]{0,59}')


def _count_classes(places: Sequence[str]) -> tuple[dict[str, int], tuple[str, ...]]:
    found = find_classes(places)
    return found.counts, found.notes


class TeachingForm(QFrame):
    def __init__(self, session: Session, teaching: Task, teach: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._teaching = session, teaching
        self._counts: dict[str, int] = {}
        self._recordings: Path | None = None
        self.photos = PhotoZone(session, "Drop a folder of class folders here")
        self.camera_button = button("Add a class with the camera…", self.record_class, icon="mdi6.webcam")
        self.recorder: ObjectRecorder | None = None
        self.classes, self.hint = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.subject = Choice({False: "Things, animals or places", True: "People's faces"})
        self.consent = QCheckBox("Everyone pictured has agreed to this")
        self.method = Choice[Method | None](
            {
                None: "Whatever suits the pictures",
                Method.HEAD: "A new last layer (seconds)",
                Method.FULL: "Every layer of the backbone (minutes)",
                Method.SCRATCH: "A small network, from nothing",
            }
        )
        self.backbone = Choice[str | None](
            {None: "Automatic"} | dict[str | None, str](PAPER_CLASSIFIERS.items())
        )
        self.name, self.side, self.epochs = QLineEdit(), QSpinBox(), QSpinBox()
        self.mirror = QCheckBox("Left and right are alike, so mirror")
        self.mirror.setChecked(True)
        self.teach_button = button("Teach", teach, "primary")
        self.counting = Task(self)
        self._lay_out()

        self.photos.changed.connect(self._count)
        self.counting.succeeded.connect(self._show_classes)
        self.counting.failed.connect(self.classes.setText)
        for changed in (
            *(self.counting.ended, teaching.began, teaching.ended),
            *(self.subject.currentIndexChanged, self.consent.toggled, self.method.currentIndexChanged),
        ):
            changed.connect(self._refresh)
        self._refresh()

    @property
    def lesson(self) -> Lesson:
        method = self.method.value
        return Lesson(
            method=method,
            backbone=None if method is Method.SCRATCH else self.backbone.value,
            side=self.side.value() or None,
            epochs=self.epochs.value() or None,
            mirror=self.mirror.isChecked(),
        )

    def record_class(self) -> None:
        typed, accepted = QInputDialog.getText(self, "Add a class", "What will you hold up?")
        if not accepted:
            return
        name = as_text(typed.strip())
        if not FOLDER_NAME.fullmatch(name) or name.lower() in SPLITS:
            self._session.trouble.emit(f'"{name}" cannot name a class\'s folder. Choose another name.')
        elif fold(name) in map(fold, self._counts):
            self._session.trouble.emit(f'There is a class "{name}" already.')
        else:
            if self._recordings is None or str(self._recordings) not in self.photos.places:
                self._recordings = new_recording_folder()
            self.recorder = ObjectRecorder(self, self._recordings / name)
            self.recorder.recorded.connect(lambda folder: self.photos.add_places([str(folder.parent)]))
            self.recorder.open()

    def _count(self) -> None:
        places, self._counts = self.photos.places, {}
        self.classes.setText("")
        self.name.setPlaceholderText(Path(places[0]).name if places else "")
        if places:
            self.counting.call(lambda: _count_classes(places))
        else:
            self.counting.abandon()
        self._refresh()

    def _show_classes(self, found: tuple[dict[str, int], tuple[str, ...]]) -> None:
        self._counts, notes = found
        listed = [f"{name} ({count:,})" for name, count in self._counts.items()]
        more = f" and {len(listed) - MOST_LISTED} more" * (len(listed) > MOST_LISTED)
        self.classes.setText(
            " ".join([*[f"{', '.join(listed[:MOST_LISTED])}{more}."] * bool(listed), *notes])
        )

    def _refresh(self) -> None:
        lacks_consent = self.subject.value and not self.consent.isChecked()
        self._about_faces.setVisible(self.subject.value)
        self.camera_button.setEnabled(not lacks_consent)
        self.backbone.setEnabled(self.method.value is not Method.SCRATCH)
        self.classes.setVisible(bool(self.photos.places))
        if lacks_consent:
            missing = "Ask everyone pictured first."
        elif self.counting.busy:
            missing = "Looking for classes…"
        else:
            missing = "Add two classes or more." * (len(self._counts) < 2)
        self.hint.setText(missing)
        self.teach_button.setEnabled(not (missing or self._teaching.busy))

    def _lay_out(self) -> None:
        private = "The pictures and the classifier stay on this computer."
        self._about_faces = frame(column(self.consent, label(private, "small", wrap=True), spacing=2))
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Backbone", self.backbone)
        for title, number, highest in (
            ("Input size", self.side, MAX_SIDE),
            ("Epochs", self.epochs, MAX_EPOCHS),
        ):
            number.setRange(0, highest)
            number.setSpecialValueText("Automatic")
            form.addRow(title, number)
        form.addRow(self.mirror)
        expert, unfold = frame(form), button("Expert settings", role="link", icon="mdi6.tune-variant")
        expert.hide()
        unfold.setCheckable(True)
        unfold.toggled.connect(expert.setVisible)
        fields = column(
            label("Teach a classifier", "title"),
            titled("The pictures show", self.subject),
            self._about_faces,
            titled("Classes", self.photos),
            self.classes,
            self.camera_button,
            titled("Train", self.method),
            titled("Name", self.name),
            row(unfold, STRETCH),
            expert,
            STRETCH,
            spacing=9,
        )
        self.datasets = DatasetOffer(self._session, [self.photos])
        foot = row((self.hint, 1), self.teach_button)
        self.setProperty("role", "card")
        self.setFixedWidth(372)
        self.setLayout(column((scrolling(frame(fields)), 1), self.datasets, foot, margin=14))
