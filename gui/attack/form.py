"""The sentence that the user completes: make this classifier see these photos as that."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QFrame, QScrollArea, QScrollBar

from core.images.samples import SAMPLES, sample_path
from core.runs.manifest import Inputs
from gui.attack.downloads import DatasetOffer
from gui.attack.options import TrainingOptions
from gui.attack.photos import PhotoZone
from gui.attack.pickers import ClassifierPicker, TargetPicker
from gui.attack.recorder import ObjectRecorder
from gui.session import Session
from gui.widgets.basics import STRETCH, button, column, frame, label, row


class AttackForm(QFrame):
    changed = pyqtSignal()

    def __init__(self, session: Session, train: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self.classifier = ClassifierPicker(session)
        self.sources = PhotoZone(session, "Drop a folder or photos here", picks_a_class=True)
        self.camera_button = button("Camera…", self.record_object, "link")
        self.sources.links.insertWidget(2, self.camera_button)
        self.recorder: ObjectRecorder | None = None
        self.target = TargetPicker(session)
        self.others = PhotoZone(session, "Optional: photos of anything else")
        self.options = TrainingOptions(session)
        self.hint = label(role="muted", wrap=True)
        self.train_button = button("Train", train, "primary")
        self._offer_samples()
        self.datasets = DatasetOffer(session, (self.sources, self.others))

        for changed in (
            self.sources.changed,
            self.others.changed,
            self.target.textChanged,
            self.options.changed,
        ):
            changed.connect(self.changed)
        self.sources.changed.connect(self._use_the_other_classes)
        self._lay_out()

    @property
    def inputs(self) -> Inputs:
        chosen = self.sources.chosen_class
        return Inputs(tuple(self.sources.places), tuple(self.others.places), chosen.key if chosen else None)

    @property
    def missing(self) -> str:
        """What to do before training can start, if anything."""
        if not self.sources.places:
            return "Add photos, or take a sample."
        if not self.target.target:
            return "Choose a target."
        if self._session.classifier is None:
            return "Waiting for the classifier…" if self._session.loading.busy else "Choose a classifier."
        return "Looking for pictures…" if self.sources.surveying.busy else ""

    def record_object(self) -> None:
        self.recorder = ObjectRecorder(self)
        self.recorder.recorded.connect(lambda folder: self.sources.set_places([str(folder)]))
        self.recorder.open()

    def _use_the_other_classes(self) -> None:
        if self.sources.chosen_class and not self.others.places:
            self.others.set_places(self.sources.places)

    def _offer_samples(self) -> None:
        for name in SAMPLES:
            take = partial(self.sources.set_places, [str(sample_path(name))])
            self.sources.samples.addAction(name.capitalize(), take)
        self.sources.samples.addSeparator()

    def _keep_expert_settings_in_view(self) -> None:
        if self.options.unfold.isChecked():
            self._scroll_bar.setValue(self._scroll_bar.maximum())

    def _lay_out(self) -> None:
        steps = {"Make": self.classifier, "see these photos": self.sources, "as": self.target}
        steps["and leave these alone"] = self.others
        fields = column(
            *(column(label(words, "heading"), field, spacing=4) for words, field in steps.items()),
            self.options,
            STRETCH,
            spacing=9,
        )
        fields.setContentsMargins(14, 14, 14, 0)
        scroll = QScrollArea()
        scroll.setWidgetResizable(True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(frame(fields))
        self._scroll_bar = QScrollBar()
        scroll.setVerticalScrollBar(self._scroll_bar)
        self._scroll_bar.rangeChanged.connect(self._keep_expert_settings_in_view)
        foot = column(self.datasets, row((self.hint, 1), self.train_button))
        foot.setContentsMargins(14, 4, 14, 12)
        self.setProperty("role", "card")
        self.setFixedWidth(372)
        self.setLayout(column((scroll, 1), foot, spacing=0))
