"""What a generator's training reports while it runs and leaves behind. Needs no torch."""

from dataclasses import dataclass
from pathlib import Path

from core.images.pixels import Pixels
from core.jobs import Progress

ATTACK, CONTROL = "Attack", "Control: fooling loss off"
EQUAL_CONTROL, NOISE = "Control, scaled to equal PSNR", "Noise of equal PSNR"


@dataclass(frozen=True)
class LossPoint:
    """Means over the training batches since the previous point. GAP has only the fooling loss."""

    epoch: float
    error: float  # the share whose label changed
    psnr: float
    fooling: float
    distance: float | None = None
    kl: float | None = None
    critic: float | None = None


@dataclass(frozen=True, kw_only=True)
class GeneratorProgress(Progress):
    curve: tuple[LossPoint, ...]
    preview: Pixels  # clean pictures above what the generator makes of them
    folder: Path
