"""Carrying one bout of the arena out."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from core.advfoolgen.settings import Access, GeneratorSettings, Kind
from core.advfoolgen.training import Opponent, begin, carry_on
from core.classifiers.accuracy import logits_of
from core.defences.catalogue import Defence
from core.experiments.arena import Bout, Fought
from core.experiments.contest import Contender
from core.experiments.experiment import WORK, Context
from core.experiments.ground import Defended, Ground, ground_for
from core.images.labelled import Labelled
from core.images.pixels import Pixels
from core.jobs import Job
from core.luta.records import Status
from core.runs.manifest import Inputs
from core.runs.run import GeneratorRun, Tensors
from core.runs.store import (
    MANIFEST,
    delete_run,
    open_generator_run,
    require_same_pictures,
    require_same_weights,
)


def fight(bout: Bout, context: Context) -> Job[tuple[Fought, Tensors]]:
    ground = yield from ground_for(context, bout.model, context.setup.data)
    contender, defence, last = bout.contender, bout.defence, bout.preset.generator_epochs
    known = last // 2 if contender.has_epochs else last  # the epoch that the defender has seen

    def images(pictures: Labelled, epoch: int) -> Job[Pixels]:
        if contender.rival:
            return (yield from ground.search(contender.rival, pictures))
        run = yield from _generator(ground, context, contender)
        return ground.artist(run, epoch, control=contender is Contender.CONTROL).draw(pictures.pixels)

    if defence.learns_from_the_attack:
        taught_on = yield from ground.once((contender, "training"), lambda: images(ground.attacked, known))
        defended = yield from ground.defended(defence, taught_on)
    else:
        defended = yield from ground.once(defence, lambda: ground.defended(defence, None))
    fresh, other = (yield from ground.once((contender, "test"), lambda: images(ground.tested, last))), None
    if contender.has_epochs and defence.learns_from_the_attack:
        other = yield from images(ground.tested, known)
    elif contender.rival and defence is not Defence.NONE:
        other = yield from ground.search(contender.rival, ground.tested, defended)
    elif contender is Contender.GAP and defence is not Defence.NONE:
        other = yield from _adapted_gap(ground, context, defended, defence)
    notes = ground.material.notes
    if contender is Contender.QUERY_ONLY:
        queries = (yield from _generator(ground, context, contender)).manifest.queries
        notes = (f"The query-only generator asked the classifier {queries:,} times.", *notes)
    facts = Fought(
        defended.accuracy,
        (yield from defended.effect_of(fresh)),
        None if other is None else (yield from defended.effect_of(other)),
        notes,
    )
    shown = int(np.argmax(defended.clean_logits.argmax(axis=1) == ground.tested.labels))
    pictures = np.stack([ground.tested[shown : shown + 1].pixels[0], fresh[shown]])
    return facts, {"pictures": pictures} if defence is Defence.NONE else {}


def _generator(ground: Ground, context: Context, contender: Contender) -> Job[GeneratorRun]:
    """An ordinary run inside the study, so it resumes, and the window can open it."""
    settings = GeneratorSettings(
        kind=Kind.GAP if contender is Contender.GAP else Kind.ADVFOOLGEN,
        access=Access.QUERIES if contender is Contender.QUERY_ONLY else Access.GRADIENTS,
        epochs=ground.preset.generator_epochs,
        seed=ground.seed,
    )
    folder = context.folder / WORK / f"{settings.kind}-{settings.access}"
    run = _begun(folder, settings, ground, context)
    if run.manifest.status is Status.FINISHED:
        return run
    return (yield from carry_on(run, Opponent.of(ground.classifier, settings.access), ground.material))


def _adapted_gap(ground: Ground, context: Context, defended: Defended, defence: Defence) -> Job[Pixels]:
    settings = GeneratorSettings(kind=Kind.GAP, epochs=ground.preset.adapting_epochs, seed=ground.seed)
    opponent = Opponent.of(defended.classifier, settings.access, is_shielded=defence.transform is not None)
    logits = yield from logits_of(
        opponent.predict, ground.material.training, "Classifying the clean pictures"
    )
    # The extra class is the least likely of all, and the last thing to aim at.
    material = replace(ground.material, logits=logits[:, : defended.alarm], held_out=ground.tested[:0])
    folder = context.folder / WORK / f"gap-against-{defence.name.lower()}"
    original = yield from _generator(ground, context, Contender.GAP)
    start = ground.artist(original, original.manifest.epochs).generator
    run = yield from carry_on(_begun(folder, settings, ground, context), opponent, material, start)
    made = ground.artist(run, settings.epochs).draw(ground.tested.pixels)
    delete_run(folder)  # it names a classifier that it was not trained on
    return made


def _begun(folder: Path, settings: GeneratorSettings, ground: Ground, context: Context) -> GeneratorRun:
    if (folder / MANIFEST).exists():
        run = open_generator_run(folder)
        require_same_weights(run.manifest, ground.classifier.description.identity, "resume")
        require_same_pictures(run.manifest, run.manifest.inputs, ground.material.sha256)
        return run
    return begin(folder, settings, Inputs(context.setup.data), ground.classifier, ground.material)
