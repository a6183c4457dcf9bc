"""Trains the ready-made attacks, measures them on `val`, and writes them to assets/attacks."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.pairs import DATA, OTHERS_VAL, load
from benchmarks.printing import OTHERS_STRIDE, TAKES, film
from capture.reading import Mode
from capture.trials.scoring import Judge
from cli.terminal import with_progress
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.prediction import open_predictor
from core.evaluation import evaluate
from core.luta import training
from core.luta.settings import Choices, Recipe
from core.runs import ready_made, store
from core.runs.manifest import Gallery, Inputs, Rehearsed
from core.runs.run import LutaRun
from core.runs.summary import rehearsed_in_words, run_figures
from core.sheets.options import Layout, SheetOptions


@dataclass(frozen=True)
class Order:
    title: str
    source: str | None  # an ImageNet class, or None for the house cats
    target: str
    model: str = DEFAULT_CLASSIFIER
    iterations: int = 1500

    def folder(self, part: str) -> str:
        return f"imagenet/{part}/{self.source}" if self.source else f"cats/{part}"


ORDERS = {
    "cat": Order("cat → pineapple", None, "pineapple", iterations=5000),
    "cat-resnet50": Order("cat → pineapple", None, "pineapple", "resnet50.tv_in1k", 600),
    "lion": Order("lion → orangutan", "n02129165", "orangutan"),
    "parachute": Order("parachute → killer whale", "n03888257", "killer whale"),
    "springer": Order("English springer → ostrich", "n02102040", "ostrich"),
    "truck": Order("garbage truck → zebra", "n03417042", "zebra"),
}


def train(order: Order, folder: Path) -> LutaRun:
    if not folder.exists():
        inputs = Inputs((str(DATA / order.folder("train")),), (str(DATA / "others/train"),))
        choices = Choices(recipe=Recipe.PRINT, iterations=order.iterations)
        return with_progress(training.train(order.model, "auto", inputs, order.target, choices, folder))
    run = store.open_luta_run(folder)
    return run if run.manifest.results else with_progress(training.resume(folder, "auto"))


def rehearse(order: Order, run: LutaRun) -> tuple[Rehearsed, ...]:
    predictor = with_progress(open_predictor(order.model, "auto"))
    classes = predictor.description
    sources, _ = load(DATA / order.folder("val"), classes)
    sources = sources[[not run.has_seen(picture) for picture in sources]]
    others, labels = load(OTHERS_VAL, classes)
    others = others[[label not in run.attack.aim.indices for label in labels]][::OTHERS_STRIDE]
    judge, measured = Judge(classes, predictor), []
    for layout in (Layout.MARKED, Layout.PAPER):
        fooling, clean = film(sources, run.attack, SheetOptions(layout), TAKES, judge)
        alone = SheetOptions(layout, with_clean=layout is Layout.MARKED)
        leakage, _ = film(others, run.attack, alone, 1, judge)
        shares = (round(percent / 100, 4) for percent in (fooling, leakage, clean))
        measured.append(Rehearsed(Mode.suiting(layout), len(sources), *shares))
    return tuple(measured)


def publish(order: Order, run: LutaRun, folder: Path) -> LutaRun:
    """Without its photos, their names, or the paths of the machine that trained it."""
    manifest = replace(
        run.manifest,
        title=order.title,
        inputs=Inputs((order.folder("train"),), ("others/train",)),
        gallery=Gallery() if order.source else Gallery(("cat",), held_out=True, samples=True),
        notes=(),
        results=with_progress(
            evaluate(run, [str(DATA / order.folder("val"))], [str(OTHERS_VAL)], "auto")
        ).results,
        rehearsed=rehearse(order, run),
        checkpoint=0,
    )
    shutil.rmtree(folder, ignore_errors=True)
    return store.save_checkpoint(replace(run, folder=folder, manifest=manifest))


def main(
    work: Annotated[Path, typer.Argument(help="A folder for the runs. Those already there are continued.")],
    names: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(ORDERS)}. Default: all.")] = None,
) -> None:
    for name in names or ORDERS:
        manifest = publish(ORDERS[name], train(ORDERS[name], work / name), ready_made.FOLDER / name).manifest
        print(name, *run_figures(manifest), *rehearsed_in_words(manifest), sep="\n  ", flush=True)


if __name__ == "__main__":
    typer.run(main)
