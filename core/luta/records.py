"""What training reports while it runs and leaves behind. Needs no torch, so the window can read it."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from core.images.pixels import Pixels
from core.jobs import Progress


class Status(StrEnum):
    UNFINISHED = "unfinished"  # stopped or still running; it can be resumed
    FINISHED = "finished"
    GOAL_NOT_REACHED = "goal not reached"  # the cap came first, and the best perturbation was kept


@dataclass(frozen=True)
class CurvePoint:
    """Rates on the training batches since the previous point. They guide the eye and are not results."""

    iteration: int
    fooling: float | None
    leakage: float | None


@dataclass(frozen=True, kw_only=True)
class TrainingProgress(Progress):
    curve: tuple[CurvePoint, ...]
    preview: Pixels  # the magnified perturbation
    folder: Path | None = None  # where the run is being saved
