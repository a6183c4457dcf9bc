"""720p frames classified a second: Foolprint against eager PyTorch at batch 1, on the CPU."""

import statistics
import time

import cv2
import numpy as np
import torch

from capture.reading import FrameReader, Mode
from capture.sources import Frame
from core.classifiers.description import PAPER_CLASSIFIERS
from core.classifiers.exporting import export, export_path
from core.classifiers.installed import install
from core.classifiers.loading import as_tensor, load_installed
from core.classifiers.prediction import Predictor
from core.images.pixels import Logits, Pixels
from core.images.reading import read_whole
from core.images.samples import sample_path
from core.jobs import finish

SECONDS = 2.5


def frames_per_second(read: FrameReader) -> float:
    frame = Frame(np.asarray(cv2.resize(read_whole(sample_path("cat"), 720), (1280, 720)), np.uint8), 0, 0)
    times: list[float] = []
    while len(times) < 8 or sum(times) < SECONDS:
        start = time.perf_counter()
        read(frame)
        times.append(time.perf_counter() - start)
    return 1 / statistics.median(times)


def compare(name: str) -> tuple[float, float]:
    installed = finish(install(name))
    if not export_path(installed).exists():
        export(installed)
    classifier = load_installed(installed, "cpu")
    classifier.network.to(memory_format=torch.contiguous_format)

    @torch.inference_mode()
    def eager(pictures: Pixels) -> Logits:
        return classifier.network(as_tensor(pictures, classifier.device).contiguous()).numpy()

    classes = installed.description
    plain = frames_per_second(FrameReader(classes, eager, Mode.SQUARE))
    return plain, frames_per_second(FrameReader(classes, Predictor(installed, "cpu"), Mode.SQUARE))


if __name__ == "__main__":
    for name, title in PAPER_CLASSIFIERS.items():
        plain, ours = compare(name)
        print(
            f"{title}: eager {plain:.1f}, Foolprint {ours:.1f} frames a second ({ours / plain:.2f}x)",
            flush=True,
        )
