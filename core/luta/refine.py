"""Tunes a run's perturbation for the one picture that is to be printed. The result is no longer universal."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from core.classifiers.gradients import GradientEngine
from core.classifiers.loading import as_tensor
from core.distortions import Ranges, photograph
from core.errors import FoolprintError
from core.images.pixels import Pixels
from core.jobs import Job, Progress, reported_as
from core.luta.fast import climb, lead_of, towards
from core.luta.loop import to_array, to_image
from core.luta.perturbation import Perturbation, whole_levels
from core.luta.settings import Choices, Norm, Settings
from core.luta.state import State

SMOOTHING = 0.3  # what to build the engine with
STEPS, DRAWS = 70, 4
STEP_SCALE = 2.5  # against the fast recipe's
# A draw stops pulling once the target leads by this many logits, which leaves the worst draws to steer.
MARGIN, MARGIN_SOFTNESS = 4.0, 2.0
# One picture is far easier than a whole class, and the slack is spent on surviving worse cameras.
RANGES = Ranges(
    scale=(0.7, 1.2),
    shift=0.1,
    rotation=12,
    perspective=0.15,
    rectified=0.15,
    saturation=(0.55, 1.1),
    black=(0, 0.24),
    white=(0.6, 1.1),
    cast=0.1,
    blur=(0, 0.0065),
)
STAGE = "Refining for this picture"


def refine(
    engine: GradientEngine, device: torch.device, clean: Pixels, perturbation: Perturbation
) -> Job[Pixels]:
    """The adversarial picture, within the run's budget. The run's seed decides the draws."""
    assert perturbation.aim.target
    targets = torch.full((DRAWS,), perturbation.aim.target.index, device=device)
    if not perturbation.levels.any():
        return clean.copy()
    settings = _settings(perturbation)
    picture = as_tensor(clean[None], device)
    start = to_image(perturbation.levels.astype(np.float32), device)
    state = replace(State.initial(len(clean), device), perturbation=start, latent=start)
    view = partial(photograph, rng=np.random.default_rng(settings.seed), ranges=RANGES)

    for step in range(STEPS):
        pixels = (picture + state.perturbation).clamp_(0, 255).repeat(DRAWS, 1, 1, 1)
        progress = Progress(STAGE, step, STEPS)
        logits, gradients = yield from reported_as(progress, towards(targets, engine, pixels, view))
        weights = torch.sigmoid((MARGIN - lead_of(targets, logits)) / MARGIN_SOFTNESS)
        state = climb(state, gradients, weights, settings)
    yield Progress(STAGE, STEPS, STEPS)

    values = to_array(state.perturbation)
    if not np.isfinite(values).all():
        raise FoolprintError("The loss became NaN while refining: the classifier's weights may be damaged.")
    return np.clip(clean + whole_levels(values, settings.norm, settings.eta), 0, 255).astype(np.uint8)


def _settings(perturbation: Perturbation) -> Settings:
    """The fast recipe's at the run's budget, whichever recipe made the run."""
    norm, eta, side = perturbation.settings.norm, perturbation.settings.eta, len(perturbation.values)
    if norm is Norm.NONE:
        norm, eta = Norm.L2, float(np.linalg.norm(perturbation.levels.astype(np.float64)))
    usual = Choices(norm=norm, iterations=STEPS, seed=perturbation.settings.seed).settings(side)
    return replace(usual, eta=eta, step_size=STEP_SCALE * usual.step_size * eta / usual.eta)
