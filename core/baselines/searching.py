"""The rivals as Foolbox runs them, on a classifier that sees only whole grey levels."""

import warnings

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from core.baselines.rivals import ETA, Rival
from core.classifiers.gradients.engine import require_gradients
from core.classifiers.loading import Classifier, as_tensor
from core.images.pixels import Pixels

with warnings.catch_warnings(action="ignore"):  # it imports names that scipy has moved
    import foolbox

ITERATIONS = 10  # I-FGSM's
SEARCH_STEPS = 40  # Carlini-Wagner's, for each of its constants


class _EightBit(nn.Module):
    """Otherwise the smallest change that works would vanish when the picture is saved."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, shares: Tensor) -> Tensor:
        pixels = 255 * shares
        logits = self.network(pixels + (pixels.round() - pixels).detach())
        return require_gradients(logits) if shares.requires_grad else logits


def attack_with(
    rival: Rival, classifier: Classifier, cleans: Pixels, labels: NDArray[np.int64], steps: int = SEARCH_STEPS
) -> Pixels:
    attacks = foolbox.attacks
    attack = {
        Rival.FGSM: attacks.LinfFastGradientAttack(),
        Rival.I_FGSM: attacks.LinfBasicIterativeAttack(abs_stepsize=2 / 255, steps=ITERATIONS),
        Rival.DEEPFOOL: attacks.L2DeepFoolAttack(steps=steps // 2, candidates=4, overshoot=0.2),
        Rival.CARLINI_WAGNER: attacks.L2CarliniWagnerAttack(
            binary_search_steps=3, steps=steps, stepsize=0.01, initial_const=0.3, abort_early=False
        ),
    }[rival]
    pixels, truths = as_tensor(cleans, classifier.device), torch.from_numpy(labels).to(classifier.device)
    found = _run(attack, classifier.network, pixels, truths, ETA / 255 if rival.is_bounded else None)
    # Where its search fails, Carlini-Wagner returns a black picture, which would pass for a success.
    failed = (found == 0).flatten(1).all(dim=1).view(-1, 1, 1, 1)
    return np.ascontiguousarray(torch.where(failed, pixels, found).byte().permute(0, 2, 3, 1).cpu().numpy())


def projected_descent(network: nn.Module, pixels: Tensor, labels: Tensor, steps: int) -> Tensor:
    """PGD from a random start, as in Madry et al.'s adversarial training."""
    attack = foolbox.attacks.LinfProjectedGradientDescentAttack(rel_stepsize=2 / steps, steps=steps)
    found = _run(attack, network, pixels, labels, ETA / 255)
    network.zero_grad()  # Foolbox leaves its gradients on any weights that are learning
    return found


@torch.enable_grad()
def _run(
    attack: foolbox.Attack, network: nn.Module, pixels: Tensor, labels: Tensor, eta: float | None
) -> Tensor:
    model = foolbox.PyTorchModel(_EightBit(network).eval(), bounds=(0, 1), device=pixels.device)
    _, clipped, _ = attack(model, (pixels / 255).contiguous(), labels, epsilons=eta)
    return (255 * clipped.detach()).round().clamp(0, 255).contiguous(memory_format=torch.channels_last)
