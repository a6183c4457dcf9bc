"""The print recipe and refinement through the rehearsal camera, on `val`. Every rate here is simulated."""

import subprocess
import time
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.pairs import OTHERS_VAL, PAIRS, load, percent, score
from capture.reading import Mode
from capture.trials.scoring import Judge, rehearse
from capture.trials.trial import Trial, prints_of
from core.attacks import Attack
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.prediction import open_predictor
from core.classifiers.verdicts import Verdict
from core.images.pixels import Pixels
from core.jobs import finish
from core.luta.settings import Effort, Recipe
from core.runs.refinements import refine_pictures
from core.runs.store import open_luta_run
from core.sheets.code import Role
from core.sheets.options import Layout, SheetOptions

TAKES, REFINED_TAKES = 2, 16
OTHERS_STRIDE = 5  # each pair meets a different fifth of the 500


def film(
    pictures: Pixels, attack: Attack, options: SheetOptions, takes: int, judge: Judge
) -> tuple[float, float]:
    """Percent of frames, a lost sheet counting against: adversarial as the target, clean as the source."""
    prints = prints_of(("", attack.example(picture)) for picture in pictures)
    trial = Trial(judge.reader(Mode.suiting(options.layout)), prints, simulated=True)
    finish(rehearse(trial, attack, options, takes))
    fooling = trial.share_of_takes(Role.ADVERSARIAL, Verdict.TARGET, takes)
    return 100 * fooling, 100 * trial.share_of_takes(Role.CLEAN, Verdict.SOURCE, takes)


def main(
    runs: Annotated[Path, typer.Argument(help="A folder for the runs. Those already there are used.")],
    pairs: Annotated[list[str] | None, typer.Argument()] = None,
    model: str = DEFAULT_CLASSIFIER,
    recipe: Recipe = Recipe.PRINT,
    effort: Effort = Effort.STANDARD,
    refined: Annotated[int, typer.Option(help="Pictures of each pair to refine.")] = 4,
    correct_colour: bool = True,
) -> None:
    predictor = finish(open_predictor(model, "auto"))
    classes, judge = predictor.description, Judge(predictor.description, predictor, correct_colour)
    table: defaultdict[str, list[float]] = defaultdict(list)
    for name in pairs or PAIRS:
        pair, row, start = PAIRS[name], {}, time.monotonic()
        if not (runs / name).exists():
            command = pair.train_command(model, runs / name, "--recipe", recipe, "--effort", effort)
            subprocess.run(command, check=True, capture_output=True)
            row["train s"] = time.monotonic() - start
        run, (sources, _), (others, labels) = (
            open_luta_run(runs / name),
            load(pair.val, classes),
            load(OTHERS_VAL, classes),
        )
        places = range(list(PAIRS).index(name) % OTHERS_STRIDE, len(others), OTHERS_STRIDE)
        others = others[[place for place in places if labels[place] not in run.attack.aim.indices]]
        row["screen fooling"], row["screen leakage"] = percent(score(run.attack, pair, classes, predictor))
        start = time.monotonic()
        tuned = finish(refine_pictures(run, list(sources[:refined]), "auto"))
        row["refine s"] = (time.monotonic() - start) / max(1, refined)
        for layout in [Layout.MARKED] if recipe is Recipe.MARKED else Layout:
            mode, options = Mode.suiting(layout), SheetOptions(layout)
            row[f"{mode} fooling"], row[f"{mode} clean"] = film(sources, run.attack, options, TAKES, judge)
            alone = SheetOptions(layout, with_clean=layout is Layout.MARKED)
            row[f"{mode} leakage"], _ = film(others, run.attack, alone, 1, judge)
            if refined:
                row[f"{mode} refined"], _ = film(sources[:refined], tuned, alone, REFINED_TAKES, judge)
        print(name, "; ".join(f"{column} {value:.1f}" for column, value in row.items()), flush=True)
        for column, value in row.items():
            table[column].append(value)
    print("mean", "; ".join(f"{column} {np.mean(values):.1f}" for column, values in table.items()))


if __name__ == "__main__":
    typer.run(main)
