"""The methods that the fast recipe is compared with, each given the same pictures and the same time.

Run as a program, this tries each one's settings on the held-out slice of `train`.
"""

import itertools
import math
import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
import torch
import typer
from numpy.typing import NDArray
from torch import Tensor

from benchmarks.pairs import PAIRS, Pair, percent
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.installed import install
from core.classifiers.loading import load_classifier
from core.images.store import PictureStore
from core.jobs import finish
from core.luta.loop import to_array
from core.luta.perturbation import Perturbation
from core.luta.probe import cross_entropy
from core.luta.settings import Choices, Settings
from core.luta.state import State
from core.luta.workbench import Workbench, set_up

ETA = 15
Values: TypeAlias = NDArray[np.float32]
Rival: TypeAlias = Callable[[Workbench, float], Iterator[Values]]
"""Trains for about so many seconds, yielding the perturbation as it goes."""


def benz(
    bench: Workbench,
    seconds: float,
    step: float = 4,
    clamp: float = 5,
    alpha: float = 1,
    detach: bool = False,
) -> Iterator[Values]:
    """The loss of Benz et al., "Double Targeted Universal Adversarial Perturbations" (2020), with Adam.

    It runs on Foolprint's gradient engine. Their public code holds the runner-up's logit fixed (`detach`).
    """
    probe, source = bench.probe, bench.material.aim.source[0].index

    def lead(logits: Tensor, label: int) -> Tensor:
        runner_up = logits.index_fill(1, torch.full((1,), label, device=logits.device), -torch.inf).amax(
            dim=1
        )
        return logits[:, label] - (runner_up.detach() if detach else runner_up)

    def loss(logits: Tensor, labels: Tensor) -> Tensor:
        on_source = lead(logits, source).clamp(min=0) - lead(logits, int(probe.targets[0])).clamp(max=clamp)
        return torch.where(labels == int(probe.targets[0]), on_source, alpha * cross_entropy(logits, labels))

    perturbation = State.initial(bench.gatherer.store.side, probe.device).perturbation
    optimiser, rng, start = torch.optim.Adam([perturbation]), np.random.default_rng(0), time.monotonic()
    while (spent := (time.monotonic() - start) / seconds) < 1:
        batches = probe.sources.draw(4, rng), probe.others.draw(4, rng)
        pixels = probe.pixels(np.concatenate([batch.rows for batch in batches]))
        pixels = ((pixels.flip(-1) if rng.random() < 0.5 else pixels) + perturbation).clamp(0, 255)
        labels = probe.tensor(np.concatenate([batch.labels for batch in batches]))
        perturbation.grad = probe.engine.gradients(pixels, loss, labels)[1].sum(dim=0)
        optimiser.param_groups[0]["lr"] = step * (1 - spent)
        optimiser.step()
        yield to_array(perturbation.clamp_(-ETA, ETA)).copy()


def art(bench: Workbench, seconds: float, step: float = 1, inner_steps: int = 6) -> Iterator[Values]:
    """ART's TargetedUniversalPerturbation, which has no way to suppress leakage.

    It keeps a step only if that step alone reaches the target. Its own FGSM seldom does, so with
    `inner_steps` it is given ART's iterative attack instead.
    """
    from art.attacks.evasion import TargetedUniversalPerturbation
    from art.estimators.classification import PyTorchClassifier

    classes, probe = bench.gatherer.classes, bench.probe
    network, count = load_classifier(classes.identity.name, "cpu").network, len(classes.synonyms)
    shape = (3, classes.side, classes.side)
    estimator = PyTorchClassifier(
        network, torch.nn.CrossEntropyLoss(), shape, count, clip_values=(0, 255), device_type="cpu"
    )

    def train(pictures: int) -> Values:
        sources = probe.pixels(np.resize(probe.sources.rows, pictures)).cpu().contiguous().numpy()
        name, inner = "fgsm", {"eps": step * inner_steps, "eps_step": step, "targeted": True}
        if inner_steps > 1:
            name, inner = "bim", inner | {"max_iter": inner_steps, "verbose": False}
        attack = TargetedUniversalPerturbation(estimator, name, inner, delta=0, max_iter=1, eps=ETA)
        attack.attacks_dict = attack.attacks_dict | {"bim": "art.attacks.evasion.BasicIterativeMethod"}
        attack.generate(sources, np.eye(count, dtype=np.float32)[[int(probe.targets[0])] * len(sources)])
        return np.ascontiguousarray(attack.noise[0].transpose(1, 2, 0))

    # It cannot be stopped by the clock, so a short trial decides how many pictures fill the time.
    random.seed(0)
    start = time.monotonic()
    train(12)
    yield train(math.ceil(seconds / (time.monotonic() - start) * 12))


@contextmanager
def workbench(pair: Pair, device: str) -> Iterator[Workbench]:
    installed = finish(install(DEFAULT_CLASSIFIER))
    classes = installed.description
    with closing(PictureStore(classes.side)) as store:
        yield finish(
            set_up(installed, device, store, pair.inputs, classes.find(pair.target), _exact(classes.side))
        )


def as_attack(values: Values, bench: Workbench) -> Perturbation:
    return Perturbation(values, _exact(len(values)), bench.gatherer.classes.identity, bench.material.aim)


def _exact(side: int) -> Settings:
    return replace(Choices().settings(side), smoothing=0)


GRIDS: dict[str, list[partial[Iterator[Values]]]] = {
    "benz": [
        partial(benz, clamp=clamp, alpha=alpha, detach=detach)
        for clamp, alpha, detach in itertools.product((2, 5), (1, 2), (False, True))
    ],
    "art": [
        partial(art, step=step, inner_steps=steps) for step, steps in ((4, 1), (8, 1), (1, 3), (2, 3), (1, 6))
    ],
}


def main(method: str, pairs: list[str], seconds: float = 75, device: str = "cpu") -> None:
    for name in pairs:
        with workbench(PAIRS[name], device) as bench:
            for rival in GRIDS[method]:
                start = time.monotonic()
                (values,) = deque(rival(bench, seconds), maxlen=1)
                took = time.monotonic() - start
                fooling, leakage = percent(finish(bench.measure(as_attack(values, bench))))
                print(f"{name} {rival.keywords}: {fooling:.0f} / {leakage:.0f}, {took:.0f} s")


if __name__ == "__main__":
    typer.run(main)
