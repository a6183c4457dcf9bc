"""Every experiment, in the order in which they are offered."""

from typing import Any

from core.errors import FoolprintError
from core.experiments import (
    arena,
    attention,
    distances,
    emergence,
    flip,
    fooling,
    generalisations,
    hopping,
    identities,
    leaks,
    moments,
    persistence,
    spectrum,
    strength,
    suppression,
    transfer,
)
from core.experiments.experiment import Experiment

_FROM_THE_PAPER = (
    fooling,
    suppression,
    strength,
    moments,
    emergence,
    distances,
    hopping,
    generalisations,
    identities,
)
_OF_AN_ATTACK = (attention, spectrum, flip, leaks, transfer)
EXPERIMENTS: dict[str, Experiment[Any, Any]] = {
    module.EXPERIMENT.name: module.EXPERIMENT
    for module in (*_FROM_THE_PAPER, arena, persistence, *_OF_AN_ATTACK)
}


def find_experiment(name: str) -> Experiment[Any, Any]:
    if name not in EXPERIMENTS:
        raise FoolprintError(f'There is no experiment "{name}". Choose from: {", ".join(EXPERIMENTS)}.')
    return EXPERIMENTS[name]
