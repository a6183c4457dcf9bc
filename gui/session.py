"""The one classifier, attack and picture that all pages share."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from core.attacks import Attack, Craft, Crafted, Example, Misfit, misfit
from core.baselines.rivals import Rival, Rivalry
from core.classifiers.description import DEFAULT_CLASSIFIER, Description
from core.classifiers.verdicts import Aim, Predict
from core.defences.catalogue import Transform
from core.defences.transforms import defended, in_words
from core.errors import FoolprintError
from core.files import as_text
from core.images.pixels import Pixels
from core.runs.refinements import Refining
from core.runs.run import GeneratorRun, LutaRun, Run
from core.worker import Worker
from gui.crafting import Crafting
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
    defences: str = ""  # in words, to follow its title


@dataclass(frozen=True)
class Dials:
    """Which of a generator's pictures to make. None is the last epoch, and the noise that it trained with."""

    epoch: int | None = None
    noise: float | None = None
    draw: int = 0


class Session(QObject):
    classifier_changed = pyqtSignal()
    judge_changed = pyqtSignal()  # another classifier, or other defences in front of it
    run_changed = pyqtSignal()
    pictures_changed = pyqtSignal()
    example_changed = pyqtSignal()  # another picture, strength, rival, epoch or refinement
    trouble = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.model, self.device = DEFAULT_CLASSIFIER, "auto"
        self.classifier: RemoteClassifier | None = None
        self.run: Run | None = None
        self.pictures: list[Picture] = []
        self.picture: Picture | None = None
        self.strength = 1.0
        self.refined = False
        self.rival: Rival | None = None  # it takes the place of the run's own attack
        self.dials = Dials()
        self.defences = frozenset[Transform]()
        self._for_printing: list[Picture] = []
        self._by_rivals: dict[Craft, Crafted] = {}
        self.added: list[Added] = []
        self.predicting = Worker()
        self.training = Worker(background=True)
        self.errands = Worker(background=True)  # PDFs, which should not wait for training
        self.fetching = Worker(background=True)  # nor for a download
        self.experimenting = Worker(background=True)
        self.teaching = Worker(background=True)
        self.classifier_changed.connect(self.judge_changed)
        self.loading = Task(self)
        self.loading.succeeded.connect(self._classifier_loaded)
        self.loading.failed.connect(self.trouble)
        self.fetching_for_a_talk = Task(self)
        self.fetching_for_a_talk.succeeded.connect(self._fetched)
        self.fetching_for_a_talk.failed.connect(self.trouble)
        self.crafting = Crafting(self, self._wishes, lambda: (self.spare_worker, self.device))
        self.crafting.arrived.connect(self.example_changed)
        self.crafting.failed.connect(self.trouble)
        for given_up in (self.crafting.failed, self.crafting.stopped):
            given_up.connect(self._go_back_to_the_run)
        self.example_changed.connect(self.crafting.supply)

    def use_classifier(self, model: str, device: str | None = None, *, afresh: bool = False) -> None:
        device = device or self.device
        if (
            not afresh
            and (model, device) == (self.model, self.device)
            and (self.classifier or self.loading.busy)
        ):
            return
        self.model, self.device, self.classifier = model, device, None
        self.loading.run_in(self.predicting, "core.classifiers.prediction:keep_loaded", model, device)
        self._follow_the_classifier()

    def fetch_for_a_talk(self) -> None:
        if not self.fetching_for_a_talk.busy:
            self.fetching_for_a_talk.run_in(self.fetching, "core.offline:fetch_classifiers")

    def use_run(self, run: Run | None, *, keep_classifier: bool = False) -> None:
        self.run, self.strength, self.refined, self.rival, self.dials = run, 1.0, False, None, Dials()
        self._choose_craft()
        self._list_pictures(keep_current=True)
        if run and not keep_classifier and (self.classifier is None or self.misfit):
            self.use_classifier(run.manifest.classifier.name)
        self.run_changed.emit()

    def retitle(self, title: str) -> None:
        if self.run:
            manifest: Any = replace(self.run.manifest, title=title)
            self.run = replace(self.run, manifest=manifest)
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
        self.crafting.try_again()
        self.example_changed.emit()

    def set_strength(self, strength: float) -> None:
        if strength != self.strength:
            self.strength = strength
            self.example_changed.emit()

    def set_refining(self, wanted: bool) -> None:
        self.refined = wanted and self.can_refine
        self._renew_craft()

    def set_rival(self, rival: Rival | None) -> None:
        self.rival, self.refined = rival, False
        self._renew_craft()

    def set_dials(self, dials: Dials) -> None:
        if dials != self.dials:
            self.dials = dials
            self._renew_craft()

    def set_defences(self, defences: Collection[Transform]) -> None:
        self.defences = frozenset(defences)
        if self.classifier:
            self.classifier = self._remote(self.classifier.description)
        self.judge_changed.emit()

    def craft_for_printing(self, pictures: Sequence[Picture]) -> bool:
        """Start on any of these that the attack has yet to make. Returns whether there is one."""
        self._for_printing = list(pictures)
        self.crafting.supply()
        return bool(self.crafting.attack and self.crafting.attack.missing(each.pixels for each in pictures))

    @property
    def spare_worker(self) -> Worker:
        return self.errands if self.training.busy else self.training  # the latter has torch loaded

    @property
    def can_refine(self) -> bool:
        return isinstance(self.run, LutaRun) and self.rival is None

    @property
    def side(self) -> int | None:
        """Of the pictures at hand."""
        if self.run:
            return self.run.manifest.classifier.side
        return self.classifier.description.side if self.classifier else None

    @property
    def attack(self) -> Attack | None:
        universal = self.run.attack if isinstance(self.run, LutaRun) and self.rival is None else None
        return self.crafting.attack or universal

    @property
    def example(self) -> Example | None:
        """None while it is being made, too."""
        attack, picture = self.attack, self.picture
        if attack and picture and attack.has(picture.pixels):
            return attack.example(picture.pixels, self.strength)
        return None

    @property
    def misfit(self) -> Misfit | None:
        if self.run is None or self.classifier is None:
            return None
        found = misfit(self.run.manifest.classifier, self.classifier.description.identity)
        return None if found and found.usable and self.rival else found  # a rival attacks the current one

    @property
    def judge(self) -> RemoteClassifier | None:
        """The classifier, if the current attack's pictures can be given to it."""
        return None if self.misfit and not self.misfit.usable else self.classifier

    @property
    def aim(self) -> Aim | None:
        """The attack's aim for the current picture, if the classifier has the classes that it speaks of."""
        if isinstance(self.run, LutaRun) and self.rival is None:
            return self.fitting(self.run.manifest.aim)
        attack, picture = self.attack, self.picture
        if attack and picture and attack.has(picture.pixels):
            return self.fitting(attack.example(picture.pixels).aim)
        return None

    def fitting(self, aim: Aim) -> Aim | None:
        return aim if self.classifier and aim.fits(self.classifier.description) else None

    def close(self) -> None:
        savers = self.training, self.experimenting
        for worker in (*savers, self.teaching, self.errands, self.fetching, self.predicting):
            worker.close()

    @contextmanager
    def reporting_trouble(self) -> Iterator[None]:
        try:
            yield
        except (FoolprintError, OSError) as error:
            self.trouble.emit(describe(error))

    def _classifier_loaded(self, description: Description) -> None:
        self.classifier = self._remote(description)
        self._follow_the_classifier()

    def _remote(self, description: Description) -> RemoteClassifier:
        logits = "core.classifiers.prediction:resident_logits"
        predict = partial(self.predicting.run, logits, self.model, self.device)
        return RemoteClassifier(description, defended(predict, self.defences), in_words(self.defences))

    def _follow_the_classifier(self) -> None:
        if self.rival or isinstance(self.run, GeneratorRun):
            self._choose_craft()
        if self.run is None and self.classifier:
            self._list_pictures(keep_current=True)
        elif self.rival or isinstance(self.run, GeneratorRun):
            self.example_changed.emit()
        self.classifier_changed.emit()

    def _fetched(self, titles: list[str]) -> None:
        self.use_classifier(self.model)  # if it had failed to load for want of a network
        self.trouble.emit(f"Ready without a network: {', '.join(titles)}.")

    def _renew_craft(self) -> None:
        self._choose_craft()
        self.example_changed.emit()

    def _choose_craft(self) -> None:
        run, judge, previous = self.run, self.judge, self.crafting.attack
        if previous and isinstance(previous.craft, Rivalry):  # they are slow, and are compared back and forth
            self._by_rivals[previous.craft] = previous
        # The same weights may have moved since the run was trained.
        model, attack = self.model if self.classifier and not self.misfit else None, None
        if self.rival:
            if judge:
                rivalry = Rivalry(self.rival, judge.description.identity)
                attack = self._by_rivals.get(rivalry, Crafted(rivalry))
        elif isinstance(run, GeneratorRun) and run.manifest.epochs:
            if judge:
                attack = Crafted(run.craft(self.dials.epoch, self.dials.noise, self.dials.draw, model))
        elif isinstance(run, LutaRun) and self.refined:
            attack = Crafted(Refining(run, model), stand_in=run.attack)
        self.crafting.use(attack)

    def _wishes(self) -> list[list[Pixels]]:
        attack = self.crafting.attack
        current = [self.picture] if self.picture and not self.refined else []  # refining waits to be printed
        groups = current, self._for_printing, self.pictures if attack and attack.craft.is_quick else []
        return [[picture.pixels for picture in group if picture in self.pictures] for group in groups]

    def _go_back_to_the_run(self) -> None:
        if self.refined or self.rival:
            self.set_rival(None)
        else:
            self.example_changed.emit()

    def _list_pictures(self, *, keep_current: bool = False) -> None:
        run, previous = self.run, self.picture if keep_current else None
        if side := self.side:
            self.added = [each for each in self.added if len(each.pixels) == side]  # others suit another size
        self.pictures = [
            Picture(as_text(a.name), a.pixels, not (run and run.has_seen(a.pixels))) for a in self.added
        ]
        if run:
            gallery = run.manifest.gallery
            self.pictures += [
                Picture(n, p, gallery.held_out) for n, p in zip(gallery.names, run.gallery, strict=False)
            ]
        # Two attacks are best compared on one picture.
        same = [p for p in self.pictures if previous and np.array_equal(p.pixels, previous.pixels)]
        self.picture = next(iter(same or self.pictures), None)
        self.pictures_changed.emit()
        self.example_changed.emit()
