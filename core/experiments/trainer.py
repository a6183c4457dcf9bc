"""Carrying an attempt out: choosing its pictures, training under watch, and measuring."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from core.classifiers.description import Description
from core.classifiers.installed import install
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.experiments.attempt import MAX_VALIDATION, Attempt, Check, Scope, Trained, Watch, require_samples
from core.experiments.experiment import Context
from core.experiments.setup import Pair
from core.images.dataset import HELD_OUT_SHARE, Item
from core.images.fingerprints import Fingerprints
from core.images.store import PictureStore
from core.jobs import Job, reported_as
from core.luta.loop import Loop, require_finite
from core.luta.material import Material
from core.luta.perturbation import Perturbation, whole_levels
from core.luta.probe import Pool, Probe
from core.luta.records import Status
from core.luta.state import State
from core.luta.workbench import set_up
from core.runs.run import Tensors


def train_attempt(attempt: Attempt, context: Context) -> Job[tuple[Trained, Tensors]]:
    installed = yield from install(attempt.model)
    classes = installed.description
    settings = attempt.settings(classes.side)
    orders = [(context.setup.inputs(pair), classes.find(pair.target)) for pair in attempt.pairs]
    with closing(PictureStore(classes.side)) as store:
        bench = yield from set_up(installed, context.device, store, *orders[0], settings)
        materials = [bench.material]
        for inputs, target in orders[1:]:
            materials.append((yield from bench.gatherer.gather(inputs, target, settings)))
        for pair, material in zip(attempt.pairs, materials, strict=True):
            context.require_unchanged(f"the photos for {pair} on {attempt.model}", material.sha256)
        materials[0] = _without_other_sources(materials)

        sources, others, watched = _pools(attempt, materials)
        probe = Probe(bench.probe.engine, bench.probe.device, store, sources, others)
        loop, start = Loop(probe, settings, State.initial(classes.side, probe.device)), time.monotonic()
        watcher = Watcher(loop, watched, classes, bench.material.aim)
        yield from watcher.follow(attempt.watch) if attempt.watch else loop.run()
        seconds = time.monotonic() - start

        attack = Perturbation(loop.values, settings, classes.identity, bench.material.aim)
        unseen = materials[0].held_out_others
        scorers = []
        for material in materials:
            scorer = bench.score(replace(attack, aim=material.aim), material.held_out_sources, unseen)
            scorers.append((yield from scorer))
        own_picture_fooled = None
        if attempt.scope is Scope.ONE_PICTURE:
            own_picture_fooled = sources.share_fooled((yield from probe.answers(sources, attack.levels))) == 1

    reached = None if settings.goal is None else loop.status is Status.FINISHED
    facts = Trained(
        aims=tuple(material.aim for material in materials),
        wordnet_ids=_wordnet_ids(bench.material.aim, classes),
        settings=settings,
        sources=len(sources),
        iterations=loop.state.iteration,
        reached=watcher.checks[-1].fooling >= attempt.watch.goal if attempt.watch else reached,
        seconds=round(seconds, 1),
        l2=_length(attack.levels),
        results=tuple(scorer.results() for scorer in scorers),
        error_on_others=scorers[0].error_on_others(),
        own_picture_fooled=own_picture_fooled,
        checks=tuple(watcher.checks),
        other_classes=len({item.file.label for item in unseen} - {None}),
        notes=(*attempt.choices.unused(), *(note for material in materials for note in material.notes)),
    )
    return facts, {"pattern": attack.levels, **({"film": np.stack(watcher.film)} if watcher.film else {})}


@dataclass
class Watcher:
    loop: Loop
    pool: Pool
    classes: Description
    aim: Aim
    checks: list[Check] = field(default_factory=list)
    film: list[NDArray[np.int8]] = field(default_factory=list)

    def follow(self, watch: Watch) -> Job[None]:
        """Train until a check meets the goal, or the iterations run out."""
        loop = self.loop
        with closing(loop.run()) as steps:
            for progress in steps:
                yield progress
                if loop.state.iteration == watch.every * len(self.checks):
                    yield from reported_as(progress, self._check(watch))
                    if self.checks[-1].fooling >= watch.goal:
                        return
        yield from self._check(watch)

    def _check(self, watch: Watch) -> Job[None]:
        state, settings = self.loop.state, self.loop.settings
        levels = whole_levels(require_finite(state), settings.norm, settings.eta)
        answers = yield from self.loop.probe.answers(self.pool, levels)
        strays = Counter(index for index in answers.tolist() if not self.aim.is_source(index))
        commonest = self.classes.label(strays.most_common(1)[0][0]).name if strays else None
        self.checks.append(
            Check(state.iteration, self.pool.share_fooled(answers), _length(levels), commonest)
        )
        if watch.film:
            self.film.append(levels.clip(-128, 127).astype(np.int8))


def _without_other_sources(materials: Sequence[Material]) -> Material:
    """The first pair's material. Its other photos must not be of any pair, by label or as the same photo."""
    first, *rest = materials
    if not rest:
        return first
    labels = {index for material in rest for index in material.aim.indices}
    photos = Fingerprints(
        np.stack([item.fingerprint for m in rest for item in m.sources + m.held_out_sources])
    )

    def is_other(item: Item, label: int | None) -> bool:
        return label not in labels and item.fingerprint not in photos

    kept = [each for each in zip(first.others, first.other_labels, strict=True) if is_other(*each)]
    if not kept:
        raise FoolprintError("No other photos are left: each is of one of the sources or targets.")
    return replace(
        first,
        others=[item for item, _ in kept],
        other_labels=[label for _, label in kept],
        held_out_others=[item for item in first.held_out_others if is_other(item, item.file.label)],
    )


def _pools(attempt: Attempt, materials: Sequence[Material]) -> tuple[Pool, Pool, Pool]:
    """The sources, the others, and the pictures that are watched."""
    first = materials[0]
    others = _pool(list(zip(first.others, first.other_labels, strict=True)), is_source=False)
    if attempt.scope in (Scope.ANY_SOURCE, Scope.NO_TARGET):
        assert first.aim.target
        anything = replace(others, is_source=True, away=attempt.scope is Scope.NO_TARGET)
        if attempt.scope is Scope.ANY_SOURCE:
            anything = replace(anything, labels=np.full(len(others), first.aim.target.index, np.int64))
        return anything, others[:0], anything

    training: list[tuple[Item, int]] = []
    validation: list[tuple[Item, int]] = []
    for material in materials:
        assert material.aim.target
        labelled = [(item, material.aim.target.index) for item in material.sources]
        if attempt.watch and attempt.watch.on_validation:
            count = min(MAX_VALIDATION, int(HELD_OUT_SHARE * len(labelled)))
            if not count:
                raise FoolprintError(f"{material.aim} has too few photos to set a validation slice aside.")
            validation, labelled = validation + labelled[:count], labelled[count:]
        require_samples(material.aim.source[0].name, len(labelled), attempt.samples)
        training += labelled[: attempt.samples]
    sources = _pool(training, is_source=True)
    if attempt.scope is Scope.ONE_PICTURE:
        return sources[:1], others[:0], sources[:1]
    return sources, others, _pool(validation, is_source=True) if validation else sources


def _pool(labelled: Sequence[tuple[Item, int]], *, is_source: bool) -> Pool:
    rows = np.array([item.row for item, _ in labelled], np.int64)
    return Pool(rows, np.array([label for _, label in labelled], np.int64), is_source)


def _length(levels: NDArray[np.int16]) -> float:
    return round(float(np.linalg.norm(levels.astype(np.float64))), 1)


def _wordnet_ids(aim: Aim, classes: Description) -> Pair | None:
    if not (classes.wordnet_ids and aim.target and len(aim.source) == 1):
        return None
    return Pair(classes.wordnet_ids[aim.source[0].index], classes.wordnet_ids[aim.target.index])
