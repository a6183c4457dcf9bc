"""The pictures that an untargeted attack trains on and is measured on, with their true labels."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.advfoolgen.settings import share_for
from core.classifiers.accuracy import logits_of
from core.classifiers.description import Description
from core.classifiers.verdicts import Predict
from core.errors import FoolprintError
from core.images.dataset import Item, sample
from core.images.folders import PictureFile, require_pictures
from core.images.labelled import NO_LABEL, Labelled, load_items, split_classes
from core.images.pixels import Logits
from core.images.store import PictureStore
from core.jobs import Job

MOST_TRAINING, FEWEST_TRAINING = 10_000, 2500  # at 32 px, and at any size
MOST_HELD_OUT, FEWEST_HELD_OUT = 1000, 200


@dataclass(frozen=True)
class Material:
    training: Labelled
    held_out: Labelled
    training_items: list[Item]
    held_out_items: list[Item]
    logits: Logits  # of the clean training pictures
    held_out_logits: Logits
    has_labels: bool
    notes: tuple[str, ...]
    sha256: str


def most_training(side: int) -> int:
    return max(FEWEST_TRAINING, int(MOST_TRAINING * share_for(side)))


def most_held_out(side: int) -> int:
    return int(np.clip(4 * MOST_HELD_OUT * share_for(side), FEWEST_HELD_OUT, MOST_HELD_OUT))


def gather(
    places: Sequence[str], classes: Description, predict: Predict, store: PictureStore
) -> Job[Material]:
    files, notes = require_pictures(places, classes), list[str]()
    limit = most_training(store.side)
    for_training, for_testing = ([file for file in files if file.for_testing == wanted] for wanted in (0, 1))
    if for_training and for_testing:
        files = sample(for_training, "training", notes, limit)
        files += sample(for_testing, "test", notes, most_held_out(store.side))
    else:
        files = sample(files, "source", notes, limit)
    items = yield from load_items(files, store, notes)
    training, held_out = split_classes(items, store, notes)
    held_out = held_out[: most_held_out(store.side)]
    everything = Labelled.of(training + held_out, store)
    logits = yield from logits_of(predict, everything, "Classifying the clean pictures")
    everything, has_labels = with_true_labels(everything, logits, notes)
    digest = hashlib.sha256(b"".join(store.digests[row] for row in everything.rows))
    digest.update(b"%d" % len(training))
    split = len(training)
    return Material(
        *(everything[:split], everything[split:], training, held_out, logits[:split], logits[split:]),
        has_labels,
        tuple(notes),
        digest.hexdigest(),
    )


def with_true_labels(pictures: Labelled, logits: Logits, notes: list[str]) -> tuple[Labelled, bool]:
    """Also says whether all came from class folders. Those count only if the classifier ever agrees."""
    if not np.isfinite(logits).all():
        raise FoolprintError("The classifier answers NaN for a clean picture: its weights are damaged.")
    answers = logits.argmax(axis=1)
    unknown = (pictures.labels == NO_LABEL) | (not (pictures.labels == answers).any())
    if unknown.any():
        notes.append(f"Pictures with no class folder, whose clean label counts as true: {unknown.sum():,}.")
    return replace(pictures, labels=np.where(unknown, answers, pictures.labels)), not unknown.any()


def files_to_test(places: Sequence[str], classes: Description, notes: list[str]) -> list[PictureFile]:
    files = require_pictures(places, classes)
    # Enough to reach past those that a run on the same folder took for training.
    limit = most_training(classes.side) + most_held_out(classes.side)
    own = [file for file in files if file.for_testing]
    return sample(own or files, "test", notes, most_held_out(classes.side) if own else limit)
