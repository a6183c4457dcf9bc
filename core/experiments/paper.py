"""What "Label Universal Targeted Attack" (Akhtar et al., 2019) reports, to be shown beside our results."""

import itertools
from dataclasses import dataclass

from core.experiments.setup import Pair, Setup
from core.luta.settings import Effort, Norm, Recipe

# Appendix A-3.
PAIRS = (
    Pair("n02692877", "n04146614"),  # airship, school bus
    Pair("n01518878", "n02391049"),  # ostrich, zebra
    Pair("n02129165", "n02480495"),  # lion, orangutan
    Pair("n02018795", "n02437312"),  # bustard, Arabian camel
    Pair("n01910747", "n02071294"),  # jellyfish, killer whale
    Pair("n03662601", "n01484850"),  # lifeboat, great white shark
    Pair("n04149813", "n03393912"),  # scoreboard, freight car
    Pair("n03929855", "n04346328"),  # pickelhaube, stupa
    Pair("n04266014", "n04310018"),  # space shuttle, steam locomotive
    Pair("n11879895", "n02281406"),  # rapeseed, sulphur butterfly
)


@dataclass(frozen=True)
class Row:
    fooling: tuple[int, ...]  # for each pair
    leakage: float


TABLE_1 = {
    ("VGG-16", Norm.LINF): Row((92, 76, 80, 74, 82, 78, 82, 80, 74, 88), 29.9),
    ("ResNet-50", Norm.LINF): Row((92, 78, 80, 72, 76, 84, 78, 76, 82, 78), 31.1),
    ("Inception-V3", Norm.LINF): Row((84, 60, 70, 60, 68, 90, 68, 62, 72, 76), 24.1),
    ("MobileNetV2", Norm.LINF): Row((92, 94, 88, 78, 88, 86, 74, 86, 84, 94), 37.1),
    ("VGG-16", Norm.L2): Row((90, 84, 80, 84, 94, 86, 82, 92, 86, 96), 30.4),
    ("ResNet-50", Norm.L2): Row((96, 94, 88, 84, 90, 86, 86, 94, 90, 90), 38.0),
    ("Inception-V3", Norm.L2): Row((86, 68, 62, 62, 74, 72, 74, 68, 66, 76), 45.6),
    ("MobileNetV2", Norm.L2): Row((94, 98, 92, 76, 94, 92, 76, 92, 92, 96), 56.0),
}

# Fooling and leakage, over five switches.
TABLE_2 = {Norm.LINF: (81.6, 1.9), Norm.L2: (78.8, 1.8)}

# Appendix A-2, without suppression: the rise in leakage and the change in fooling.
WITHOUT_SUPPRESSION = {
    "VGG-16": (18.5, -1.2),
    "ResNet-50": (21.9, -0.4),
    "Inception-V3": (63.6, 5.2),
    "MobileNetV2": (26.7, -5.2),
}

# Space shuttle, steam locomotive, airship, school bus, lifeboat.
VEHICLES = ("n04266014", "n04310018", "n02692877", "n04146614", "n03662601")
# Means and deviations on MobileNetV2, a line for each source.
_TABLE_3 = (
    *((4364.4, 81.1), (4118.3, 74.5), (4679.4, 179.5), (5039.1, 230.7)),
    *((5406.8, 57.7), (4954.7, 56.5), (5845.2, 300.4), (5680.2, 40.0)),
    *((3586.4, 59.4), (3992.7, 291.1), (3929.5, 50.4), (3937.8, 33.7)),
    *((7448.8, 200.9), (6322.8, 89.5), (6586.8, 165.1), (5976.5, 112.1)),
    *((5290.4, 43.1), (5173.0, 71.8), (5121.5, 154.1), (5690.9, 47.4)),
)
TABLE_3 = dict(zip(itertools.starmap(Pair, itertools.permutations(VEHICLES, 2)), _TABLE_3, strict=True))


def differences(setup: Setup, pairs: set[Pair | None], its_pairs: set[Pair]) -> str:
    """`pairs` are ours, as WordNet IDs."""
    ours = ["timm's weights, not Keras's"]
    if pairs != its_pairs:
        ours.append("only some of its pairs" if pairs <= its_pairs else "other pairs of classes")
    if setup.recipe is not Recipe.PAPER:
        ours.append(f"the {setup.recipe} recipe, not Algorithm 1")
    if setup.effort is not Effort.STANDARD:
        ours.append(f"{setup.effort} effort")
    if setup.iterations:
        ours.append(f"at most {setup.iterations:,} iterations")
    if not (setup.others or setup.data):
        ours.append("no other photos, so leakage was neither suppressed nor measured")
    if setup.batch not in (None, 128):
        ours.append(f"a batch of {setup.batch}, not 128")
    if setup.samples:
        ours.append(f"{setup.samples} training photos a class")
    return f"Beside the paper, note that this used {'; '.join(ours)}."
