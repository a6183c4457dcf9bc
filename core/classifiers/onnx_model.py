"""An exported classifier running in ONNX Runtime, in fp32."""

from pathlib import Path

import numpy as np
import onnxruntime

from core.images.pixels import Logits, Pixels

onnxruntime.disable_telemetry_events()  # Windows builds ignore the variable set in core/__init__.py


class OnnxModel:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Threads that spin between frames would take the cores from the camera and the window.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name

    def __call__(self, pictures: Pixels) -> Logits:
        # One at a time: a single picture's activations stay in the processor's cache.
        planes = (np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32) for picture in pictures)
        return np.concatenate([self._session.run(None, {self._input: plane})[0] for plane in planes])
