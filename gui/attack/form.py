"""The sentence that the user completes: make this classifier see these photos as that."""

from collections.abc import Callable, Sequence
from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QFrame, QScrollBar

from core.advfoolgen.settings import Kind
from core.images.samples import SAMPLES, sample_path
from core.runs.manifest import Inputs
from gui.attack.downloads import DatasetOffer
from gui.attack.generator_options import GeneratorOptions
from gui.attack.options import TrainingOptions
from gui.attack.photos import PhotoZone
from gui.attack.pickers import ClassifierPicker, TargetPicker
from gui.attack.recorder import ObjectRecorder
from gui.session import Session
from gui.widgets.basics import STRETCH, Choice, button, column, frame, label, row, scrolling, titled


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
        self.method = Choice[Kind | None](
            {None: "with LUTA", **{kind: f"with {kind.words}" for kind in Kind}}
        )
        self.method.setAccessibleName("Method")
        self.method.setMinimumWidth(170)
        self.generator_options = GeneratorOptions()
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
        self.method.currentIndexChanged.connect(self._show_method)
        self._lay_out()
        self._show_method()

    @property
    def inputs(self) -> Inputs:
        chosen = self.sources.chosen_class
        return Inputs(tuple(self.sources.places), tuple(self.others.places), chosen.key if chosen else None)

    @property
    def missing(self) -> str:
        """What to do before training can start, if anything."""
        if not self.sources.places:
            return "Add photos, or take a sample."
        if self.method.value is None and not self.target.target:
            return "Choose a target."
        if self._session.classifier is None:
            return "Waiting for the classifier…" if self._session.loading.busy else "Choose a classifier."
        return "Looking for pictures…" if self.sources.surveying.busy else ""

    def record_object(self) -> None:
        self.recorder = ObjectRecorder(self)
        self.recorder.recorded.connect(lambda folder: self.sources.set_places([str(folder)]))
        self.recorder.open()

    def start_from(self, dataset: Sequence[str]) -> None:
        """For a classifier with new classes, whose own photos these are."""
        self.target.clear()
        for zone in (self.others, self.sources):
            zone.set_places(dataset)

    def _show_method(self) -> None:
        kind = self.method.value
        for field in self._for_luta:
            field.setVisible(kind is None)
        self.generator_options.show_for(kind)
        self.sources.offer_classes(kind is None)
        self.changed.emit()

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
        self._for_luta = (
            titled("as", self.target),
            titled("and leave these alone", self.others),
            self.options,
        )
        fields = column(
            titled("Make", self.classifier, self.method),
            titled("see these photos", self.sources),
            *self._for_luta,
            self.generator_options,
            STRETCH,
            spacing=9,
        )
        fields.setContentsMargins(14, 10, 14, 0)
        scroll = scrolling(frame(fields))
        self._scroll_bar = QScrollBar()
        scroll.setVerticalScrollBar(self._scroll_bar)
        self._scroll_bar.rangeChanged.connect(self._keep_expert_settings_in_view)
        foot = column(self.datasets, row((self.hint, 1), self.train_button))
        foot.setContentsMargins(14, 4, 14, 12)
        self.setProperty("role", "card")
        self.setFixedWidth(372)
        self.setLayout(column((scroll, 1), foot, spacing=0))
