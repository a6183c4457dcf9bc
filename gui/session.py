"""The one classifier, attack and picture that all pages share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal

from core.attacks import Attack, Example, Misfit, misfit
from core.classifiers.description import DEFAULT_CLASSIFIER, Description
from core.classifiers.verdicts import Aim, Predict
from core.errors import FoolprintError
from core.images.pixels import Pixels
from core.runs.refinements import Refined
from core.runs.store import Run
from core.worker import Worker
from gui.tasks import Task, describe


@dataclass(frozen=True, eq=False)
class Added:
    """A picture that the user brought."""

    name: str
    pixels: Pixels
    path: Path | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    name: str
    pixels: Pixels
    unseen: bool  # by the current run's training


@dataclass(frozen=True, eq=False)
class RemoteClassifier:
    """It lives in a worker process: `predict` blocks, so call it from a task."""

    description: Description
    predict: Predict


class Session(QObject):
    classifier_changed = pyqtSignal()
    run_changed = pyqtSignal()
    pictures_changed = pyqtSignal()
    example_changed = pyqtSignal()  # another picture, strength or refinement
    trouble = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.model, self.device = DEFAULT_CLASSIFIER, "auto"
        self.classifier: RemoteClassifier | None = None
        self.run: Run | None = None
        self.pictures: list[Picture] = []
        self.picture: Picture | None = None
        self.strength = 1.0
        self.refined: Refined | None = None  # while refining is switched on
        self._being_refined: list[Picture] = []
        self.added: list[Added] = []
        self.predicting = Worker()
        self.training = Worker(background=True)
        self.errands = Worker(background=True)  # PDFs, which should not wait for training
        self.fetching = Worker(background=True)  # nor for a download
        self.experimenting = Worker(background=True)
        self.loading = Task(self)
        self.loading.succeeded.connect(self._classifier_loaded)
        self.loading.failed.connect(self.trouble)
        self.fetching_for_a_talk = Task(self)
        self.fetching_for_a_talk.succeeded.connect(self._fetched)
        self.fetching_for_a_talk.failed.connect(self.trouble)
        self.refining = Task(self)
        self.refining.succeeded.connect(self._refinement_arrived)
        self.refining.failed.connect(self.trouble)
        for given_up in (self.refining.failed, self.refining.stopped):
            given_up.connect(lambda: self.set_refining(False))

    def use_classifier(self, model: str, device: str | None = None) -> None:
        device = device or self.device
        if (model, device) == (self.model, self.device) and (self.classifier or self.loading.busy):
            return
        self.model, self.device, self.classifier = model, device, None
        self.loading.run_in(self.predicting, "core.classifiers.prediction:keep_loaded", model, device)
        self.classifier_changed.emit()

    def fetch_for_a_talk(self) -> None:
        if not self.fetching_for_a_talk.busy:
            self.fetching_for_a_talk.run_in(self.fetching, "core.offline:fetch_classifiers")

    def use_run(self, run: Run | None, *, keep_classifier: bool = False) -> None:
        self._abandon_refining()
        self.run, self.strength, self.refined = run, 1.0, None
        self._list_pictures()
        if run and not keep_classifier and (self.classifier is None or self.misfit):
            self.use_classifier(run.manifest.classifier.name)
        self.run_changed.emit()

    def retitle(self, title: str) -> None:
        if self.run:
            self.run = replace(self.run, manifest=replace(self.run.manifest, title=title))
            self.run_changed.emit()

    def add_pictures(self, added: Sequence[Added]) -> None:
        paths = {each.path for each in added} - {None}
        self.added = [*added, *(each for each in self.added if each.path not in paths)]
        self._list_pictures()

    def remove_added_pictures(self) -> None:
        self.added = []
        self._list_pictures()

    def show_picture(self, picture: Picture) -> None:
        self.picture = picture
        self.example_changed.emit()

    def set_strength(self, strength: float) -> None:
        if strength != self.strength:
            self.strength = strength
            self.example_changed.emit()

    def set_refining(self, wanted: bool) -> None:
        self._abandon_refining()
        self.refined = Refined(self.run.attack) if wanted and self.run else None
        self.example_changed.emit()

    def refine_missing(self, pictures: Sequence[Picture]) -> bool:
        """With refining switched on, start on any of these that still need it. Returns whether any does."""
        cleans = [picture.pixels for picture in pictures]
        if self.refined is None or all(map(self.refined.has, cleans)):
            self._abandon_refining()
            return False
        if not self.refining.busy or self._being_refined != list(pictures):
            self._being_refined = list(pictures)
            worker = self.errands if self.training.busy else self.training  # the latter has torch loaded
            self.refining.run_in(
                worker, "core.runs.refinements:refine_pictures", self.run, cleans, self.device
            )
        return True

    @property
    def attack(self) -> Attack | None:
        return self.refined or (self.run.attack if self.run else None)

    @property
    def example(self) -> Example | None:
        return (
            self.attack.example(self.picture.pixels, self.strength) if self.attack and self.picture else None
        )

    @property
    def misfit(self) -> Misfit | None:
        if self.run is None or self.classifier is None:
            return None
        return misfit(self.run.attack, self.classifier.description.identity)

    @property
    def judge(self) -> RemoteClassifier | None:
        """The classifier, if the current attack's pictures can be given to it."""
        return None if self.misfit and not self.misfit.usable else self.classifier

    @property
    def aim(self) -> Aim | None:
        """The attack's aim, if the current classifier has the classes that it speaks of."""
        if self.run is None or self.classifier is None:
            return None
        return self.run.attack.aim if self.run.attack.aim.fits(self.classifier.description) else None

    def close(self) -> None:
        for worker in (self.training, self.experimenting, self.errands, self.fetching, self.predicting):
            worker.close()

    @contextmanager
    def reporting_trouble(self) -> Iterator[None]:
        try:
            yield
        except (FoolprintError, OSError) as error:
            self.trouble.emit(describe(error))

    def _classifier_loaded(self, description: Description) -> None:
        logits = "core.classifiers.prediction:resident_logits"
        self.classifier = RemoteClassifier(
            description, partial(self.predicting.run, logits, self.model, self.device)
        )
        self.classifier_changed.emit()

    def _fetched(self, titles: list[str]) -> None:
        self.use_classifier(self.model)  # if it had failed to load for want of a network
        self.trouble.emit(f"Ready without a network: {', '.join(titles)}.")

    def _abandon_refining(self) -> None:
        self.refining.abandon()
        self._being_refined = []

    def _refinement_arrived(self, new: Refined) -> None:
        if self.refined:
            self.refined = replace(self.refined, pictures={**self.refined.pictures, **new.pictures})
            self.example_changed.emit()

    def _list_pictures(self) -> None:
        self.pictures = []
        if run := self.run:
            gallery, side = run.manifest.gallery, run.manifest.classifier.side
            self.added = [each for each in self.added if len(each.pixels) == side]  # others suit another size
            self.pictures += [Picture(a.name, a.pixels, not run.has_seen(a.pixels)) for a in self.added]
            self.pictures += [
                Picture(n, p, gallery.held_out) for n, p in zip(gallery.names, run.gallery, strict=False)
            ]
        self.picture = self.pictures[0] if self.pictures else None
        self.pictures_changed.emit()
        self.example_changed.emit()
