import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from cli.options import Device, Json, Model, Others
from cli.terminal import print_json, tell, with_progress
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.errors import FoolprintError
from core.jobs import Job, Progress
from core.luta.settings import Choices, Effort, Leakage, Norm, Recipe

if TYPE_CHECKING:
    from core.runs.run import LutaRun


def train(
    model: Model = None,
    source: Annotated[
        list[str] | None, Option(metavar="DIR", help="A folder, a photo, or sample:cat. May be repeated.")
    ] = None,
    source_class: Annotated[
        str | None, Option(metavar="CLASS", help="Picks the source out of a dataset of class folders.")
    ] = None,
    target: Annotated[str | None, Option(metavar="CLASS", help="A name, a WordNet ID or an index.")] = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="Default: a new run in your data folder.")] = None,
    others: Others = None,
    recipe: Annotated[
        Recipe | None,
        Option(help="print survives paper; marked, marked sheets; fast, the default, a screen."),
    ] = None,
    effort: Annotated[
        Effort | None, Option(help="How long to train, but for the paper recipe. Default: standard.")
    ] = None,
    leakage: Annotated[Leakage | None, Option(help="How much leakage matters. Default: balanced.")] = None,
    norm: Annotated[Norm | None, Option(help="Default: linf.")] = None,
    eta: Annotated[
        float | None, Option(help="The bound, in grey levels. Default: 15, or 4500 for l2.")
    ] = None,
    iterations: Annotated[int | None, Option(help="Train for at most this many iterations.")] = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    first_moment: Annotated[bool | None, Option(help="The paper recipe's momentum. Default: on.")] = None,
    second_moment: Annotated[bool | None, Option(help="Scale each pixel's step. Default: on.")] = None,
    device: Device = "auto",
    resume: Annotated[bool, Option("--resume", help="Continue the run in --out.")] = False,
    harden: Annotated[
        Path | None, Option(metavar="RUN", help="Train that run's attack again with the print recipe.")
    ] = None,
    estimate: Annotated[bool, Option("--estimate", help="Only say how long it would take here.")] = False,
    json: Json = False,
) -> None:
    """Train a perturbation that makes the source pictures read as the target.

    Ctrl-C stops and saves; --resume continues.

    \b
    Example:
      foolprint train --source photos/lions --target orangutan --others photos/misc --out lion-run
    """
    from core.runs.manifest import Inputs

    options: dict[str, Any] = {
        "recipe": recipe,
        "effort": effort,
        "leakage": leakage,
        "norm": norm,
        "eta": eta,
        "iterations": iterations,
        "seed": seed,
        "first_moment": first_moment,
        "second_moment": second_moment,
    }
    given = {name: value for name, value in options.items() if value is not None}
    inputs = Inputs(tuple(source or ()), tuple(others or ()), source_class)
    if estimate:
        _estimate(model or DEFAULT_CLASSIFIER, device, Choices(**given), json)
        return
    if resume and out is None:
        raise FoolprintError("--resume needs --out, the run to continue.")
    if harden and (resume or target):
        raise FoolprintError("--harden starts a new run, with the old one's target.")
    if not (resume or harden or (source and target)):
        raise FoolprintError("train needs --source and --target.")
    from core.luta import training

    if harden:
        job = training.harden(harden, device, out, inputs, model, given)
    elif resume and out:
        job = training.resume(out, device, inputs, model, target, given)
    else:
        job = training.train(model or DEFAULT_CLASSIFIER, device, inputs, target or "", Choices(**given), out)
    _report(_follow(job), json)


def _estimate(model: str, device: str, choices: Choices, json: bool) -> None:
    from core.classifiers.installed import install
    from core.luta.estimate import measure_pace

    settings = choices.settings(with_progress(install(model)).description.side)
    pace = with_progress(measure_pace(model, device))
    if json:
        ends = {"min_seconds": settings.next_possible_end(0), "max_seconds": settings.iterations}
        print_json({name: round(pace.seconds(settings, end), 1) for name, end in ends.items()})
    else:
        print(f"Training takes {pace.estimate(settings)} on this machine.")


def _follow(job: "Job[LutaRun]") -> "LutaRun":
    from core.luta.records import TrainingProgress

    folder = None

    def note_folder(progress: Progress) -> None:
        nonlocal folder
        folder = progress.folder if isinstance(progress, TrainingProgress) else folder

    try:
        return with_progress(job, note_folder)
    except KeyboardInterrupt:
        if folder:
            tell(f"Progress is saved. To continue: foolprint train --resume --out {shlex.quote(str(folder))}")
        raise


def _report(run: "LutaRun", json: bool) -> None:
    from dataclasses import asdict

    from cli.reports import results_json
    from core.runs.summary import outcome, run_figures

    manifest = run.manifest
    figures = run_figures(manifest)
    if json:
        facts = {"run": str(run.folder), "status": manifest.status, "iterations": manifest.iteration}
        notes = [*manifest.notes, *(str(figure) for figure in figures if figure.rate is None)]
        print_json({**facts, **asdict(manifest.aim), **results_json(manifest.results), "notes": notes})
        return
    print(f"{manifest.aim} on {manifest.classifier.title}, {manifest.settings.budget}. {outcome(manifest)}")
    print(
        "On held-out pictures, on screen:", *(f"  {figure}" for figure in figures), *manifest.notes, sep="\n"
    )
    print(f"Saved in {run.folder}")
