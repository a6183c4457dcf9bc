"""A saved attack as the subject of an experiment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np

from core.attacks import misfit
from core.classifiers.description import Description, title_of
from core.classifiers.prediction import Predictor, open_predictor
from core.classifiers.verdicts import Predict
from core.errors import FoolprintError
from core.experiments.experiment import PICTURE, Context, Cost
from core.experiments.setup import Setup
from core.images.dataset import DistinctReader, sample
from core.images.folders import PictureFile
from core.images.pixels import Pixels, prepare
from core.images.reading import read_picture
from core.jobs import Job
from core.luta.perturbation import Perturbation
from core.luta.settings import Norm
from core.metrics import Scorer
from core.runs.run import LutaRun, Tensors
from core.runs.store import open_luta_run


@dataclass(frozen=True)
class Subject:
    run: LutaRun
    attack: Perturbation  # at the classifier's input size
    classes: Description
    predict: Predict
    context: Context
    notes: list[str]
    clean_labels: dict[bytes, int]  # kept from one attack on this classifier to the next

    def scorer(self, attack: Perturbation) -> Scorer:
        return Scorer(attack, self.predict, self.clean_labels)

    @property
    def picture(self) -> Pixels:
        return read_picture(self.context.folder / PICTURE, self.classes.side)

    @property
    def gallery(self) -> list[Pixels]:
        """The run's own source pictures, if it never trained on them."""
        held_out = self.run.manifest.gallery.held_out
        return [prepare(picture, self.classes.side) for picture in self.run.gallery if held_out]

    def unseen(self, files: Sequence[PictureFile], role: str) -> Iterator[tuple[PictureFile, Pixels]]:
        """Without what the run trained on."""
        files = to_try(files, role, self.notes)
        reader, trained_on = DistinctReader(self.classes.side), self.run.trained_on
        for position, picture, mark in reader.read(files):
            if mark not in trained_on:
                yield files[position], picture
        self.notes.extend(reader.notes())


def to_try(files: Sequence[PictureFile], role: str, notes: list[str]) -> list[PictureFile]:
    """A dataset's own val or test folder, if it has one."""
    return sample([file for file in files if file.for_testing] or files, role, notes)


Examine: TypeAlias = Callable[[Subject], Job[tuple[Any, Tensors]]]


@dataclass(frozen=True)
class Examination:
    """The cell of every experiment on a saved attack."""

    folder: str
    model: str
    cost: Cost
    examine: Examine

    @property
    def name(self) -> str:
        return f"{self.folder} on {title_of(self.model)}"

    def check(self, classes: Description, setup: Setup) -> None:
        if not (aim := open_luta_run(Path(self.folder)).manifest.aim).fits(classes):
            raise FoolprintError(f"{classes.identity.title} does not have the classes of {aim}.")

    def run(self, context: Context) -> Job[tuple[Any, Tensors]]:
        run = open_luta_run(Path(self.folder))
        context.require_unchanged(
            f"the run in {self.folder}", f"{run.manifest.created} {run.manifest.iteration}"
        )

        def opened() -> Job[tuple[Predictor, dict[bytes, int]]]:
            return (yield from open_predictor(self.model, context.device)), {}

        predictor, clean_labels = yield from context.shared(self.model, opened)
        classes = predictor.description
        attack, notes = resized(run.attack, classes.side), []
        if attack is not run.attack:
            notes.append(f"For {classes.identity.title}, the pattern was resized to {classes.side} px.")
        made_for = run.manifest.classifier
        if made_for.name == classes.identity.name and (problem := misfit(made_for, classes.identity)):
            notes.append(problem.explanation)
        return (
            yield from self.examine(Subject(run, attack, classes, predictor, context, notes, clean_labels))
        )


def resized(attack: Perturbation, side: int) -> Perturbation:
    """Each pixel keeps its strength, so an l2 bound grows with the side."""
    if side == len(attack.values):
        return attack
    scale, settings = side / len(attack.values), attack.settings
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    values = np.asarray(cv2.resize(attack.values, (side, side), interpolation=interpolation), np.float32)
    eta = settings.eta * scale if settings.norm is Norm.L2 else settings.eta
    return replace(attack, values=values, settings=replace(settings, eta=eta))


def on_each(examine: Examine, cost: Cost) -> Callable[[Setup], list[Examination]]:
    """The plan that examines each attack on each classifier."""
    return lambda setup: [Examination(run, m, cost, examine) for m in setup.models for run in setup.runs]
