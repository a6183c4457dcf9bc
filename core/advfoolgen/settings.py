"""What a generator's training is told. Our copy of the paper gives no values, so all of these are ours."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum

from core.errors import FoolprintError

MAX_EPOCHS = 60  # with generators of at most 3 MB, and as many controls, a run stays under 400 MB
SMALL_SIDE, SMALL_EPOCH, SHORTEST_EPOCH = 32, 10_000, 600  # in pictures
QUERY_PAIRS = 4  # for each picture, at each step


class Kind(StrEnum):
    ADVFOOLGEN = "advfoolgen"
    GAP = "gap"

    @property
    def words(self) -> str:
        return "GAP" if self is Kind.GAP else "AdvFoolGen"


class Access(StrEnum):
    """What training may see of the classifier."""

    GRADIENTS = "gradients"  # it back-propagates through it
    QUERIES = "queries"  # only its output probabilities


@dataclass(frozen=True, kw_only=True)
class GeneratorSettings:
    kind: Kind = Kind.ADVFOOLGEN
    access: Access = Access.GRADIENTS
    epochs: int = 10
    epoch_pictures: int = 0  # 0 is one pass over them, within the limits of `for_pictures`
    psnr: float = 23.0  # the weight of the pixel distance is steered to keep this, in dB
    noise: float = 0.1  # the grey channel's deviation, as a share of white
    kl_weight: float = 0.002
    critic_weight: float = 0.02
    eta: float = 8.0  # GAP's l-inf bound, in grey levels
    for_printing: bool = False
    rate: float = 1e-3
    seed: int = 0

    def __post_init__(self) -> None:
        limits = {
            "epochs": (self.epochs, 1, MAX_EPOCHS),
            "pictures of an epoch": (self.epoch_pictures, 0, 1_000_000),
            "PSNR": (self.psnr, 10, 40),
            "noise": (self.noise, 0, 1),
            "KL weight": (self.kl_weight, 0, 100),
            "critic's weight": (self.critic_weight, 0, 100),
            "strength (eta)": (self.eta, 1, 255),
            "seed": (self.seed, 0, 2**63 - 1),
        }
        for name, (value, low, high) in limits.items():
            if not low <= value <= high:
                raise FoolprintError(f"The {name} must be {low:,} to {high:,}, not {value:g}.")

    @property
    def title(self) -> str:
        return self.kind.words + ", query-only" * (self.access is Access.QUERIES)

    @property
    def budget(self) -> str:
        return f"l-inf {self.eta:g}" if self.kind is Kind.GAP else f"aiming at {self.psnr:g} dB"

    @property
    def is_random(self) -> bool:
        return self.kind is Kind.ADVFOOLGEN

    @property
    def has_control(self) -> bool:
        return self.kind is Kind.ADVFOOLGEN

    def for_pictures(self, count: int, side: int) -> "GeneratorSettings":
        usual = max(SHORTEST_EPOCH, min(count, int(SMALL_EPOCH * share_for(side))))
        return replace(self, epoch_pictures=self.epoch_pictures or usual)

    def steps_per_epoch(self, side: int) -> int:
        return math.ceil(self.epoch_pictures / training_batch(side))


def share_for(side: int) -> float:
    """How many pictures of this size cost as much as one small one."""
    return min(1.0, SMALL_SIDE / side) ** 2


def training_batch(side: int) -> int:
    return max(4, min(32, 1024 // side))
