"""A source class from a few seconds of webcam: its sharp, distinct frames."""

from datetime import datetime
from pathlib import Path

import cv2
import numpy as np

from capture.sources import Frame
from core.files import atomically, data_folder
from core.images.dataset import RECORDED_FRAME
from core.images.fingerprints import Fingerprints, fingerprint
from core.images.pixels import Pixels, prepare
from core.images.reading import write_png

SECONDS = 5.0
SIDE = 384  # enough for any classifier's input
MIN_SHARPNESS = 0.5  # against the sharpest tenth of the frames, since detail differs between objects


class Recording:
    """Held in memory until it is saved."""

    def __init__(self) -> None:
        self._crops: list[Pixels] = []
        self._began: float | None = None
        self.share_done = 0.0

    def add(self, frame: Frame) -> None:
        self._began = frame.arrived if self._began is None else self._began
        if self.share_done < 1:
            self._crops.append(prepare(frame.pixels, SIDE))
            self.share_done = min(1.0, (frame.arrived - self._began) / SECONDS)

    def best_frames(self) -> list[Pixels]:
        scores = np.array([_sharpness(crop) for crop in self._crops])
        sharp = [
            place
            for place in np.argsort(-scores)
            if scores[place] >= MIN_SHARPNESS * np.quantile(scores, 0.9)
        ]
        met = Fingerprints()
        return [self._crops[place] for place in sharp if met.add_if_new(fingerprint(self._crops[place]))]


def new_recording_folder() -> Path:
    return data_folder() / "recordings" / f"{datetime.now():%Y-%m-%d %H.%M.%S}"


def save_recordings(training: list[Pixels], testing: list[Pixels], folder: Path | None = None) -> Path:
    """As a dataset with its own split."""
    folder = folder or new_recording_folder()
    with atomically(folder) as draft:
        for part, crops in (("train", training), ("test", testing)):
            for number, crop in enumerate(crops):
                write_png(draft / part / f"{RECORDED_FRAME}{number:03}.png", crop)
    return folder


def _sharpness(crop: Pixels) -> float:
    # At half the size, sensor noise no longer passes for detail.
    grey = cv2.cvtColor(prepare(crop, SIDE // 2), cv2.COLOR_RGB2GRAY)
    return float(cv2.Laplacian(grey, cv2.CV_32F).var())
