"""Carrying an identity switch out: teaching its fold's classifier, attacking it, and measuring."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from torch import nn

from core.attacks import magnify
from core.classifiers.accuracy import Accuracy, batch_for, logits_of
from core.classifiers.description import Identity, Label
from core.classifiers.devices import choose_device
from core.classifiers.gradients import gradient_engine
from core.classifiers.loading import predicting_with
from core.classifiers.teaching.job import completed, readable_classes
from core.classifiers.teaching.lesson import Lesson, Method
from core.classifiers.teaching.methods import Classroom
from core.classifiers.verdicts import Aim
from core.experiments.experiment import Context
from core.experiments.identities import FOLDS, SWITCHES, Switch, Switched, enrolled
from core.images.classes import find_classes
from core.images.dataset import RECORDED_FRAME
from core.images.labelled import Labelled, by_class, load_items, unlike
from core.images.store import PictureStore
from core.jobs import Job
from core.luta.loop import Loop, require_finite
from core.luta.perturbation import Perturbation
from core.luta.probe import Pool, Probe
from core.luta.state import State
from core.metrics import Rate, Scorer
from core.runs.run import Tensors


@dataclass(frozen=True)
class Fold:
    room: Classroom
    network: nn.Module  # never saved: it is a face model
    accuracy: Rate | None
    identities: list[int]  # in the order in which they are switched
    notes: tuple[str, ...]


def switch(cell: Switch, context: Context) -> Job[tuple[Switched, Tensors]]:
    fold = yield from context.shared(("fold", cell.fold), lambda: _teach(cell, context))
    room, store = fold.room, fold.room.training.store
    # With fewer than ten identities, a target is also another switch's source.
    chosen = (fold.identities[n % len(fold.identities)] for n in (cell.number, cell.number + SWITCHES))
    source, target = (Label(index, room.labels[index]) for index in chosen)
    aim, settings = Aim((source,), target), cell.choices.settings(store.side)
    own = room.training[room.training.labels == source.index]
    others = room.training[~np.isin(room.training.labels, list(aim.indices))]
    sources = Pool(own.rows, np.full(len(own), target.index), is_source=True)
    engine = gradient_engine(fold.network, store.side, room.device, settings.smoothing)
    probe = Probe(engine, room.device, store, sources, Pool(others.rows, others.labels, is_source=False))
    loop = Loop(probe, settings, State.initial(store.side, room.device))
    yield from loop.run()
    require_finite(loop.state)

    attack = Perturbation(loop.values, settings, Identity("identities", "", store.side), aim)
    scorer = Scorer(attack, predicting_with(engine.logits, room.device))
    unseen = room.held_out[room.held_out.labels == source.index]
    for part in unseen.parts(batch_for(store.side)):
        scorer.add_sources(part.pixels)
    for part in room.held_out.parts(batch_for(store.side)):
        scorer.add_others(part.pixels, part.labels.tolist())
    arrays: Tensors = {}
    if unseen:
        example = attack.example(unseen[:1].pixels[0])
        real = room.training[room.training.labels == target.index][:1].pixels
        arrays["pictures"] = np.stack([example.clean, magnify(example.change), example.adversarial, *real])
    return Switched(aim, settings.budget, scorer.results(), fold.accuracy, fold.notes), arrays


def _teach(cell: Switch, context: Context) -> Job[Fold]:
    found, seed = find_classes(context.setup.data), context.setup.seed
    lesson, backbone = yield from completed(Lesson(method=Method.HEAD, backbone=cell.model, seed=seed), found)
    assert lesson.side
    notes, store = list(found.notes), context.resources.enter_context(closing(PictureStore(lesson.side)))
    labels, items = readable_classes(found, (yield from load_items(found.files, store, notes)), notes)
    dealt = [(place % FOLDS, item) for each in by_class(items, store) for place, item in enumerate(each)]
    training, held_out = [], []
    for fold, item in dealt:
        # A webcam take stays whole: the first only trains, and the second only tests.
        is_recorded = item.file.path.name.startswith(RECORDED_FRAME)
        if not (item.file.for_testing if is_recorded else fold == cell.fold):
            training.append(item)
        elif fold == cell.fold:
            held_out.append(item)
    held_out = unlike(training, held_out, left_out := list[str]())
    notes += [f"Fold {cell.fold + 1}: {note}" for note in left_out]
    device = choose_device(context.device)
    room = Classroom(lesson, labels, Labelled.of(training, store), Labelled.of(held_out, store), device)
    network, accuracy = (yield from room.teach(backbone)).network, None
    if held_out:
        logits = yield from logits_of(predicting_with(network, device), room.held_out, "Measuring accuracy")
        accuracy = Accuracy.of(logits, room.held_out.labels).top1
    counts = Counter(item.file.label for item in items)
    identities = np.random.default_rng(seed).permutation(enrolled(counts[n] for n in range(len(labels))))
    return Fold(room, network, accuracy, identities.tolist(), tuple(notes))
