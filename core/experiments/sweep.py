"""Checking, estimating and running a study's cells."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from core.classifiers.description import title_of
from core.classifiers.installed import classifiers_at_hand, install, is_local
from core.experiments.attempt import classes_in
from core.experiments.experiment import Cell, Context
from core.experiments.setup import Setup
from core.experiments.study import open_study
from core.experiments.subject import to_try
from core.images import cifar
from core.images.folders import find_pictures
from core.jobs import Job, Progress, restated, spell_duration
from core.luta.estimate import Pace, measure_pace
from core.luta.records import TrainingProgress
from core.runs.store import exclusively

FEW_FORWARDS = 200
LOADING_SECONDS = 2.0  # of each cell
_paces: dict[tuple[str, str], Pace] = {}


@dataclass(frozen=True, kw_only=True)
class SweepProgress(Progress):
    finished: int
    doing: str
    training: TrainingProgress | None


@dataclass(frozen=True)
class Estimate:
    least: float  # seconds
    most: float
    untimed: tuple[str, ...]  # classifiers that are not fetched yet

    def __str__(self) -> str:
        span = " to ".join(dict.fromkeys(map(spell_duration, (self.least, self.most))))
        if self.untimed:
            return f"about {span} here, plus fetching and running {', '.join(map(title_of, self.untimed))}"
        return f"about {span} here"


def check(cells: Sequence[Cell], setup: Setup) -> Job[dict[str, str]]:
    """Fetches the classifiers and refuses what cannot work. Returns digests of their weights and photos."""
    classes_in.cache_clear()
    places = {*setup.data, *setup.others, *(pair.source for pair in setup.pairs if pair.has_own_photos)}
    digests = {f"the photos in {place}": _listing(place) for place in places if cells}
    for model in dict.fromkeys(cell.model for cell in cells):
        classes = (yield from install(model)).description
        digests[f"the weights of {model}"] = classes.identity.weights_sha256
        for cell in cells:
            if cell.model == model:
                cell.check(classes, setup)
        yield Progress("Checking the set-up")
    return digests


def _listing(place: str) -> str:
    digest = hashlib.sha256()
    for file in find_pictures([place]):
        on_disk = file.path.parent if cifar.is_batch(file.path.parent) else file.path
        with suppress(OSError):  # reading will skip it, and name it
            digest.update(b"%s %d\n" % (bytes(file.relative), on_disk.stat().st_size))
    return digest.hexdigest()


def estimate(cells: Sequence[Cell], device: str) -> Job[Estimate]:
    """Downloads nothing."""
    least = most = LOADING_SECONDS * len(cells)
    at_hand, untimed = classifiers_at_hand(), []
    count = cache(lambda places: len(to_try(list(find_pictures(places)), "", [])))
    for cell in cells:
        cost, key = cell.cost, (cell.model, device)
        forwards = cost.forwards + cost.forwards_per_other * count(cost.others)
        if cell.model not in at_hand and not is_local(cell.model):
            untimed.append(cell.model)
        elif cost.most_gradients or len(cells) * forwards > FEW_FORWARDS:
            pace = _paces[key] = _paces.get(key) or (yield from measure_pace(*key))
            share = max(1 / 16, min(1, cost.for_side / pace.side) ** 2) if cost.for_side else 1
            forward, gradient = share * pace.forward_seconds, share * pace.gradient_seconds
            least += forwards * forward + cost.least_gradients * gradient
            most += forwards * forward + cost.most_gradients * gradient
    return Estimate(least, most, tuple(dict.fromkeys(untimed)))


def sweep(folder: Path, device: str, checked: dict[str, str] | None = None) -> Job[None]:
    """Runs what is unfinished. Stopping it, or killing it, loses only the cell under way.

    `checked` is what `check` has just returned, if the caller has run it.
    """
    with exclusively(folder), ExitStack() as resources:
        study = open_study(folder)
        todo = study.unfinished
        context = Context(study.index.setup, study.folder, device, study.load()[1], resources)
        digests = checked or (yield from check([study.cells[place] for place in todo], context.setup))
        for what, digest in digests.items():
            context.require_unchanged(what, digest)
        count = len(study.cells)
        for finished, place in enumerate(todo, count - len(todo)):
            restate = partial(_as_part, finished, count, study.cells[place], [0.0])
            facts, arrays = yield from restated(study.cells[place].run(context), restate)
            study.save(place, facts, arrays, context.digests)


def _as_part(finished: int, count: int, cell: Cell, share: list[float], step: Progress) -> SweepProgress:
    """`share` remembers how far the cell has come, as each of its stages counts from zero."""
    training = step if isinstance(step, TrainingProgress) else None
    if step.total and (training or not cell.cost.most_gradients):
        share[0] = max(share[0], step.done / step.total)
    doing = f"{finished + 1} of {count}: {cell.name}. {step.stage}"
    return SweepProgress(
        "Running", finished + share[0], count, finished=finished, doing=doing, training=training
    )
