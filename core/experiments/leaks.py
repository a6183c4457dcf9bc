"""Which other classes an attack turns into its target, beside noise of the same size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.experiments.experiment import Cost, Experiment, Finished
from core.experiments.report import Bars, Pictures, Report, Series, Table, Value, percent, rate_columns
from core.experiments.setup import Setup
from core.experiments.subject import Examination, Subject, on_each
from core.images.folders import require_pictures
from core.images.pixels import Pixels
from core.jobs import Job, Progress
from core.metrics import Rate, Results
from core.runs.run import Tensors

MOST_SHOWN = 12


@dataclass(frozen=True)
class Leak:
    name: str
    leakage: Rate


@dataclass(frozen=True)
class Leaks:
    """Its array, `pictures`, shows the first few classes."""

    aim: Aim
    attack: Results
    noise: Results
    error_on_others: tuple[Rate | None, Rate | None]
    classes: tuple[Leak, ...]  # most leaks first
    notes: tuple[str, ...]


def _plan(setup: Setup) -> list[Examination]:
    return on_each(_examine, Cost(150, others=setup.others, forwards_per_other=3))(setup)


def _examine(subject: Subject) -> Job[tuple[Leaks, Tensors]]:
    attack, classes = subject.attack, subject.classes
    # Shuffling keeps every norm, and destroys the pattern.
    shuffled = np.random.default_rng(subject.context.setup.seed).permutation(attack.levels.ravel())
    noise = replace(attack, values=shuffled.reshape(attack.values.shape).astype(np.float32))
    scorers = [subject.scorer(each) for each in (attack, noise)]
    for picture in subject.gallery:
        for scorer in scorers:
            scorer.add_sources(picture[None])
        yield Progress("Measuring fooling")
    files = require_pictures(subject.context.setup.others, classes)
    tried, leaked, examples = Counter[int](), Counter[int](), dict[int, Pixels]()
    for done, (file, picture) in enumerate(subject.unseen(files, "non-source")):
        scorers[1].add_others(picture[None], [file.label])
        for label, answer in scorers[0].add_others(picture[None], [file.label]):
            tried[label] += 1
            if attack.aim.target and answer == attack.aim.target.index:
                leaked[label] += 1
                examples.setdefault(label, picture)
        yield Progress("Measuring leakage", done, len(files))
    if not tried:
        raise FoolprintError(
            "No photo is left: the run trained on them, or they are of its source or target."
        )
    order = sorted(tried, key=lambda label: (-leaked[label], tried[label], label))
    facts = Leaks(
        attack.aim,
        scorers[0].results(),
        scorers[1].results(),
        (scorers[0].error_on_others(), scorers[1].error_on_others()),
        tuple(Leak(classes.label(label).name, Rate(leaked[label], tried[label])) for label in order),
        tuple(subject.notes),
    )
    shown = [attack.example(examples[label]).adversarial for label in order[:MOST_SHOWN] if label in examples]
    return facts, {"pictures": np.stack(shown)} if shown else {}


def _report(setup: Setup, done: Sequence[Finished[Examination, Leaks]]) -> Report:
    facts, pictures = done[0].facts, done[0].arrays.get("pictures", ())
    names = ("The attack", "Noise of the same norm")
    rates = [
        {"Fooling": results.fooling, "Leakage": results.leakage, "Error on others": error}
        for results, error in zip((facts.attack, facts.noise), facts.error_on_others, strict=True)
    ]
    control: list[dict[str, Value]] = [
        {"Perturbation": name} | {k: v for metric in each.items() for k, v in rate_columns(*metric).items()}
        for name, each in zip(names, rates, strict=True)
    ]
    series = [
        Series(n, range(3), list(map(percent, each.values()))) for n, each in zip(names, rates, strict=True)
    ]
    captions = (f"{each.name}\n{each.leakage.hits} of {each.leakage.count}" for each in facts.classes)
    charts = (
        Pictures("The classes that leak most", list(zip(captions, pictures, strict=False))),
        Bars(str(facts.aim), "% of photos", list(rates[0]), series),
    )
    by_class: list[dict[str, Value]] = [
        {"Class": each.name} | rate_columns("Leakage", each.leakage) for each in facts.classes
    ]
    notes = [
        "The noise is the attack's own values, shuffled. Fooling is on the run's own held-out photos.",
        "A photo with no label counts under what the classifier takes it for when clean.",
    ]
    return Report([Table("Classes", by_class), Table("Control", control)], charts, [*notes, *facts.notes])


EXPERIMENT = Experiment(
    name="leaks",
    title="What leaks",
    origin="",
    question="Which other classes fall for it? Would noise do as much?",
    asks=("runs", "models", "others", "seed"),
    needs_others=True,
    takes_one_attack=True,
    facts=Leaks,
    plan=_plan,
    report=_report,
)
