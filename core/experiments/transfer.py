"""Each attack against each classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.experiments.experiment import Cost, Experiment, Finished
from core.experiments.report import Heat, Report, Table, Value, percent, rate_columns
from core.experiments.setup import Setup
from core.experiments.subject import Examination, Subject, on_each
from core.images.folders import find_pictures
from core.jobs import Job, Progress
from core.metrics import Results
from core.runs.run import Tensors


@dataclass(frozen=True)
class Transferred:
    title: str
    trained_on: str
    results: Results
    notes: tuple[str, ...]


def _plan(setup: Setup) -> list[Examination]:
    each = 1 + 1 / max(1, len(setup.runs))  # a photo is classified clean only once
    return on_each(_examine, Cost(50 * each, others=setup.others, forwards_per_other=each))(setup)


def _examine(subject: Subject) -> Job[tuple[Transferred, Tensors]]:
    setup, manifest, classes = subject.context.setup, subject.run.manifest, subject.classes
    files = list(find_pictures(setup.data, classes))
    sources = [file for file in files if file.label is not None and manifest.aim.is_source(file.label)]
    if not sources and all(file.label is None for file in files):
        sources = files
        subject.notes.extend(
            ["The photos have no class folders, so all count as every attack's source."] * bool(files)
        )
    scorer = subject.scorer(subject.attack)
    for picture in (p for _, p in subject.unseen(sources, "source")) if sources else subject.gallery:
        scorer.add_sources(picture[None])
        yield Progress("Measuring fooling")
    for file, picture in subject.unseen(list(find_pictures(setup.others, classes)), "non-source"):
        scorer.add_others(picture[None], [file.label])
        yield Progress("Measuring leakage")
    if not sources:
        subject.notes.append(f"{manifest.title} was tried on the held-out photos kept with it, if any.")
    return Transferred(manifest.title, manifest.classifier.title, scorer.results(), tuple(subject.notes)), {}


def _report(setup: Setup, done: Sequence[Finished[Examination, Transferred]]) -> Report:
    found = {(each.cell.folder, each.cell.model): each.facts.results for each in done}
    attacks = {each.cell.folder: f"{each.facts.title}\n({each.facts.trained_on})" for each in done}
    columns = list(map(setup.title, setup.models))

    def heat(metric: str) -> Heat:
        values = [
            [percent(getattr(found.get((run, m)), metric, None)) for m in setup.models] for run in attacks
        ]
        names = list(attacks.values())
        return Heat(metric.capitalize(), "% of photos", "Attack", names, "Tried on", columns, values)

    rows: list[dict[str, Value]] = [
        {
            "Attack": each.facts.title,
            "Trained on": each.facts.trained_on,
            "Tried on": setup.title(each.cell.model),
        }
        | rate_columns("Fooling", each.facts.results.fooling)
        | rate_columns("Error", each.facts.results.error)
        | rate_columns("Leakage", each.facts.results.leakage)
        for each in done
    ]
    notes = list(dict.fromkeys(note for each in done for note in each.facts.notes))
    notes.insert(0, "Error is the share of photos that were right when clean and are now anything else.")
    return Report([Table("Transfer", rows)], [heat("fooling"), heat("error")], notes)


EXPERIMENT = Experiment(
    name="transfer",
    title="Transfer",
    origin="",
    question="Does one classifier's pattern fool another?",
    asks=("runs", "models", "data", "others"),
    facts=Transferred,
    plan=_plan,
    report=_report,
)
