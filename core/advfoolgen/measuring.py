"""A generator's effect beside its controls, on pictures that it never trained on."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np
import torch

from core.advfoolgen.drawing import load_artist
from core.advfoolgen.material import files_to_test, most_held_out, with_true_labels
from core.advfoolgen.records import ATTACK, CONTROL, EQUAL_CONTROL, NOISE
from core.attacks import misfit
from core.classifiers.accuracy import logits_of
from core.classifiers.devices import choose_device
from core.classifiers.prediction import open_predictor
from core.classifiers.verdicts import Predict
from core.effects import Effect, as_far_as, effect_of
from core.errors import FoolprintError
from core.images.labelled import Labelled, load_items
from core.images.store import PictureStore
from core.jobs import Job, as_part
from core.runs.run import GeneratorRun


def measure(
    run: GeneratorRun, epoch: int, unseen: Labelled, predict: Predict, device: torch.device
) -> Job[dict[str, Effect]]:
    settings, side, cleans = run.manifest.settings, run.manifest.classifier.side, unseen.pixels
    made = {ATTACK: load_artist(run.generator_path(epoch), settings, side, device).draw(cleans)}
    if (path := run.generator_path(epoch, control=True)).exists():
        made[CONTROL] = load_artist(path, settings, side, device).draw(cleans)
        made[EQUAL_CONTROL] = as_far_as(made[ATTACK], cleans, made[CONTROL].astype(np.float32) - cleans)
    grain = np.random.default_rng(settings.seed).standard_normal(cleans.shape, np.float32)
    made[NOISE] = as_far_as(made[ATTACK], cleans, grain)
    effects, stage = {}, "Measuring on held-out pictures"
    clean_logits = yield from as_part(0, len(made) + 1, stage, logits_of(predict, unseen, stage))
    for number, (name, pictures) in enumerate(made.items(), 1):
        job = effect_of(pictures, unseen, clean_logits, predict)
        effects[name] = yield from as_part(number, len(made) + 1, stage, job)
    return effects


def evaluate(
    run: GeneratorRun, places: Sequence[str], epoch: int | None, model: str | None, device: str
) -> Job[tuple[dict[str, Effect], list[str]]]:
    epoch = run.craft(epoch).epoch
    predictor = yield from open_predictor(model or run.manifest.classifier.name, device)
    problem = misfit(run.manifest.classifier, predictor.description.identity)
    if problem and not problem.usable:
        raise FoolprintError(problem.explanation)
    notes = [problem.explanation] if problem else []
    if run.manifest.settings.has_control and not run.generator_path(epoch, control=True).exists():
        notes.append("There is no control for this epoch until the run is resumed.")
    with closing(PictureStore(predictor.description.side)) as store:
        items = yield from load_items(files_to_test(places, predictor.description, notes), store, notes)
        seen = run.trained_on.contain(np.stack([item.fingerprint for item in items]))
        if seen.all():
            raise FoolprintError("No picture is left to measure on: the run trained on them all.")
        notes += [f"Pictures left out because the run trained on them: {seen.sum()}."] * bool(seen.any())
        unseen = Labelled.of(items, store)[~seen][: most_held_out(store.side)]
        unseen, _ = with_true_labels(unseen, (yield from logits_of(predictor, unseen, "Classifying")), notes)
        return (yield from measure(run, epoch, unseen, predictor, choose_device(device))), notes
