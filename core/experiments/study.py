"""A study is an experiment with its set-up, in a folder that gains a file for each finished cell."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import safetensors
import safetensors.numpy

from core.classifiers.description import DEFAULT_CLASSIFIER
from core.errors import FoolprintError
from core.experiments.catalogue import find_experiment
from core.experiments.experiment import PICTURE, WORK, Cell, Experiment, Finished
from core.experiments.report import MOST_CHARTS, Report
from core.experiments.setup import Pair, Setup, located
from core.files import atomically, data_folder, decode_versioned, require_empty, unused_path, write_bytes
from core.images.pixels import Pixels
from core.images.reading import write_png
from core.images.samples import existing
from core.runs import ready_made
from core.runs.run import Tensors
from core.runs.store import exclusively, read_manifest

FORMAT_VERSION = 1
INDEX, CELLS = "study.json", "cells"
MAX_CELLS = 5000
NEEDED = {"pairs": "a pair of classes", "runs": "an attack", "norms": "a bound", "strengths": "a strength"}


@dataclass(frozen=True, kw_only=True)
class Index:
    format_version: int = FORMAT_VERSION
    experiment: str
    created: str
    setup: Setup


@dataclass(frozen=True)
class Study:
    folder: Path
    index: Index

    @property
    def experiment(self) -> Experiment[Any, Any]:
        return find_experiment(self.index.experiment)

    @cached_property
    def cells(self) -> list[Cell]:
        return list(self.experiment.plan(self.index.setup))

    @property
    def unfinished(self) -> list[int]:
        return [place for place in range(len(self.cells)) if not self._path(place).exists()]

    @property
    def is_empty(self) -> bool:
        return len(self.unfinished) == len(self.cells) and not (self.folder / WORK).exists()

    def save(self, place: int, facts: object, arrays: Tensors, digests: dict[str, str]) -> None:
        described = {"cell": self.cells[place].name, "facts": facts, "digests": digests}
        metadata = {name: msgspec.json.encode(value).decode() for name, value in described.items()}
        write_bytes(self._path(place), safetensors.numpy.save(arrays, metadata))

    def load(self) -> tuple[list[Finished[Any, Any]], dict[str, str]]:
        """The finished cells, and the digests of the weights and photos that they were measured on."""
        finished, digests = [], dict[str, str]()
        for place in sorted(set(range(len(self.cells))) - set(self.unfinished)):
            try:
                with safetensors.safe_open(self._path(place), "numpy") as file:
                    metadata, names = file.metadata(), file.keys()
                    arrays = {name: file.get_tensor(name) for name in names}
                facts = msgspec.json.decode(metadata["facts"], type=self.experiment.facts)
                digests |= msgspec.json.decode(metadata["digests"], type=dict[str, str])
            except (safetensors.SafetensorError, msgspec.DecodeError, KeyError, TypeError) as error:
                raise FoolprintError(f"{self._path(place)} is damaged. Delete it and resume.") from error
            finished.append(Finished(self.cells[place], facts, arrays))
        return finished, digests

    def report(self) -> Report:
        finished, _ = self.load()
        report = self.experiment.report(self.index.setup, finished) if finished else Report((), ())
        if len(finished) < len(self.cells):
            unfinished = f"Unfinished: {len(finished)} of {len(self.cells)} parts are done."
            charts = [replace(chart, title=f"{chart.title} (unfinished)") for chart in report.charts]
            report = replace(report, charts=charts, notes=[unfinished, *report.notes])
        if len(report.charts) > MOST_CHARTS:
            cut = f"The figure shows the first {MOST_CHARTS} of {len(report.charts)} charts."
            report = replace(report, notes=[cut, *report.notes])
        return report

    def _path(self, place: int) -> Path:
        return self.folder / CELLS / f"{place + 1:04}.safetensors"


def completed(experiment: Experiment[Any, Any], setup: Setup) -> Setup:
    """With its default classifier, without repetitions, and with paths that hold from any folder."""
    if experiment.needs_data and not setup.data:
        raise FoolprintError("This experiment needs a dataset.")
    if experiment.needs_others and not (setup.others or setup.data):
        raise FoolprintError("This experiment needs photos of other things.")
    for name, words in NEEDED.items():
        if name in experiment.asks and not getattr(setup, name):
            raise FoolprintError(f"This experiment needs {words}.")
    runs = tuple(ready_made.portable(ready_made.resolve(Path(run)).absolute()) for run in setup.runs)
    of_runs = tuple(read_manifest(Path(run)).classifier.name for run in runs)
    models = (str(Path(name).resolve()) if Path(name).is_dir() else name for name in setup.models)
    pairs = (Pair(located(pair.source, has_dataset=bool(setup.data)), pair.target) for pair in setup.pairs)
    listed: dict[str, Any] = {
        "runs": runs,
        "models": tuple(models) or of_runs or (DEFAULT_CLASSIFIER,),
        "pairs": pairs,
        "data": map(existing, setup.data),
        "others": map(existing, setup.others),
        **{name: getattr(setup, name) for name in ("classes", "norms", "strengths")},
    }
    distinct: dict[str, Any] = {name: tuple(dict.fromkeys(values)) for name, values in listed.items()}
    setup = replace(setup, **distinct)
    if experiment.takes_one_attack and len(setup.runs + setup.models) > 2:
        raise FoolprintError("This experiment takes one attack and one classifier.")
    if (count := len(experiment.plan(setup))) > MAX_CELLS:
        raise FoolprintError(f"That makes {count:,} parts. An experiment takes at most {MAX_CELLS:,}.")
    return setup


def studies_folder() -> Path:
    return data_folder() / "studies"


def create_study(
    experiment: Experiment[Any, Any], setup: Setup, picture: Pixels | None, out: Path | None
) -> Study:
    """Takes a completed set-up."""
    folder = (out or unused_path(studies_folder(), experiment.name)).resolve()
    require_empty(folder)
    created = datetime.now(UTC).isoformat(timespec="milliseconds")
    index = Index(experiment=experiment.name, created=created, setup=setup)
    with atomically(folder) as draft:
        write_bytes(draft / INDEX, msgspec.json.format(msgspec.json.encode(index)) + b"\n")
        if picture is not None:
            write_png(draft / PICTURE, picture)
        if folder.exists():
            folder.rmdir()
    return Study(folder, index)


def open_study(folder: Path) -> Study:
    if not (folder / INDEX).is_file():
        raise FoolprintError(f"{folder} is not a study: it has no {INDEX}.")
    return Study(folder.resolve(), decode_versioned(folder / INDEX, Index, FORMAT_VERSION))


def list_studies(experiment: str) -> list[Study]:
    """Those in the data folder that open, newest first."""
    studies = []
    for path in studies_folder().glob(f"[!.]*/{INDEX}"):
        with suppress(FoolprintError):
            studies.append(open_study(path.parent))
    wanted = (study for study in studies if study.index.experiment == experiment)
    return sorted(wanted, key=lambda study: study.index.created, reverse=True)


def delete_study(study: Study) -> None:
    """Exported files, and anything else that the user put in the folder, stay."""
    with exclusively(study.folder):
        for name in (CELLS, WORK):
            shutil.rmtree(study.folder / name, ignore_errors=True)
        for name in (PICTURE, INDEX):
            (study.folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            study.folder.rmdir()
