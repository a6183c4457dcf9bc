"""A perturbation by spatial frequency, which is counted in cycles across the picture."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from core.attacks import Example


def radii(side: int) -> NDArray[np.float64]:
    """Of each component in numpy's order. The corners' diagonal detail counts as the finest."""
    cycles = np.fft.fftfreq(side, 1 / side)
    return np.minimum(np.hypot(cycles[:, None], cycles), side // 2)


def power(change: NDArray[np.int16]) -> NDArray[np.float64]:
    return np.asarray(np.abs(np.fft.fft2(change, axes=(0, 1))) ** 2).sum(axis=2)


def band_pass(change: NDArray[np.int16], low: float, high: float) -> NDArray[np.float64]:
    """Keeps the frequencies that round to `low` up to `high`, both included."""
    cycles = np.rint(radii(len(change)))[:, : len(change) // 2 + 1, None]
    spectrum = np.fft.rfft2(change, axes=(0, 1)) * ((low <= cycles) & (cycles <= high))
    return np.fft.irfft2(spectrum, change.shape[:2], axes=(0, 1))


def with_part(example: Example, part: NDArray[np.floating]) -> Example:
    """Filtering overshoots at edges, so no pixel may change by more than any did before."""
    limit = np.abs(example.change).max()
    adversarial = np.clip(example.clean + np.rint(part).clip(-limit, limit), 0, 255).astype(np.uint8)
    return replace(example, adversarial=adversarial)
