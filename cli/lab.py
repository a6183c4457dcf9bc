import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from cli.options import Device, Json, Others, named
from cli.terminal import print_json, tell, with_progress
from core.errors import FoolprintError
from core.luta.settings import Effort, Norm, Recipe

if TYPE_CHECKING:
    from core.experiments.experiment import Experiment
    from core.experiments.setup import Setup
    from core.experiments.study import Study
    from core.images.pixels import Pixels

OPTIONS = {
    "models": "model",
    "pairs": "pair",
    "classes": "class",
    "runs": "run",
    "norms": "norm",
    "strengths": "strength",
}
MOST_ROWS_SHOWN = 40
Texts = list[str] | None


def lab(
    name: Annotated[str | None, Argument(metavar="[EXPERIMENT]", help="With none, they are listed.")] = None,
    model: Annotated[
        Texts, Option(metavar="M", parser=named, help="A classifier, or paper for its four. Repeatable.")
    ] = None,
    data: Annotated[Texts, Option(metavar="DIR", help="A dataset of class folders. Repeatable.")] = None,
    others: Others = None,
    pair: Annotated[
        Texts,
        Option(metavar="SOURCE=TARGET", help="SOURCE is a class or a path; paper is T1 to T10. Repeatable."),
    ] = None,
    class_: Annotated[
        Texts, Option("--class", metavar="CLASS", help="For distances; paper is its five. Repeatable.")
    ] = None,
    run: Annotated[
        Texts, Option("--run", metavar="RUN", help="The attack to study. Repeatable for transfer.")
    ] = None,
    picture: Annotated[
        str | None, Option("--picture", help="Default: the first one kept with the run.")
    ] = None,
    recipe: Annotated[Recipe | None, Option(help="Default: fast; for hopping, paper.")] = None,
    effort: Annotated[Effort | None, Option(help="Default: standard.")] = None,
    norm: Annotated[list[Norm] | None, Option(help="Repeatable. Default: linf; for fooling, l2 too.")] = None,
    strength: Annotated[
        list[float] | None, Option(help="An l-inf η; l2 is scaled alike. Repeatable.")
    ] = None,
    repeats: Annotated[int | None, Option(help="Each has the next seed.")] = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    iterations: Annotated[int | None, Option(help="At most, for each attack.")] = None,
    batch: Annotated[int | None, Option(help="Pictures an iteration. The paper's is 128.")] = None,
    samples: Annotated[int | None, Option(help="Training photos of each source.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: a new study in your data folder.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Continue the study in --out, and export it.")] = False,
    estimate: Annotated[bool, Option("--estimate", help="Only say how long it would take here.")] = False,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Run an experiment of either paper, or study one attack. It writes CSV tables and a figure.

    Each finished part is saved, so --resume continues a study that was stopped or killed.

    \b
    Example:
      foolprint lab fooling --data imagenet --pair paper --model paper --recipe paper --out table-1
      foolprint lab flip --run ready:cat --out cat-flip
    """
    from dataclasses import replace

    from core.classifiers.description import PAPER_CLASSIFIERS
    from core.experiments import paper, sweep
    from core.experiments.catalogue import find_experiment
    from core.experiments.setup import Pair
    from core.experiments.study import completed, create_study, open_study
    from core.files import require_empty

    if name is None and not resume:
        _list(json)
        return
    listed: dict[str, Any] = {
        "models": model and [m for each in model for m in (PAPER_CLASSIFIERS if each == "paper" else [each])],
        "pairs": pair
        and [p for each in pair for p in (paper.PAIRS if each == "paper" else [Pair.parse(each)])],
        "classes": class_ and [c for each in class_ for c in (paper.VEHICLES if each == "paper" else [each])],
        "data": data,
        "others": others,
        "runs": run,
        "norms": norm,
        "strengths": strength,
    }
    single = {"recipe": recipe, "effort": effort, "repeats": repeats, "seed": seed}
    single |= {"iterations": iterations, "batch": batch, "samples": samples}
    given: dict[str, Any] = {field: tuple(values) for field, values in listed.items() if values}
    given |= {field: value for field, value in single.items() if value is not None}
    if resume and picture:
        raise FoolprintError("A study keeps its picture, so --resume takes no --picture.")
    if resume and out is None:
        raise FoolprintError("--resume needs --out, the study to continue.")
    study = open_study(out) if resume and out else None
    experiment = find_experiment(name or (study.index.experiment if study else ""))
    for field in (*given, *["picture"] * bool(picture)):
        if field not in experiment.asks:
            raise FoolprintError(f"The {experiment.name} experiment takes no --{OPTIONS.get(field, field)}.")

    if study:
        setup, cells = study.index.setup, [study.cells[place] for place in study.unfinished]
        if experiment is not study.experiment or (
            given and completed(experiment, replace(setup, **given)) != setup
        ):
            raise FoolprintError("Cannot resume with another experiment or set-up than the study began with.")
    else:
        if out:
            require_empty(out)
        setup = completed(experiment, replace(experiment.defaults, **given))
        cells = list(experiment.plan(setup))
    digests = {} if estimate else with_progress(sweep.check(cells, setup))  # an estimate downloads nothing
    found = with_progress(sweep.estimate(cells, device))
    if estimate and json:
        print_json({"parts": len(cells), "min_seconds": round(found.least), "max_seconds": round(found.most)})
    elif cells or estimate:
        (print if estimate else tell)(f"Parts to do: {len(cells)}. They take {found}.")
    if not estimate:
        begun = study or create_study(experiment, setup, _picture(experiment, setup, picture), out)
        _finish(begun, device, digests, json, is_new=study is None)


def _list(json: bool) -> None:
    from core.experiments.catalogue import EXPERIMENTS

    def options(experiment: "Experiment[Any, Any]") -> list[str]:
        return [f"--{OPTIONS.get(field, field)}" for field in experiment.asks]

    if json:
        print_json([{"name": e.name, "title": e.title, "options": options(e)} for e in EXPERIMENTS.values()])
        return
    for each in EXPERIMENTS.values():
        print(f"{each.name:17}{each.question}{f' ({each.section or each.origin})' * bool(each.origin)}")
        print(" " * 16, *options(each))


def _picture(experiment: "Experiment[Any, Any]", setup: "Setup", path: str | None) -> "Pixels | None":
    from core.images.reading import read_picture
    from core.images.samples import resolve
    from core.runs.store import open_run

    if "picture" not in experiment.asks:
        return None
    run = open_run(Path(setup.runs[0]))
    if path:
        return read_picture(resolve(path), run.manifest.classifier.side)
    if not len(run.gallery):
        raise FoolprintError("That run keeps no pictures, so this needs --picture.")
    return run.gallery[0]


def _finish(study: "Study", device: str, digests: dict[str, str], json: bool, *, is_new: bool) -> None:
    from rich.console import Console
    from rich.table import Table

    from core.experiments.exporting import export_study
    from core.experiments.study import delete_study
    from core.experiments.sweep import sweep

    try:
        with_progress(sweep(study.folder, device, digests))
    except (KeyboardInterrupt, FoolprintError):
        if not study.is_empty:
            if len(study.unfinished) < len(study.cells):
                export_study(study.folder, study.folder)
            command = f"foolprint lab --resume --out {shlex.quote(str(study.folder))}"
            tell(f"Finished parts are saved. To continue: {command}")
        elif is_new:
            delete_study(study)
        raise
    export_study(study.folder, study.folder)
    report = study.report()
    if json:
        tables = {table.title: table.rows for table in report.tables}
        print_json({"study": str(study.folder), "tables": tables, "notes": report.notes})
        return
    first = report.tables[0]
    columns = [name for name in first.columns if any(row.get(name) is not None for row in first.rows)]
    shown = Table(*columns, box=None)
    for row in first.rows[:MOST_ROWS_SHOWN]:
        shown.add_row(*("" if row.get(name) is None else str(row[name]) for name in columns))
    Console(markup=False, emoji=False, width=max(Console().width, 13 * len(columns))).print(shown)
    print(*report.notes, f"Every table and the figure are in {study.folder}", sep="\n")
