import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from cli.lab import lab
from cli.options import Device, Epoch, Json, Model, RunFolder
from cli.terminal import print_json, tell, with_progress
from core.advfoolgen.settings import Access, GeneratorSettings, Kind
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.errors import FoolprintError
from core.luta.settings import Effort

if TYPE_CHECKING:
    from core.effects import Effect

Folders = Annotated[
    list[str] | None, Argument(metavar="DIR...", help="Photos, or a dataset of class folders.")
]
StudyFolder = Annotated[Path | None, Option(metavar="DIR", help="Default: a new study in your data folder.")]
Preset = Annotated[Effort | None, Option(help="Default: quick.")]
Seed = Annotated[int | None, Option(help="Default: 0.")]
Resume = Annotated[bool, Option("--resume", help="Continue what is in --out.")]
Estimate = Annotated[bool, Option("--estimate", help="Only say how long it would take here.")]

app = typer.Typer(rich_markup_mode=None)


@app.callback()
def advfool() -> None:
    """AdvFoolGen, its rivals and the defences. apply, sheet, watch and trial take its runs too.

    \b
    Example:
      foolprint advfool train cifar-10 --model cifar-model --out cifar-run
    """


@app.command()
def train(
    folders: Folders = None,
    model: Model = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="Default: a new run in your data folder.")] = None,
    access: Annotated[
        Access | None,
        Option(help="gradients, the default, back-propagates; queries sees only probabilities."),
    ] = None,
    gap: Annotated[bool, Option("--gap", help="Train the rival GAP instead.")] = False,
    epochs: Annotated[int | None, Option(help="A generator is kept for each. Default: 10.")] = None,
    epoch_pictures: Annotated[int | None, Option(help="Default: one pass, of 600 to 10,000.")] = None,
    psnr: Annotated[float | None, Option(help="The likeness to keep, in dB. Default: 23.")] = None,
    noise: Annotated[
        float | None, Option(help="The noise channel's magnitude, 0 to 1. Default: 0.1.")
    ] = None,
    kl_weight: Annotated[float | None, Option(help=f"Default: {GeneratorSettings.kl_weight}.")] = None,
    critic_weight: Annotated[
        float | None, Option(help=f"Default: {GeneratorSettings.critic_weight}.")
    ] = None,
    eta: Annotated[float | None, Option(help="GAP's l-inf bound, in grey levels. Default: 8.")] = None,
    for_printing: Annotated[bool, Option("--print", help="Train through the print distortions.")] = False,
    seed: Seed = None,
    resume: Resume = False,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Train a generator that makes pictures be misread, then its control, and measure both.

    Ctrl-C stops and saves; --resume continues.

    \b
    Example:
      foolprint advfool train photos/lions --model mobilenetv2_100.ra_in1k --out lion-generator
    """
    from dataclasses import replace

    from core.runs.store import open_generator_run

    own: dict[str, Any] = {
        "psnr": psnr,
        "noise": noise,
        "kl_weight": kl_weight,
        "critic_weight": critic_weight,
    }
    stated = own | {
        "access": access,
        "epochs": epochs,
        "epoch_pictures": epoch_pictures,
        "eta": eta,
        "seed": seed,
    }
    stated |= {"kind": Kind.GAP if gap else None, "for_printing": for_printing or None}
    given: dict[str, Any] = {name: value for name, value in stated.items() if value is not None}
    if resume and out is None:
        raise FoolprintError("--resume needs --out, the run to continue.")
    if not (resume or folders):
        raise FoolprintError("advfool train needs a folder of pictures.")
    usual = open_generator_run(out).manifest.settings if resume and out else GeneratorSettings()
    settings = replace(usual, **given)
    if resume and settings != usual:
        raise FoolprintError("Cannot resume with other settings than the run began with.")
    if unused := given.keys() & (own if settings.kind is Kind.GAP else {"eta"}):
        raise FoolprintError(f"{settings.kind.words} takes no --{min(unused).replace('_', '-')}.")
    from core.advfoolgen import training

    if resume and out:
        job = training.resume(out, device, folders or (), model)
    else:
        job = training.train(model or DEFAULT_CLASSIFIER, device, folders or (), settings, out)
    saved_in: set[Path] = set()
    try:
        run = with_progress(job, lambda step: saved_in.update(filter(None, [getattr(step, "folder", None)])))
    except KeyboardInterrupt:
        for folder in saved_in:
            command = f"foolprint advfool train --resume --out {shlex.quote(str(folder))}"
            tell(f"Progress is saved. To continue: {command}")
        raise
    from core.runs.summary import generator_outcome

    manifest = run.manifest
    if not json:
        about = f"{manifest.title} on {manifest.classifier.title}, {settings.budget}."
        print(about, generator_outcome(manifest))
    facts = {"run": str(run.folder), "epochs": manifest.epochs, "queries": manifest.queries}
    _report(manifest.effects, manifest.notes, facts if json else None)
    if not json:
        print(f"Saved in {run.folder}")


@app.command()
def evaluate(
    folder: RunFolder,
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Photos, or a dataset of class folders.")],
    epoch: Epoch = None,
    model: Model = None,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Measure a generator beside its controls. Pictures that it trained on are left out.

    \b
    Example:
      foolprint advfool evaluate lion-generator more-lions --epoch 5
    """
    from core.runs.store import open_generator_run

    run = open_generator_run(folder)
    from core.advfoolgen import measuring

    effects, notes = with_progress(measuring.evaluate(run, folders, epoch, model, device))
    _report(effects, notes, {"epoch": run.craft(epoch).epoch} if json else None)


@app.command()
def arena(
    folders: Folders = None,
    model: Model = None,
    effort: Preset = None,
    seed: Seed = None,
    out: StudyFolder = None,
    resume: Resume = False,
    estimate: Estimate = False,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Run every attack against every defence. It writes CSV tables and a figure, and resumes.

    \b
    Example:
      foolprint advfool arena cifar-10 --model cifar-model --out cifar-arena
    """
    lab(
        "arena",
        [model] if model else None,
        folders,
        effort=effort,
        seed=seed,
        out=out,
        resume=resume,
        estimate=estimate,
        device=device,
        json=json,
    )


@app.command()
def persistence(
    folder: RunFolder,
    folders: Folders = None,
    model: Model = None,
    effort: Preset = None,
    seed: Seed = None,
    out: StudyFolder = None,
    resume: Resume = False,
    estimate: Estimate = False,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Compare a generator's epochs, and defend against each. The dataset defaults to the run's own.

    \b
    Example:
      foolprint advfool persistence cifar-run --out cifar-persistence
    """
    lab(
        "persistence",
        [model] if model else None,
        folders,
        run=[str(folder)],
        effort=effort,
        seed=seed,
        out=out,
        resume=resume,
        estimate=estimate,
        device=device,
        json=json,
    )


def _report(
    effects: "dict[str, Effect]", notes: "list[str] | tuple[str, ...]", facts: dict[str, Any] | None
) -> None:
    """With `facts`, as JSON."""
    from dataclasses import asdict

    from cli.reports import rates_json
    from core.advfoolgen.records import ATTACK
    from core.runs.summary import effects_in_words

    if facts is None:
        print(*effects_in_words(effects), *notes, sep="\n")
        return
    rows = {
        name: rates_json({"error": each.error, "top5_error": each.top5_error}) | asdict(each.likeness)
        for name, each in effects.items()
    }
    print_json(facts | rows.pop(ATTACK, {"error": None}) | {"controls": rows, "notes": notes})
