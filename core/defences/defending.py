"""Making a defended copy of a classifier."""

import copy
import zlib
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from core.baselines.searching import projected_descent
from core.classifiers.loading import Classifier, as_tensor
from core.classifiers.small import SmallNetwork
from core.classifiers.teaching.loop import Schedule, fit
from core.classifiers.teaching.methods import drawing
from core.defences.catalogue import Defence, Transform
from core.defences.transforms import shrinking, transformed
from core.errors import FoolprintError
from core.images.labelled import Labelled
from core.jobs import Job

SMALL = Schedule(epochs=1, batch=64, rate=2e-3, filter_rate=0.02)
ATTACKERS_DRAWS = 3
PRETRAINED = Schedule(epochs=1, batch=32, rate=2e-4)


@dataclass(frozen=True)
class Regimen:
    """In passes over the clean pictures."""

    epochs: float
    adversarial_epochs: float
    adversarial_steps: int
    seed: int = 0


class Shield(nn.Module):
    """A transform that an attack can differentiate, so that it cannot look strong by hiding gradients.

    A picture and the seed decide its random draw, so no result depends on what was classified before.
    """

    def __init__(self, transform: Transform, seed: int) -> None:
        super().__init__()
        self.transform, self.seed = transform, seed

    def forward(self, pixels: Tensor) -> Tensor:
        pictures = pixels.detach().round().clamp(0, 255).byte().permute(0, 2, 3, 1).cpu().numpy()
        if self.transform is Transform.RESIZE:  # it moves pixels, so it needs its true gradient
            sources = (np.random.default_rng([self.seed, zlib.crc32(each.tobytes())]) for each in pictures)
            draws = [shrinking(1, pixels.shape[-1], rng) for rng in sources]
            down, across = (pixels.new_tensor(np.concatenate(each)) for each in zip(*draws, strict=True))
            moved = down @ pixels @ across
            return moved + (moved.round() - moved).detach()
        seen = transformed(pictures, self.transform, np.random.default_rng(self.seed))
        return as_tensor(seen, pixels.device) + (pixels - pixels.detach())


class _OverDraws(nn.Module):
    def __init__(self, shield: Shield, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.shields = [Shield(shield.transform, shield.seed + 1 + draw) for draw in range(ATTACKERS_DRAWS)]

    def forward(self, pixels: Tensor) -> Tensor:
        return torch.stack([self.network(shield(pixels)) for shield in self.shields]).mean(dim=0)


def as_attacked(classifier: Classifier) -> Classifier:
    """An attacker cannot know a random defence's draw, and so averages over draws of its own."""
    shield, network = classifier.network.children()
    if isinstance(shield, Shield) and shield.transform is Transform.RESIZE:
        return replace(classifier, network=_OverDraws(shield, network))
    return classifier


def defend(
    classifier: Classifier, defence: Defence, clean: Labelled, attacked: Labelled, regimen: Regimen
) -> Job[Classifier]:
    """Retraining starts from the classifier's own weights, and shows attack images as often as clean ones."""
    torch.manual_seed(regimen.seed)
    network = copy.deepcopy(classifier.network)
    if defence is Defence.EXTRA_CLASS:
        attacked = replace(attacked, labels=np.full(len(attacked), _add_class(network, classifier)))
    if defence.transform:
        network = nn.Sequential(Shield(defence.transform, regimen.seed), network)
    is_small = any(isinstance(part, SmallNetwork) for part in network.modules())
    schedule = replace(SMALL if is_small else PRETRAINED, epochs=regimen.epochs)
    if defence is Defence.ADVERSARIAL:
        schedule, pictures = replace(schedule, epochs=regimen.adversarial_epochs), clean
    elif defence.learns_from_the_attack:
        pictures = clean + attacked[np.arange(len(clean)) % len(attacked)] if attacked else clean
    else:
        return replace(classifier, network=network.eval())

    def alter(pixels: Tensor, labels: Tensor) -> Tensor:
        steps = regimen.adversarial_steps
        return projected_descent(network, pixels, labels, steps) if defence is Defence.ADVERSARIAL else pixels

    for part in network.requires_grad_().modules():
        if isinstance(part, SmallNetwork):
            part.stem.requires_grad_(False)
    # Shifting an attack image would teach the classifier patterns that the attack never makes.
    draw = drawing(pictures, classifier.device, regimen.seed, alter, vary=defence is Defence.ADVERSARIAL)
    yield from fit(network, len(pictures), draw, schedule, regimen.seed, stage="Retraining")
    return replace(classifier, network=network.eval().requires_grad_(False))


def _add_class(network: nn.Module, classifier: Classifier) -> int:
    count = len(classifier.description.synonyms)
    heads = [part for part in network.modules() if isinstance(part, nn.Linear) and part.out_features == count]
    if not heads:
        raise FoolprintError("This classifier does not end in a linear layer, so it cannot gain a class.")
    for name, values in list(heads[-1].named_parameters()):
        setattr(heads[-1], name, nn.Parameter(torch.cat([values, values.mean(dim=0, keepdim=True)])))
    return count
