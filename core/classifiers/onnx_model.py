"""An exported classifier running in ONNX Runtime, in fp32."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import onnxruntime

from core.images.pixels import Logits, Pixels

onnxruntime.disable_telemetry_events()  # Windows builds ignore the variable set in core/__init__.py

CORES = min(16, os.cpu_count() or 1)
# A larger network keeps all cores busy with one picture, and costs too much to load twice.
SMALL_MEGABYTES = 50


class OnnxModel:
    """It takes one picture at a time, as a single picture's activations stay in the processor's cache."""

    def __init__(self, path: Path) -> None:
        self._path, self._on_all_cores = path, _open(path, threads=0)
        self._is_small = sum(each.stat().st_size for each in path.parent.iterdir()) < SMALL_MEGABYTES * 10**6

    def __call__(self, pictures: Pixels) -> Logits:
        if self._is_small and len(pictures) >= max(8, 2 * CORES):
            with ThreadPoolExecutor(CORES) as pool:
                return np.concatenate(list(pool.map(partial(_run, self._on_one_core), pictures)))
        return np.concatenate([_run(self._on_all_cores, picture) for picture in pictures])

    @cached_property
    def _on_one_core(self) -> onnxruntime.InferenceSession:
        return _open(self._path, threads=1)


def _open(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, threads
    # Threads that spin between frames would take the cores from the camera and the window.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _run(session: onnxruntime.InferenceSession, picture: Pixels) -> Logits:
    planes = np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32)
    return session.run(None, {session.get_inputs()[0].name: planes})[0]
