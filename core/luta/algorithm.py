"""Algorithm 1 of "Label Universal Targeted Attack" (Akhtar et al., 2019). Comments give its line numbers.

The paper subtracts ρ from a picture. Foolprint stores -ρ and adds it, which turns the sign on line 11.
The while loop of line 2 is in `loop.py`.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from core.jobs import Job
from core.luta.probe import Probe, cross_entropy
from core.luta.settings import Norm, Settings
from core.luta.state import State

BETA_1, BETA_2 = 0.9, 0.999  # 1


def paper_step(state: State, probe: Probe, settings: Settings, rng: np.random.Generator) -> Job[State]:
    warming_up = state.iteration < settings.warm_up_iterations
    half = (settings.warm_up_batch if warming_up else settings.batch) // 2
    # Section 5.1 and appendix A-2 disregard the non-source set by putting the source set in its place.
    others = probe.others if probe.others and not warming_up else probe.sources

    s_s, s_o = probe.sources.draw(half, rng), others.draw(half, rng)  # 3
    source = yield from probe.expectation(s_s, state.perturbation, cross_entropy)  # 4
    other = yield from probe.expectation(s_o, state.perturbation, cross_entropy)
    t = state.iteration + 1  # 5
    delta = divide(source.norm, other.norm)  # 6
    xi = (source.gradient + delta * other.gradient) / 2  # 7
    upsilon = BETA_1 * state.first_moment + (1 - BETA_1) * xi  # 8
    omega = BETA_2 * state.second_moment + (1 - BETA_2) * xi * xi  # 9
    rho = upsilon / (1 - BETA_1**t) if settings.first_moment else xi  # 10
    if settings.second_moment:
        rho = divide(rho * math.sqrt(1 - BETA_2**t), omega.sqrt())
    perturbation = state.perturbation - divide(rho, rho.abs().max())  # 11
    perturbation = project(perturbation, settings.norm, settings.eta)  # 12
    return replace(state, iteration=t, perturbation=perturbation, first_moment=upsilon, second_moment=omega)


def project(perturbation: Tensor, norm: Norm, eta: float) -> Tensor:
    """Ψ: the nearest point of the ball of radius η."""
    if norm is Norm.LINF:
        return perturbation.clamp(-eta, eta)
    if norm is Norm.L2:
        return perturbation * (eta / perturbation.norm()).clamp(max=1)
    return perturbation


def divide(numerator: Tensor, denominator: Tensor) -> Tensor:
    """The paper has no ε. Where gradients vanish, so does the step; a NaN still shows."""
    return torch.where(denominator == 0, 0, numerator / denominator)
