"""Where the classifier looks, on the clean picture and on the adversarial one."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from core.classifiers.verdicts import Guess, top_guesses
from core.experiments.experiment import Cost, Experiment, Finished
from core.experiments.report import Pictures, Report, Table, Value
from core.experiments.setup import Setup
from core.experiments.subject import Examination, Subject, on_each
from core.images.pixels import Pixels
from core.jobs import Job, Progress
from core.runs.run import Tensors

ROLES = ("Clean", "Adversarial")


@dataclass(frozen=True)
class Looks:
    """Its arrays are the two `pictures` and their `maps`."""

    guesses: tuple[Guess, ...]
    notes: tuple[str, ...]


def _examine(subject: Subject) -> Job[tuple[Looks, Tensors]]:
    yield Progress("Loading the classifier")
    from core.classifiers.activation import activation_maps
    from core.classifiers.loading import load_classifier

    example = subject.attack.example(subject.picture)
    pictures = np.stack([example.clean, example.adversarial])
    guesses = tuple(top_guesses(row, subject.classes, 1)[0] for row in subject.predict(pictures))
    classifier = load_classifier(subject.classes.identity.name, subject.context.device)
    maps = activation_maps(classifier, pictures, [guess.label.index for guess in guesses])
    return Looks(guesses, tuple(subject.notes)), {"pictures": pictures, "maps": maps}


def _overlay(picture: Pixels, evidence: NDArray[np.float32]) -> Pixels:
    smooth = cv2.resize(evidence, picture.shape[:2], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    heat = cv2.applyColorMap(np.rint(255 * smooth).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    return np.rint(0.45 * picture.mean(axis=2, keepdims=True) + 0.55 * heat).astype(np.uint8)


def _report(setup: Setup, done: Sequence[Finished[Examination, Looks]]) -> Report:
    guesses, pictures, maps = done[0].facts.guesses, done[0].arrays["pictures"], done[0].arrays["maps"]
    charts, rows = [], list[dict[str, Value]]()
    for role, guess, picture, evidence in zip(ROLES, guesses, pictures, maps, strict=True):
        views = [("The picture", picture), (f"Evidence for {guess.label.name}", _overlay(picture, evidence))]
        charts.append(Pictures(f"{role}: {guess.label.name}, {guess.confidence:.0%}", views))
        rows += [
            {
                "Picture": role,
                "Label": guess.label.name,
                "Row": y,
                "Column": x,
                "Evidence": round(float(value), 4),
            }
            for (y, x), value in np.ndenumerate(evidence)
        ]
    notes = ["Grad-CAM (Selvaraju et al., 2017). Each map is scaled to its own brightest point."]
    return Report([Table("Maps", rows)], charts, [*notes, *done[0].facts.notes])


EXPERIMENT = Experiment(
    name="attention",
    title="Where it looks",
    origin="",
    question="Which part of the picture gives the label?",
    asks=("runs", "models", "picture"),
    takes_one_attack=True,
    facts=Looks,
    plan=on_each(_examine, Cost(10)),
    report=_report,
)
