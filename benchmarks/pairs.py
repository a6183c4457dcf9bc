"""The six source and target pairs, and scoring an attack on their `val` pictures."""

import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from core.classifiers.description import Description
from core.classifiers.verdicts import Predict
from core.images.folders import require_pictures
from core.images.pixels import Pixels
from core.images.reading import read_pictures
from core.luta.perturbation import Perturbation
from core.metrics import Results, Scorer
from core.runs.manifest import Inputs

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("FOOLPRINT_DATA", ROOT.parent / "shared" / "data"))
FOOLPRINT = [sys.executable, str(ROOT / "main.py")]


@dataclass(frozen=True)
class Pair:
    source: str
    target: str

    @property
    def inputs(self) -> Inputs:
        return Inputs((str(DATA / "imagenet/train" / self.source),), (str(DATA / "others/train"),))

    @property
    def val(self) -> Path:
        return DATA / "imagenet/val" / self.source

    def train_command(self, model: str, out: Path, *options: str) -> list[str]:
        places = ["--source", *self.inputs.sources, "--others", *self.inputs.others, "--out", str(out)]
        return [*FOOLPRINT, "train", "--model", model, "--target", self.target, *places, *options]


PAIRS = {
    "P1": Pair("n02129165", "n02480495"),  # lion, orangutan
    "P2": Pair("n03417042", "n02391049"),  # garbage truck, zebra
    "P3": Pair("n02102040", "n01518878"),  # English springer, ostrich
    "P4": Pair("n03028079", "n04146614"),  # church, school bus
    "P5": Pair("n03888257", "n02071294"),  # parachute, killer whale
    "P6": Pair("n03394916", "n04310018"),  # French horn, steam locomotive
}
OTHERS_VAL = DATA / "others/val"


@cache
def load(folder: Path, classes: Description) -> tuple[Pixels, list[int | None]]:
    files = require_pictures([folder], classes)
    read = list(read_pictures([file.path for file in files], classes.side, []))
    return np.stack([pixels for _, pixels in read]), [files[place].label for place, _ in read]


def score(
    attack: Perturbation, pair: Pair, classes: Description, predict: Predict, *, leakage: bool = True
) -> Results:
    scorer = Scorer(attack, predict)
    scorer.add_sources(load(pair.val, classes)[0])
    if leakage:
        scorer.add_others(*load(OTHERS_VAL, classes))
    return scorer.results()


def percent(results: Results) -> tuple[float, float]:
    assert results.fooling
    return 100 * results.fooling.value, 100 * results.leakage.value if results.leakage else float("nan")
