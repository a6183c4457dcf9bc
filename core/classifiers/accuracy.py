"""How often a classifier is right, and what it mistakes for what."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.classifiers.description import Description
from core.classifiers.verdicts import Predict, ranks
from core.errors import FoolprintError
from core.images.dataset import failure_notes, sample
from core.images.folders import require_pictures
from core.images.labelled import Labelled
from core.images.pixels import Logits
from core.images.reading import read_pictures
from core.jobs import Job, Progress
from core.metrics import Rate, rate

TOP_FIVE_FROM = 20  # classes; with fewer it says little
PIXELS_AT_ONCE = 8 * 224**2


@dataclass(frozen=True)
class Accuracy:
    top1: Rate
    top5: Rate | None
    confusion: tuple[tuple[int, int, int], ...]  # the true class, the answer, and how often

    @classmethod
    def of(cls, logits: Logits, labels: NDArray[np.int64]) -> "Accuracy":
        places = ranks(logits, labels)
        pairs = Counter(zip(labels.tolist(), logits.argmax(axis=1).tolist(), strict=True))
        return cls(
            Rate(int((places == 0).sum()), len(places)),
            rate((places < 5).tolist()) if logits.shape[1] >= TOP_FIVE_FROM else None,
            tuple((*pair, count) for pair, count in sorted(pairs.items())),
        )

    def __str__(self) -> str:
        top5 = f", top-5 {self.top5.value:.1%}" if self.top5 else ""
        return f"{self.top1.value:.1%} right ({self.top1.detail}){top5}"


def batch_for(side: int) -> int:
    return max(1, min(256, PIXELS_AT_ONCE // side**2))


def logits_of(predict: Predict, pictures: Labelled, stage: str) -> Job[Logits]:
    parts, logits = pictures.parts(batch_for(pictures.store.side)), []
    for done, part in enumerate(parts):
        logits.append(predict(part.pixels))
        yield Progress(stage, done, len(parts))
    return np.concatenate(logits)


def accuracy_on(
    places: Sequence[str], classes: Description, predict: Predict
) -> Job[tuple[Accuracy, list[str]]]:
    """On the class folders that the classifier has a name for: those under val or test, if there are any."""
    found, notes = require_pictures(places, classes), list[str]()
    known = [file for file in found if file.label is not None]
    if not known:
        example = classes.label(0).name
        raise FoolprintError(f'No folder in {", ".join(places)} is named after a class, such as "{example}".')
    if len(known) < len(found):
        notes.append(f"Pictures left out because their folder names no class: {len(found) - len(known):,}.")
    files = sample([file for file in known if file.for_testing] or known, "labelled", notes)
    logits, labels, failures = [], [], list[str]()
    for position, picture in read_pictures([file.path for file in files], classes.side, failures):
        logits.append(predict(picture[None])[0])
        labels.append(files[position].label)
        yield Progress("Measuring accuracy", position, len(files))
    if not logits:
        raise FoolprintError(failures[0])
    return Accuracy.of(np.stack(logits), np.array(labels)), notes + failure_notes(failures)
