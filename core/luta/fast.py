"""The step of the fast and print recipes. `docs/methods.md` says what each part is worth.

Like Algorithm 1 it follows the sum of a pull on source pictures and a push on the others. It differs in
taking many small batches, and in spending each gradient on the pictures that lie near the decision boundary.
The print recipe shows the classifier each picture through a newly drawn printer and camera.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from core.classifiers.gradients import GradientEngine
from core.distortions import MARKED_SHEET, Ranges, photograph
from core.jobs import Job, Progress
from core.luta.algorithm import divide, project
from core.luta.probe import Probe
from core.luta.settings import MIN_PRINT_DRAWS, Recipe, Settings
from core.luta.state import State

View = Callable[[Tensor], Tensor]
"""What happens to perturbed pictures on their way to the classifier."""

# A source stops pulling once the target leads by this many logits; another picture pushes until it trails so.
SOURCE_MARGIN, OTHER_MARGIN, MARGIN_SOFTNESS = 2.5, 1.5, 2.0
BETA_2 = 0.99
# So few would be learnt by heart unless they were shifted. A lone photo is meant to be, and a camera shifts.
FEW_SOURCES = range(2, 50)
# The latent may pass the bound, so that a pixel which belongs at the bound is not shaken off it by noise.
LATENT_SLACK = 1.4


def fast_step(
    state: State, probe: Probe, settings: Settings, rng: np.random.Generator, view: View | None = None
) -> Job[State]:
    share = int(settings.batch * settings.other_share) if probe.others else 0
    sources = probe.sources.deal(settings.batch - share, state.iteration, settings.seed)
    if view:  # a lone photo is worth printing several times over
        sources = sources[np.arange(max(len(sources), MIN_PRINT_DRAWS)) % len(sources)]
    others = probe.others.deal(share, state.iteration, settings.seed)
    rows = np.concatenate([sources.rows, others.rows])
    is_shifted = view is None and len(probe.sources) in FEW_SOURCES
    pixels = probe.shifted_pixels(rows, rng) if is_shifted else probe.pixels(rows)
    shunned = np.resize(np.roll(probe.targets, state.iteration), len(others))  # several targets take turns
    labels = probe.tensor(np.concatenate([sources.labels, shunned]))
    mirrored = probe.tensor(rng.random(len(pixels)) < 0.5).view(-1, 1, 1, 1)
    strength = 1 + settings.head_start * _opening(state, settings)
    pixels = (torch.where(mirrored, pixels.flip(-1), pixels) + strength * state.perturbation).clamp_(0, 255)

    logits, gradients = yield from towards(labels, probe.engine, pixels, view)
    split, sign = len(sources), -1 if sources.away else 1
    probe.tally(logits[:split], labels[:split], is_source=True)
    probe.tally(logits[split:], labels[split:], is_source=False)

    lead = lead_of(labels, logits)
    pull = sign * torch.sigmoid((SOURCE_MARGIN - sign * lead[:split]) / MARGIN_SOFTNESS) / split
    push = torch.sigmoid((OTHER_MARGIN + lead[split:]) / MARGIN_SOFTNESS) / max(1, len(others))
    return climb(state, gradients, torch.cat([pull, -settings.leakage_weight * push]), settings)


def print_step(state: State, probe: Probe, settings: Settings, rng: np.random.Generator) -> Job[State]:
    ranges = MARKED_SHEET if settings.recipe is Recipe.MARKED else Ranges()
    return fast_step(state, probe, settings, rng, partial(photograph, rng=rng, ranges=ranges))


def towards(
    targets: Tensor, engine: GradientEngine, pixels: Tensor, view: View | None
) -> Job[tuple[Tensor, Tensor]]:
    """The logits of the pictures as seen, and the gradients of the target's odds at their own pixels."""
    with torch.enable_grad():
        seen = view(pixels.requires_grad_()) if view else pixels
    parts = []
    for part, labels in zip(
        seen.detach().split(engine.micro_batch), targets.split(engine.micro_batch), strict=True
    ):
        parts.append(engine.gradients(part, log_odds, labels))
        yield Progress("Training")
    logits, gradients = (torch.cat(pieces) for pieces in zip(*parts, strict=True))
    if view:
        (gradients,) = torch.autograd.grad(seen, pixels, gradients.contiguous())  # mixed layouts are slow
    return logits, gradients


def climb(state: State, gradients: Tensor, weights: Tensor, settings: Settings) -> State:
    """One step along the weighted sum of the gradients' directions."""
    rows = gradients.permute(0, 2, 3, 1).flatten(1)
    if settings.square_root:
        rows = rows.abs().sqrt_().copysign_(rows)
    weights = divide(weights, torch.linalg.vector_norm(rows, dim=1))
    ascent = (weights @ rows).view(*gradients.shape[2:], 3).permute(2, 0, 1)
    if settings.symmetric_start and _opening(state, settings):
        ascent = (ascent + ascent.flip(-1)) / 2

    t = state.iteration + 1
    second_moment = torch.lerp(state.second_moment, ascent * ascent, 1 - BETA_2)
    mean_square = (second_moment if settings.second_moment else second_moment.mean()) / (1 - BETA_2**t)
    step_size = settings.step_size * (1 - state.iteration / settings.iterations)
    latent = state.latent + step_size * divide(ascent, mean_square.sqrt())
    latent = project(latent, settings.norm, LATENT_SLACK * settings.eta)
    return State(t, project(latent, settings.norm, settings.eta), state.first_moment, second_moment, latent)


def lead_of(targets: Tensor, logits: Tensor) -> Tensor:
    """By how many logits the target beats the best other label."""
    return logits.gather(1, targets[:, None])[:, 0] - _without(logits, targets).amax(dim=1)


def log_odds(logits: Tensor, labels: Tensor) -> Tensor:
    """Unlike cross-entropy's, its gradient does not vanish when the classifier is sure."""
    return logits.gather(1, labels[:, None])[:, 0] - _without(logits, labels).logsumexp(dim=1)


def _opening(state: State, settings: Settings) -> float:
    """Falls from 1 to 0 over the first half of training, in which the pattern takes its shape."""
    return max(0, 1 - 2 * state.iteration / settings.iterations)


def _without(logits: Tensor, labels: Tensor) -> Tensor:
    return logits.scatter(1, labels[:, None], -torch.inf)
