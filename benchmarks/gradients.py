"""Milliseconds per input gradient on the CPU, untuned PyTorch against the engine.

Run as `python -m benchmarks.gradients [MODEL ...]`.
"""

import copy
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from core.classifiers.gradients import GradientEngine, gradient_engine
from core.classifiers.gradients.probes import probe_pictures
from core.classifiers.loading import load_classifier

MODELS = ("mobilenetv2_100.ra_in1k", "resnet50.tv_in1k", "vgg16.tv_in1k", "inception_v3.tv_in1k")
COLUMNS = ("untuned", "engine", "speed-up", "smoothed", "forward", "set-up (s)")
UNTUNED_BATCH = 8
REPEATS = 5

cross_entropy = partial(nn.functional.cross_entropy, reduction="none")


def milliseconds_each(work: Callable[[], object], pictures: int) -> float:
    work()
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds) / pictures


def time_untuned(network: nn.Module, pixels: Tensor) -> float:
    """As usually written: the default memory layout, trainable weights and `backward()`."""
    network = copy.deepcopy(network).requires_grad_()
    network.to(memory_format=torch.contiguous_format)
    pixels = pixels.contiguous().requires_grad_()
    labels = torch.zeros(len(pixels), dtype=torch.long)
    return milliseconds_each(lambda: cross_entropy(network(pixels), labels).sum().backward(), len(pixels))


def time_engine(engine: GradientEngine, pixels: Tensor) -> float:
    labels = torch.zeros(len(pixels), dtype=torch.long)
    return milliseconds_each(lambda: engine.gradients(pixels, cross_entropy, labels), len(pixels))


def measure(name: str) -> tuple[float, ...]:
    classifier = load_classifier(name, "cpu")
    network, side, device = classifier.network, classifier.description.side, classifier.device
    start = time.perf_counter()
    engine = gradient_engine(network, side, device)
    set_up = time.perf_counter() - start

    pixels = probe_pictures(engine.micro_batch, side, device)
    exact = time_engine(engine, pixels)
    forward = milliseconds_each(lambda: engine.logits(pixels), len(pixels))
    smoothed = time_engine(gradient_engine(network, side, device, smoothing=0.4), pixels)
    untuned = time_untuned(network, probe_pictures(UNTUNED_BATCH, side, device))
    return untuned, exact, untuned / exact, smoothed, forward, set_up


def main() -> None:
    print(f"ms per picture on {torch.get_num_threads()} cores, median of {REPEATS}")
    print(f"{'':28}" + "".join(f"{column:>12}" for column in COLUMNS))
    for name in sys.argv[1:] or MODELS:
        print(f"{name:28}" + "".join(f"{figure:12.1f}" for figure in measure(name)), flush=True)


if __name__ == "__main__":
    main()
