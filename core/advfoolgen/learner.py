"""One generator in training, a step at a time."""

import math
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from core.advfoolgen.drawing import build
from core.advfoolgen.networks import Critic, Generator
from core.advfoolgen.oracles import Oracle
from core.advfoolgen.records import LossPoint
from core.advfoolgen.settings import GeneratorSettings
from core.distortions import Ranges, photograph
from core.errors import FoolprintError
from core.luta.algorithm import divide
from core.runs.run import Tensors

STEERING = 0.03  # of the distance's log weight, for each step and each factor e off the wanted distance
WEIGHT_RANGE = (-9.0, 4.0)
WARM_UP_STEPS, COOLING_SHARE = 20, 0.3


class Learner:
    """With no oracle the fooling loss is off, which makes the control."""

    def __init__(self, settings: GeneratorSettings, oracle: Oracle | None, sample: Tensor) -> None:
        self._settings, self._oracle = settings, oracle
        torch.manual_seed(settings.seed)
        self.generator = build(settings, sample.shape[-1])
        self._parts = nn.ModuleDict({"generator": self.generator})
        if isinstance(self.generator, Generator):
            self.generator.start_from(sample.cpu() / 127.5 - 1)
            self._parts["critic"] = Critic(sample.shape[-1])
        self._parts.register_buffer("log_weight", torch.tensor(-2.0))
        self._parts.to(sample.device)
        self._optimiser = torch.optim.Adam(self._parts.parameters(), settings.rate, (0.8, 0.99), fused=True)
        self._seen: defaultdict[str, list[Tensor]] = defaultdict(list)

    @torch.enable_grad()
    def step(self, pixels: Tensor, labels: Tensor, targets: Tensor, step: int, steps: int) -> None:
        """Each loss is in units of the distance allowed, so that the weights suit any size and classifier."""
        settings, rng = self._settings, np.random.default_rng([self._settings.seed, step, 1])
        clean = pixels / 127.5 - 1
        drawn = self.generator(clean, settings.noise, torch.Generator().manual_seed(int(rng.integers(2**63))))
        # Clipped for the classifier, but a pixel that is out of range can still come back.
        made = drawn.pictures + (drawn.pictures.clamp(-1, 1) - drawn.pictures).detach()
        allowed = 4 * 10 ** (-settings.psnr / 10)
        reach = math.sqrt(allowed * clean[0].numel())
        distance = functional.mse_loss(made, clean) / allowed
        seen, total = {"distance": distance * allowed / 4}, 0 * distance
        if self._oracle:
            shown = (made + 1) * 127.5
            shown = photograph(shown, rng, Ranges()) if settings.for_printing else shown
            answer = self._oracle.ask(shown.detach(), targets, rng)
            downhill = divide(answer.gradients, answer.gradients.flatten(1).norm(dim=1).mean())
            total = total + (shown / 127.5 * downhill).sum() / (reach * len(clean))
            seen |= {"fooling": answer.loss.mean(), "error": (answer.labels != labels).float().mean()}
        if drawn.mu is not None and drawn.log_sigma is not None:
            kl = ((drawn.mu**2 + (2 * drawn.log_sigma).exp() - 1) / 2 - drawn.log_sigma).mean()
            real, fake = self._parts["critic"](
                torch.cat([clean, _reversed(made, settings.critic_weight)])
            ).chunk(2)
            gap = (real - fake).mean() / reach  # the critic widens it; the generator narrows it
            log_weight = self._parts.get_buffer("log_weight")
            total = total + log_weight.exp() * distance + settings.kl_weight * kl - gap
            log_weight.add_(STEERING * distance.detach().log().clamp(-1, 1)).clamp_(*WEIGHT_RANGE)
            seen |= {"kl": kl, "critic": gap}
        total.backward()
        nn.utils.clip_grad_norm_(self.generator.parameters(), 10)
        pace = min(1, (step + 1) / WARM_UP_STEPS, (1 - step / steps) / COOLING_SHARE)
        self._optimiser.param_groups[0]["lr"] = pace * settings.rate
        self._optimiser.step()
        self._optimiser.zero_grad()
        for name, value in seen.items():
            self._seen[name].append(value.detach())

    def take_point(self, epoch: float) -> LossPoint:
        means = {name: float(torch.stack(values).mean()) for name, values in self._seen.items()}
        self._seen.clear()
        if not all(map(math.isfinite, means.values())):
            raise FoolprintError("The loss became NaN. The run keeps its last sound state.")
        psnr = -10 * math.log10(means["distance"] + 1e-10)
        losses = {name: round(value, 5) for name, value in ({"error": 0.0, "fooling": 0.0} | means).items()}
        return LossPoint(epoch=round(epoch, 3), psnr=round(psnr, 2), **losses)

    def state(self) -> Tensors:
        tensors = {f"parts.{name}": value for name, value in self._parts.state_dict().items()}
        for place, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"adam.{place}.{name}": value for name, value in moments.items()}
        return {name: value.cpu().contiguous().numpy().copy() for name, value in tensors.items()}

    def restore(self, state: Tensors) -> None:
        parts, moments = {}, defaultdict[int, dict[str, Tensor]](dict)
        for name, array in state.items():
            match name.split(".", 1):
                case ["parts", rest]:
                    parts[rest] = torch.tensor(array)
                case ["adam", rest]:
                    moments[int(rest.partition(".")[0])][rest.partition(".")[2]] = torch.tensor(array)
        self._parts.load_state_dict(parts)
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


def _reversed(pictures: Tensor, weight: float) -> Tensor:
    """The same pictures, with their gradient turned and weighted, so that one pass trains both players."""
    return pictures.detach() - weight * (pictures - pictures.detach())
