"""The whole job: gather pictures, train a generator and then its control, measure both, save."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import torch
from torch import nn

from core.advfoolgen.drawing import Artist, save_generator
from core.advfoolgen.learner import Learner
from core.advfoolgen.material import Material, gather
from core.advfoolgen.measuring import measure
from core.advfoolgen.oracles import Gradients, Oracle, Queries
from core.advfoolgen.records import GeneratorProgress
from core.advfoolgen.settings import QUERY_PAIRS, Access, GeneratorSettings, Kind, training_batch
from core.classifiers.gradients import GradientEngine, gradient_engine
from core.classifiers.gradients.engine import require_gradients
from core.classifiers.gradients.probes import probe_pictures
from core.classifiers.gradients.smoothing import calibrate
from core.classifiers.installed import install
from core.classifiers.loading import Classifier, as_tensor, load_installed, predicting_with
from core.classifiers.verdicts import Predict
from core.errors import FoolprintError
from core.files import as_text, write_bytes
from core.images.pixels import Pixels
from core.images.samples import existing
from core.images.store import PictureStore
from core.jobs import Job, Progress
from core.luta.probe import Pool
from core.luta.records import Status
from core.runs import store as runs
from core.runs.manifest import Gallery, GeneratorManifest, Inputs
from core.runs.run import GeneratorRun, Tensors
from core.runs.store import MAX_GALLERY

SMOOTHING = 0.4
POINTS_PER_EPOCH, PREVIEWED = 8, 4
CHECKPOINT_SECONDS = 10


@dataclass(frozen=True)
class Opponent:
    classifier: Classifier
    oracle: Oracle
    predict: Predict

    @classmethod
    def of(cls, classifier: Classifier, access: Access, *, is_shielded: bool = False) -> "Opponent":
        """The usual engine takes one picture at a time from a network that it cannot record."""
        side, by_queries = classifier.description.side, access is Access.QUERIES
        network, smoothing = classifier.network, 0 if by_queries else SMOOTHING
        probes = probe_pictures(2, side, classifier.device)
        if not by_queries:  # refused now, before there is a run to leave behind
            with torch.enable_grad():
                require_gradients(network(probes.clone().requires_grad_()))
        if is_shielded or by_queries:
            temperatures = calibrate(network, probes, smoothing)
            engine = GradientEngine(network, 2 * training_batch(side), temperatures)
        else:
            engine = gradient_engine(network, side, classifier.device, smoothing)
        oracle = (
            Queries(lambda pixels: engine.logits(pixels).softmax(dim=1)) if by_queries else Gradients(engine)
        )
        return cls(classifier, oracle, predicting_with(engine.logits, classifier.device))


def train(
    model: str, device: str, places: Sequence[str], settings: GeneratorSettings, out: Path | None
) -> Job[GeneratorRun]:
    if out:
        runs.require_free(out)
    inputs = Inputs(tuple(map(existing, places)))
    opponent = yield from _load(model, device, settings)
    with closing(PictureStore(opponent.classifier.description.side)) as store:
        material = yield from gather(inputs.sources, opponent.classifier.description, opponent.predict, store)
        folder = (out or runs.unused_folder(settings.title)).resolve()
        with runs.exclusively(folder):
            run = begin(folder, settings, inputs, opponent.classifier, material)
            return (yield from carry_on(run, opponent, material))


def resume(
    folder: Path, device: str, moved: Sequence[str] = (), model: str | None = None
) -> Job[GeneratorRun]:
    """Continue to the result that an unbroken run gives."""
    with runs.exclusively(folder):
        run = runs.open_generator_run(folder)
        manifest = run.manifest
        opponent = yield from _load(model or manifest.classifier.name, device, manifest.settings)
        classes = opponent.classifier.description
        runs.require_same_weights(manifest, classes.identity, "resume")
        inputs = Inputs(tuple(map(existing, moved or manifest.inputs.sources)))
        with closing(PictureStore(classes.side)) as store:
            material = yield from gather(inputs.sources, classes, opponent.predict, store)
            runs.require_same_pictures(manifest, inputs, material.sha256)
            run = replace(run, manifest=replace(manifest, inputs=inputs, classifier=classes.identity))
            return (yield from carry_on(run, opponent, material))


def begin(
    folder: Path, settings: GeneratorSettings, inputs: Inputs, classifier: Classifier, material: Material
) -> GeneratorRun:
    # Only pictures that the classifier gets right when clean, as no other can be fooled.
    right = material.held_out_logits.argmax(axis=1) == material.held_out.labels
    unseen = [item for item, is_right in zip(material.held_out_items, right, strict=True) if is_right]
    shown = (unseen or material.training_items)[:MAX_GALLERY]
    manifest = GeneratorManifest(
        method=settings.kind,
        title=settings.title,
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        classifier=classifier.description.identity,
        settings=settings.for_pictures(len(material.training), classifier.description.side),
        inputs=inputs,
        pictures_sha256=material.sha256,
        training_pictures=len(material.training),
        gallery=Gallery(tuple(as_text(item.file.relative.name) for item in shown), bool(unseen)),
        notes=tuple(map(as_text, material.notes)),
    )
    gallery = material.training.store.take([item.row for item in shown])
    fingerprints = np.stack([item.fingerprint for item in material.training_items])
    tensors: Tensors = {"fingerprints": fingerprints, "preview": _above(*[gallery[:PREVIEWED]] * 2)}
    return runs.create_run(GeneratorRun(folder, manifest, tensors, gallery))


def carry_on(
    run: GeneratorRun, opponent: Opponent, material: Material, start: nn.Module | None = None
) -> Job[GeneratorRun]:
    """`start` is a generator to begin from."""
    settings, device = run.manifest.settings, opponent.classifier.device
    steps = settings.epochs * settings.steps_per_epoch(run.manifest.classifier.side)
    if run.manifest.iteration < steps:
        run = yield from _train(run, opponent.oracle, material, device, 0, start)
    if settings.has_control and run.manifest.iteration < 2 * steps:
        last = run.generator_path(settings.epochs)
        weights = last.read_bytes()
        try:
            run = yield from _train(run, None, material, device, steps, start)
        finally:
            if not last.exists():  # the folder was deleted meanwhile
                write_bytes(last, weights)
    effects = {}
    if material.held_out:
        effects = yield from measure(run, settings.epochs, material.held_out, opponent.predict, device)
    manifest = replace(run.manifest, effects=effects, status=Status.FINISHED)
    return runs.save_checkpoint(replace(run, manifest=manifest))


def _train(
    run: GeneratorRun,
    oracle: Oracle | None,
    material: Material,
    device: torch.device,
    offset: int,
    start: nn.Module | None,
) -> Job[GeneratorRun]:
    """It saves only at a point of the curve, so that resuming repeats nothing and skips nothing."""
    manifest, pictures, saved_at = run.manifest, material.training, time.monotonic()
    settings, side = manifest.settings, manifest.classifier.side
    per_epoch, batch = settings.steps_per_epoch(side), training_batch(side)
    steps = settings.epochs * per_epoch
    learner = Learner(settings, oracle, as_tensor(pictures[: 4 * batch].pixels, device))
    if manifest.iteration > offset:
        learner.restore(run.tensors)
    elif start:
        learner.generator.load_state_dict(start.state_dict())
    artist, kept = Artist(learner.generator, settings.noise, device), run
    tensors = {name: run.tensors[name] for name in ("fingerprints", "preview")}
    pool = Pool(np.arange(len(pictures)), material.logits.argmax(axis=1), is_source=True)
    aims = min(1 if settings.kind is Kind.GAP else 2, material.logits.shape[1] - 1)
    least_likely = np.argpartition(material.logits, aims, axis=1)[:, :aims]
    stage = "Training" if oracle else "Training the control"
    try:
        for step in range(manifest.iteration - offset, steps):
            dealt = pool.deal(batch, step, settings.seed)
            labels, targets = (
                torch.from_numpy(e).to(device) for e in (dealt.labels, least_likely[dealt.rows])
            )
            learner.step(as_tensor(pictures[dealt.rows].pixels, device), labels, targets, step, steps)
            epoch, rest = divmod(step + 1, per_epoch)
            if rest * POINTS_PER_EPOCH % per_epoch < POINTS_PER_EPOCH:
                point = learner.take_point((step + 1) / per_epoch)
                if rest == 0:
                    save_generator(run.generator_path(epoch, control=oracle is None), learner.generator)
                manifest = replace(manifest, iteration=offset + step + 1)
                if oracle:
                    queries = 2 * QUERY_PAIRS * len(dealt) * (step + 1) + len(pictures)
                    queries *= settings.access is Access.QUERIES
                    manifest = replace(
                        manifest, epochs=epoch, queries=queries, curve=(*manifest.curve, point)
                    )
                    tensors["preview"] = _above(run.gallery[:PREVIEWED], artist.draw(run.gallery[:PREVIEWED]))
                kept = replace(
                    run, manifest=manifest, tensors=tensors | ({} if step + 1 == steps else learner.state())
                )
                if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                    run = kept = _save(kept, saved_at)
                    manifest, saved_at = run.manifest, time.monotonic()
            yield GeneratorProgress(
                stage, step + 1, steps, curve=manifest.curve, preview=tensors["preview"], folder=run.folder
            )
    except (GeneratorExit, KeyboardInterrupt, FoolprintError):
        _save(kept, saved_at)
        raise
    return _save(kept, saved_at)


def _save(run: GeneratorRun, since: float) -> GeneratorRun:
    seconds = round(run.manifest.seconds + time.monotonic() - since, 2)
    return runs.save_checkpoint(replace(run, manifest=replace(run.manifest, seconds=seconds)))


def _load(model: str, device: str, settings: GeneratorSettings) -> Job[Opponent]:
    installed = yield from install(model)
    yield Progress("Loading the classifier")
    return Opponent.of(load_installed(installed, device), settings.access)


def _above(cleans: Pixels, made: Pixels) -> Pixels:
    return np.vstack([np.hstack(list(cleans)), np.hstack(list(made))])
