"""The whole job: gather pictures, train with checkpoints, measure on the held-out ones, save."""

import time
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from core.classifiers.installed import install
from core.errors import FoolprintError
from core.files import as_text
from core.images.samples import existing
from core.images.store import PictureStore
from core.jobs import Job
from core.luta.loop import Loop, require_finite, to_array, to_image
from core.luta.material import Material
from core.luta.probe import Probe
from core.luta.records import Status
from core.luta.settings import Choices, Recipe
from core.luta.state import State
from core.luta.workbench import Workbench, set_up
from core.runs import store as runs
from core.runs.manifest import Gallery, Inputs, LutaManifest
from core.runs.run import LutaRun, Tensors
from core.runs.store import MAX_GALLERY

CHECKPOINT_SECONDS = 10
UNMOVED = Inputs(())
RESUMING_STATE = ("first_moment", "second_moment", "latent")


def train(
    model: str, device: str, inputs: Inputs, target: str, choices: Choices, out: Path | None
) -> Job[LutaRun]:
    if out:
        runs.require_free(out)
    installed = yield from install(model)
    label, settings = installed.description.find(target), choices.settings(installed.description.side)
    inputs = _absolute(inputs)
    with closing(PictureStore(installed.description.side)) as store:
        bench = yield from set_up(installed, device, store, inputs, label, settings)
        material, side = bench.material, store.side
        settings = choices.settings(side, len(material.sources) + len(material.others))
        shown = (material.held_out_sources or material.sources)[:MAX_GALLERY]
        manifest = LutaManifest(
            title=str(material.aim),
            created=datetime.now(UTC).isoformat(timespec="milliseconds"),
            classifier=installed.description.identity,
            aim=material.aim,
            choices=choices,
            settings=settings,
            inputs=inputs,
            pictures_sha256=material.sha256,
            training_sources=len(material.sources),
            training_others=len(material.others),
            gallery=Gallery(
                tuple(as_text(item.file.path.name) for item in shown), bool(material.held_out_sources)
            ),
            notes=tuple(map(as_text, (*choices.unused(), *material.notes))),
        )
        loop = Loop(bench.probe, settings, State.initial(side, bench.probe.device))
        folder = (out or runs.unused_folder(manifest.title)).resolve()
        with runs.exclusively(folder):
            gallery = store.take([item.row for item in shown])
            run = runs.create_run(LutaRun(folder, manifest, _tensors(loop, material), gallery))
            return (yield from _carry_on(run, loop, bench))


def harden(
    folder: Path,
    device: str,
    out: Path | None,
    moved: Inputs = UNMOVED,
    model: str | None = None,
    restated: Mapping[str, Any] | None = None,
) -> Job[LutaRun]:
    """A new run for paper, from the pictures, target and choices of an earlier one."""
    manifest = runs.open_luta_run(folder).manifest
    assert manifest.aim.target
    choices = replace(manifest.choices, **{"recipe": Recipe.PRINT, "iterations": None, **(restated or {})})
    inputs, target = manifest.inputs.updated(moved), manifest.aim.target.key
    return (yield from train(model or manifest.classifier.name, device, inputs, target, choices, out))


def resume(
    folder: Path,
    device: str,
    moved: Inputs = UNMOVED,
    model: str | None = None,
    target: str | None = None,
    restated: Mapping[str, Any] | None = None,
) -> Job[LutaRun]:
    """Continue to the result that an unbroken run gives.

    The first command may be repeated: its pictures and classifier may have moved, but nothing may differ.
    """
    with runs.exclusively(folder):
        run = runs.open_luta_run(folder)
        manifest, side = run.manifest, run.manifest.classifier.side
        installed = yield from install(model or manifest.classifier.name)
        runs.require_same_weights(manifest, installed.description.identity, "resume")
        assert manifest.aim.target
        if target and installed.description.find(target) != manifest.aim.target:
            raise FoolprintError(f"Cannot resume: the run's target is {manifest.aim.target.name}.")
        restated_choices = replace(manifest.choices, **(restated or {}))
        if restated and restated_choices.settings(side) != manifest.choices.settings(side):
            changed = [name for name, value in restated.items() if value != getattr(manifest.choices, name)]
            raise FoolprintError(
                f"Cannot resume with another {' or '.join(changed)} than the run began with."
            )
        inputs = _absolute(manifest.inputs.updated(moved))
        with closing(PictureStore(side)) as store:
            bench = yield from set_up(
                installed, device, store, inputs, manifest.aim.target, manifest.settings
            )
            runs.require_same_pictures(manifest, inputs, bench.material.sha256)
            run = replace(
                run, manifest=replace(manifest, inputs=inputs, classifier=installed.description.identity)
            )
            return (yield from _carry_on(run, _restore(run, bench.probe), bench))


def _absolute(inputs: Inputs) -> Inputs:
    sources, others = (tuple(map(existing, places)) for places in (inputs.sources, inputs.others))
    return replace(inputs, sources=sources, others=others)


def _carry_on(run: LutaRun, loop: Loop, bench: Workbench) -> Job[LutaRun]:
    saved_at = time.monotonic()

    def checkpoint() -> None:
        nonlocal run, saved_at
        require_finite(loop.state)
        now = time.monotonic()
        manifest = replace(
            run.manifest,
            status=loop.status,
            iteration=loop.state.iteration,
            best_fooling_ratio=loop.best[0] if loop.best else None,
            curve=loop.curve,
            seconds=round(run.manifest.seconds + now - saved_at, 2),
        )
        run = runs.save_checkpoint(replace(run, manifest=manifest, tensors=_tensors(loop, bench.material)))
        saved_at = now

    try:
        for progress in loop.run():
            yield replace(progress, folder=run.folder)
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                checkpoint()
    except (GeneratorExit, KeyboardInterrupt):
        with suppress(FoolprintError):  # the previous checkpoint stands
            checkpoint()
        raise
    checkpoint()
    results = yield from bench.measure(run.attack)
    return runs.save_checkpoint(replace(run, manifest=replace(run.manifest, results=results)))


def _tensors(loop: Loop, material: Material) -> Tensors:
    tensors: Tensors = {
        "perturbation": loop.values,
        "fingerprints": material.fingerprints,
    }
    if loop.status is Status.UNFINISHED:
        tensors |= {name: to_array(getattr(loop.state, name)) for name in RESUMING_STATE}
        if loop.best:
            tensors["best"] = to_array(loop.best[1])
    return tensors


def _restore(run: LutaRun, probe: Probe) -> Loop:
    manifest = run.manifest
    images = {name: to_image(array, probe.device) for name, array in run.tensors.items() if array.ndim == 3}
    perturbation = images["perturbation"]
    # A run that was stopped while being measured takes no more steps, and has kept nothing for them.
    state = State(manifest.iteration, perturbation, *(images.get(n, perturbation) for n in RESUMING_STATE))
    ratio = manifest.best_fooling_ratio
    best = None if ratio is None else (ratio, images.get("best", perturbation))
    return Loop(probe, manifest.settings, state, manifest.curve, best, manifest.status)
