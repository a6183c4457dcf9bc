"""Measuring a saved run on any folders of pictures that it never trained on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from core.attacks import misfit
from core.classifiers.prediction import open_predictor
from core.errors import FoolprintError
from core.images.dataset import DistinctReader
from core.images.folders import PictureFile, find_class_pictures, no_pictures_in, require_pictures
from core.images.pixels import Pixels
from core.images.reading import READ_AHEAD
from core.jobs import Job, Progress
from core.metrics import Results, Scorer
from core.runs.run import LutaRun


@dataclass(frozen=True)
class Evaluation:
    results: Results
    notes: tuple[str, ...]


def evaluate(
    run: LutaRun, sources: Sequence[str], others: Sequence[str], device: str, model: str | None = None
) -> Job[Evaluation]:
    aim = run.attack.aim
    predictor = yield from open_predictor(model or run.manifest.classifier.name, device)
    classes = predictor.description
    problem = misfit(run.manifest.classifier, classes.identity)
    if problem and not problem.usable:
        raise FoolprintError(problem.explanation)
    if not aim.fits(classes):
        raise FoolprintError(f"{classes.identity.title} does not have the classes of {aim}.")
    source_files = list(find_class_pictures(sources, classes, aim.source))
    if not source_files:
        raise no_pictures_in(sources)
    other_files = require_pictures(others, classes) if others else []

    scorer, reader, trained_on = Scorer(run.attack, predictor), DistinctReader(classes.side), run.trained_on
    seen_in_training = 0

    def score(
        files: list[PictureFile], stage: str, add: Callable[[Pixels, list[int | None]], object]
    ) -> Job[None]:
        nonlocal seen_in_training
        distinct = reader.read(files)
        while batch := list(islice(distinct, READ_AHEAD)):
            unseen = {position: picture for position, picture, mark in batch if mark not in trained_on}
            seen_in_training += len(batch) - len(unseen)
            if unseen:
                add(np.stack(list(unseen.values())), [files[position].label for position in unseen])
            yield Progress(stage, batch[-1][0], len(files))

    yield from score(source_files, "Measuring fooling", lambda batch, _: scorer.add_sources(batch))
    yield from score(other_files, "Measuring leakage", scorer.add_others)
    notes = [problem.explanation] if problem else []
    if seen_in_training:
        notes.append(f"Pictures left out because the run trained on them: {seen_in_training}.")
    return Evaluation(scorer.results(), (*notes, *reader.notes()))
