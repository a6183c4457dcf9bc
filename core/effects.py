"""What an untargeted attack does: to the classifier's answers, and to the pictures."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.classifiers.accuracy import TOP_FIVE_FROM, batch_for
from core.classifiers.verdicts import Predict, ranks
from core.images.labelled import Labelled
from core.images.pixels import Logits, Pixels
from core.jobs import Job, Progress
from core.metrics import Rate, rate


@dataclass(frozen=True)
class Likeness:
    l2: float  # the mean, in grey levels
    psnr: float | None  # of the mean squared error, in dB; None where nothing changed
    ssim: float

    @classmethod
    def of(cls, cleans: Pixels, changed: Pixels) -> "Likeness":
        from skimage.metrics import structural_similarity

        pairs = list(zip(cleans, changed, strict=True))
        squares = np.array([np.square(a.astype(np.int32) - b).sum() for a, b in pairs], np.float64)
        psnr = round(10 * math.log10(255**2 * cleans.size / squares.sum()), 2) if squares.any() else None
        ssim = np.mean([structural_similarity(*pair, channel_axis=2) for pair in pairs])
        return cls(round(float(np.sqrt(squares).mean()), 1), psnr, round(float(ssim), 4))

    def __str__(self) -> str:
        return f"l2 {self.l2:,.0f}, PSNR {self.psnr or math.inf:.1f} dB, SSIM {self.ssim:.2f}"


@dataclass(frozen=True)
class Effect:
    """All of it is over the pictures that were right when clean."""

    error: Rate | None  # the AdvFoolGen paper's fooling ratio
    top5_error: Rate | None  # where the true class was among the best five, and no longer is
    detected: Rate | None  # by a defence's extra class, and so not fooled
    likeness: Likeness


def effect_of(
    attacked: Pixels, pictures: Labelled, clean_logits: Logits, predict: Predict, alarm: int | None = None
) -> Job[Effect]:
    """`alarm` is the extra class, if the classifier has one."""
    size, parts = batch_for(attacked.shape[1]), []
    for start in range(0, len(attacked), size):
        parts.append(predict(attacked[start : start + size]))
        yield Progress("Measuring", start, len(attacked))
    logits = np.concatenate(parts)
    before, after = ranks(clean_logits, pictures.labels), ranks(logits, pictures.labels)
    counted = (before == 0) | before.all()  # a minimal attack leaves alone what is wrong already
    caught = logits.argmax(axis=1) == alarm

    def error_within(best: int) -> Rate | None:
        return rate(((after >= best) & ~caught)[before < best].tolist())

    return Effect(
        error_within(1),
        error_within(5) if logits.shape[1] >= TOP_FIVE_FROM else None,
        None if alarm is None else rate(caught[before == 0].tolist()),
        Likeness.of(pictures.pixels[counted], attacked[counted]),
    )


def as_far_as(attacked: Pixels, cleans: Pixels, directions: NDArray[np.float32]) -> Pixels:
    """Each clean picture, moved in its direction until it is as far away as the attacked one."""
    moved = np.empty_like(cleans)
    for place, (clean, direction) in enumerate(zip(cleans.astype(np.float32), directions, strict=True)):
        wanted, result = np.linalg.norm(attacked[place] - clean), clean + direction
        for _ in range(4):  # clipping takes some of it back
            direction = direction * (wanted / max(float(np.linalg.norm(result - clean)), 1e-6))
            result = np.rint(clean + direction).clip(0, 255)
        moved[place] = result
    return moved
