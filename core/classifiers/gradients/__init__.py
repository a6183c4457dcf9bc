"""Input gradients of a frozen classifier, as fast as the device allows."""

import math

import torch
from torch import nn

from core.classifiers.gradients.cuda import CudaEngine
from core.classifiers.gradients.engine import GradientEngine
from core.classifiers.gradients.probes import probe_pictures
from core.classifiers.gradients.recording import record
from core.classifiers.gradients.smoothing import calibrate
from core.classifiers.gradients.tape import TapeEngine
from core.classifiers.gradients.threaded import ThreadedEngine

__all__ = ["GradientEngine", "gradient_engine"]


def gradient_engine(
    network: nn.Module, side: int, device: torch.device, smoothing: float = 0
) -> GradientEngine:
    """The fastest engine for a frozen `network` that takes pictures of `side` pixels on `device`.

    `smoothing` softens the backward pass through ReLU and ReLU6, in units of each layer's standard deviation
    (see `Rectifier`); 0 is exact. Smoothed gradients have an arbitrary scale. The logits are always exact.
    """
    if not 0 <= smoothing < math.inf:
        raise ValueError(f"Smoothing must be zero or a positive number, not {smoothing}.")
    probes = probe_pictures(2, side, device)
    program = record(network, probes) if device.type in ("cpu", "cuda") else None
    temperatures = calibrate(program or network, probes, smoothing)
    if device.type == "cuda":
        return CudaEngine(program or network, probes, temperatures, capturable=program is not None)
    if device.type != "cpu":
        return GradientEngine(network, 16, temperatures)
    if program is not None:
        tape = TapeEngine(program, temperatures)
        # Each thread adds 150 MB, and a network as heavy as VGG-16 starts from 1.8 GB.
        return ThreadedEngine(tape, most_threads=5) if tape.micro_batch == 1 else ThreadedEngine(tape)
    # Autograd cannot leave part of a batch out of the backward pass, so each picture goes alone.
    return ThreadedEngine(GradientEngine(network, 1, temperatures))
