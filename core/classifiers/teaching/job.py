"""The whole job: from class folders to a measured model folder."""

import statistics
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from core.classifiers.accuracy import Accuracy, logits_of
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.devices import choose_device
from core.classifiers.installed import Installed, install
from core.classifiers.loading import predicting_with
from core.classifiers.model_folder import unused_folder, write_model_folder
from core.classifiers.own_code import is_function
from core.classifiers.preprocessing import MAX_SIDE, MIN_SIDE
from core.classifiers.teaching.lesson import Lesson, Method, Taught
from core.classifiers.teaching.methods import Classroom
from core.errors import FoolprintError
from core.files import as_text, require_writable_folder
from core.images.classes import ClassFolders, find_classes, require_two_classes
from core.images.dataset import MIN_PICTURES_TO_HOLD_OUT, Item
from core.images.labelled import Labelled, load_items, split_classes
from core.images.reading import read_whole
from core.images.samples import existing
from core.images.store import PictureStore
from core.jobs import Job, Progress

SMALL_SIDE = 64  # pictures up to this size keep it
SCRATCH_SIDE, SCRATCH_PICTURES = 48, 10_000  # a backbone gains nothing on many pictures this small
MOST_NAMED = 8


def teach(
    places: Sequence[str], lesson: Lesson, out: Path | None, device: str, name: str = ""
) -> Job[tuple[Path, Taught]]:
    """With no `out`, the result goes into the data folder under `name`."""
    if out:
        require_writable_folder(out)
    start, places, place = time.monotonic(), [existing(each) for each in places], choose_device(device)
    yield Progress("Looking for class folders")
    found = find_classes(places)
    require_two_classes(found.names, found.notes)
    lesson, backbone = yield from completed(lesson, found)
    assert lesson.side
    notes = list(found.notes)
    with closing(PictureStore(lesson.side)) as store:
        labels, items = readable_classes(found, (yield from load_items(found.files, store, notes)), notes)
        training, held_out = (Labelled.of(part, store) for part in split_classes(items, store, notes))
        pupil = yield from Classroom(lesson, labels, training, held_out, place).teach(backbone)
        accuracy = None
        if held_out:
            predict = predicting_with(pupil.network, place)
            logits = yield from logits_of(predict, held_out, "Measuring on held-out pictures")
            accuracy = Accuracy.of(logits, held_out.labels)
    readable = pupil.config.get("label_descriptions", {})
    classes = tuple(readable.get(label, label).partition(", ")[0] if readable else label for label in labels)
    taught = Taught(
        lesson=replace(lesson, epochs=pupil.epochs),
        classes=classes,
        places=tuple(places),
        training_pictures=len(training),
        accuracy=accuracy,
        seconds=round(time.monotonic() - start, 1),
        curve=pupil.curve,
        notes=tuple(
            map(as_text, (*_cautions(classes, held_out, on_imagenet=bool(readable and backbone)), *notes))
        ),
    )
    usual = unused_folder(name or Path(places[0]).name)
    save = partial(
        write_model_folder, model=pupil.model, config=pupil.config, report=msgspec.json.encode(taught)
    )
    try:
        save(folder := (out or usual).resolve())
    except FoolprintError as error:
        if out is None:
            raise
        save(usual)
        raise FoolprintError(f"{error} The classifier is saved in {usual} instead.") from error
    return folder, taught


def completed(lesson: Lesson, found: ClassFolders) -> Job[tuple[Lesson, Installed | None]]:
    """With the method and the input size that suit these pictures."""
    own_side, method = _usual_side(found), lesson.method
    if method is None:
        is_plenty = own_side <= SCRATCH_SIDE and len(found.files) >= SCRATCH_PICTURES
        method = Method.SCRATCH if is_plenty and not lesson.backbone else Method.HEAD
    if method is Method.SCRATCH:
        return replace(lesson, method=method, side=lesson.side or min(own_side, SMALL_SIDE)), None
    if is_function(lesson.backbone or ""):
        raise FoolprintError("A backbone must be a timm classifier or a model folder, not a function.")
    backbone = yield from install(lesson.backbone or DEFAULT_CLASSIFIER)
    side = lesson.side or (own_side if own_side <= SMALL_SIDE else backbone.description.side)
    return replace(lesson, method=method, backbone=backbone.description.identity.name, side=side), backbone


def readable_classes(
    found: ClassFolders, items: Sequence[Item], notes: list[str]
) -> tuple[tuple[str, ...], list[Item]]:
    """Without the classes of which no picture could be read."""
    places = {old: new for new, old in enumerate(sorted({item.file.label or 0 for item in items}))}
    if lost := [name for index, name in enumerate(found.names) if index not in places]:
        notes.append(f"Classes left out, as each picture is unreadable or a copy: {_some(lost)}.")
    labels = tuple(found.names[index] for index in places)
    require_two_classes(labels, notes)
    return labels, [
        replace(item, file=replace(item.file, label=places[item.file.label or 0])) for item in items
    ]


def _usual_side(found: ClassFolders) -> int:
    sides = []
    for file in found.files[:: max(1, len(found.files) // 9)]:
        with suppress(FoolprintError):
            sides.append(min(read_whole(file.path, 2 * SMALL_SIDE).shape[:2]))
    return max(MIN_SIDE, statistics.median_low(sides or [MAX_SIDE]))


def _cautions(classes: Sequence[str], held_out: Labelled, *, on_imagenet: bool) -> list[str]:
    tested = Counter(held_out.labels.tolist())
    untested = [name for index, name in enumerate(classes) if not tested[index]]
    too_few = f"Not tested, as it takes {MIN_PICTURES_TO_HOLD_OUT} distinct pictures to hold some out"
    overlap = (
        "These are ImageNet's classes. If the pictures are ImageNet's too, as Tiny ImageNet's are, the "
        "backbone was trained on them, and the accuracy is too high."
    )
    return [f"{too_few}: {_some(untested)}."] * bool(untested) + [overlap] * on_imagenet


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * bool(names[MOST_NAMED:])
