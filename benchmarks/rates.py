"""Fooling and leakage on `val` for any classifier, recipe and bound, with the training loop's own time."""

import tempfile
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.pairs import PAIRS, percent, score
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.prediction import open_predictor
from core.jobs import finish
from core.luta.settings import Choices, Effort, Leakage, Norm, Recipe
from core.luta.training import train


def main(
    pairs: Annotated[list[str] | None, typer.Argument()] = None,
    model: str = DEFAULT_CLASSIFIER,
    recipe: Recipe = Recipe.FAST,
    effort: Effort = Effort.STANDARD,
    leakage: Leakage = Leakage.BALANCED,
    norm: Norm = Norm.LINF,
    iterations: int | None = None,
    device: str = "auto",
    keep: Annotated[Path | None, typer.Option(help="Save the runs here, as P1, P2, ...")] = None,
) -> None:
    choices = Choices(recipe=recipe, effort=effort, leakage=leakage, norm=norm, iterations=iterations)
    predictor, rates = finish(open_predictor(model, device)), []
    heading = f"{predictor.description.identity.title} {recipe} {effort} {leakage} {norm}"
    with tempfile.TemporaryDirectory() as scratch:
        for name in pairs or PAIRS:
            pair = PAIRS[name]
            run = finish(
                train(model, device, pair.inputs, pair.target, choices, (keep or Path(scratch)) / name)
            )
            rates.append(percent(score(run.attack, pair, predictor.description, predictor)))
            manifest = run.manifest
            print(
                f"{heading} {name}: {rates[-1][0]:.0f} / {rates[-1][1]:.1f}; {manifest.status} after "
                f"{manifest.iteration} iterations, {manifest.seconds:.1f} s",
                flush=True,
            )
    print("{} mean: {:.1f} / {:.1f}".format(heading, *np.mean(rates, axis=0)))


if __name__ == "__main__":
    typer.run(main)
