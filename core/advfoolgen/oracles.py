"""The two ways in which training learns from the classifier: its gradients, or its answers alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from core.advfoolgen.settings import QUERY_PAIRS
from core.classifiers.gradients import GradientEngine

NUDGE = 8  # grey levels
TILE = 32  # a generator treats all places much alike, so a repeated nudge tells it more than a random one


class Answer(NamedTuple):
    labels: Tensor
    loss: Tensor
    gradients: Tensor  # of the loss, at any scale


class Oracle(Protocol):
    def ask(self, pixels: Tensor, targets: Tensor, rng: np.random.Generator) -> Answer: ...


def fooling_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy towards all of a picture's targets at once."""
    return -logits.log_softmax(dim=1).gather(1, targets).mean(dim=1)


@dataclass(frozen=True)
class Gradients:
    engine: GradientEngine

    def ask(self, pixels: Tensor, targets: Tensor, rng: np.random.Generator) -> Answer:
        size = self.engine.micro_batch
        pixels = pixels.contiguous(memory_format=torch.channels_last)
        parts = zip(pixels.split(size), targets.split(size), strict=True)
        answers = [self.engine.gradients(part, fooling_loss, aims) for part, aims in parts]
        logits, gradients = (torch.cat(pieces) for pieces in zip(*answers, strict=True))
        return Answer(logits.argmax(dim=1), fooling_loss(logits, targets), gradients)


@dataclass(frozen=True)
class Queries:
    """Estimates each gradient from pairs of opposite nudges (SPSA). Every query is an 8-bit picture."""

    probabilities: Callable[[Tensor], Tensor]

    @torch.no_grad()
    def ask(self, pixels: Tensor, targets: Tensor, rng: np.random.Generator) -> Answer:
        count, side = len(pixels), pixels.shape[-1]
        tile = min(side, TILE)
        signs = 2 * rng.integers(0, 2, (QUERY_PAIRS, count, 3, tile, tile), np.int8) - 1
        nudges = torch.from_numpy(signs).to(pixels.device).tile(*[-(-side // tile)] * 2)[..., :side, :side]
        queries = (pixels.round() + NUDGE * torch.stack([nudges, -nudges])).clamp_(0, 255).flatten(0, 2)
        answers = self.probabilities(queries.contiguous(memory_format=torch.channels_last))
        log_odds = answers.clamp_min(torch.finfo().tiny).log()
        losses = fooling_loss(log_odds, targets.repeat(2 * QUERY_PAIRS, 1)).view(2, QUERY_PAIRS, count)
        gradients = ((losses[0] - losses[1])[..., None, None, None] * nudges).sum(dim=0)
        return Answer(answers[:count].argmax(dim=1), losses.mean(dim=(0, 1)), gradients)
