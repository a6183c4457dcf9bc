"""The fast recipe's step. `docs/methods.md` says what each part is worth.

Like Algorithm 1 it follows the sum of a pull on source pictures and a push on the others. It differs in
taking many small batches, and in spending each gradient on the pictures that lie near the decision boundary.
"""

import numpy as np
import torch
from torch import Tensor

from core.jobs import Job, Progress
from core.luta.algorithm import divide, project
from core.luta.probe import Probe
from core.luta.settings import Settings
from core.luta.state import State

# A source stops pulling once the target leads by this many logits; another picture pushes until it trails so.
SOURCE_MARGIN, OTHER_MARGIN, MARGIN_SOFTNESS = 2.5, 1.5, 2.0
BETA_2 = 0.99
# The latent may pass the bound, so that a pixel which belongs at the bound is not shaken off it by noise.
LATENT_SLACK = 1.4


def fast_step(state: State, probe: Probe, settings: Settings, rng: np.random.Generator) -> Job[State]:
    share = settings.batch // 2 if probe.others else settings.batch
    sources = probe.sources.deal(share, state.iteration, settings.seed)
    others = probe.others.deal(share, state.iteration, settings.seed)
    pixels = probe.pixels(np.concatenate([sources, others]))
    mirrored = probe.tensor(rng.random(len(pixels)) < 0.5).view(-1, 1, 1, 1)
    pixels = (torch.where(mirrored, pixels.flip(-1), pixels) + state.perturbation).clamp_(0, 255)

    targets = torch.full((len(pixels),), probe.target, device=probe.device)
    parts = []
    for part in probe.micro_batches(len(pixels)):
        parts.append(probe.engine.gradients(pixels[part], log_odds, targets[part]))
        yield Progress("Training")
    logits, gradients = (torch.cat(pieces) for pieces in zip(*parts, strict=True))
    split = len(sources)
    probe.tally(logits[:split], is_source=True)
    probe.tally(logits[split:], is_source=False)

    lead = logits[:, probe.target] - _without(logits, targets).amax(dim=1)
    pull = torch.sigmoid((SOURCE_MARGIN - lead[:split]) / MARGIN_SOFTNESS) / split
    push = torch.sigmoid((OTHER_MARGIN + lead[split:]) / MARGIN_SOFTNESS) / max(1, len(others))
    rows = gradients.permute(0, 2, 3, 1).flatten(1)
    weights = divide(
        torch.cat([pull, -settings.leakage_weight * push]), torch.linalg.vector_norm(rows, dim=1)
    )
    ascent = (weights @ rows).view(*pixels.shape[2:], 3).permute(2, 0, 1)

    t = state.iteration + 1
    second_moment = torch.lerp(state.second_moment, ascent * ascent, 1 - BETA_2)
    mean_square = (second_moment if settings.second_moment else second_moment.mean()) / (1 - BETA_2**t)
    step_size = settings.step_size * (1 - state.iteration / settings.iterations)
    latent = state.latent + step_size * divide(ascent, mean_square.sqrt())
    latent = project(latent, settings.norm, LATENT_SLACK * settings.eta)
    return State(t, project(latent, settings.norm, settings.eta), state.first_moment, second_moment, latent)


def log_odds(logits: Tensor, labels: Tensor) -> Tensor:
    """Unlike cross-entropy's, its gradient does not vanish when the classifier is sure."""
    return logits.gather(1, labels[:, None])[:, 0] - _without(logits, labels).logsumexp(dim=1)


def _without(logits: Tensor, labels: Tensor) -> Tensor:
    return logits.scatter(1, labels[:, None], -torch.inf)
