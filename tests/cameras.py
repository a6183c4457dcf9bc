"""A stand-in for OpenCV's camera driver, which can be unplugged, kept busy or frozen."""

import time
from types import SimpleNamespace

import cv2
import numpy as np

from core.images.pixels import enlarge
from core.sheets.raster import rasterise
from tests import toys


class FakeDriver:
    def __init__(self, monkeypatch):
        self.state = "working"
        self.open_captures = 0
        self.show(toys.picture(2, 0))
        self._rng = np.random.default_rng(0)
        real = cv2.VideoCapture
        monkeypatch.setattr(
            cv2,
            "VideoCapture",
            lambda what, *rest: (real if isinstance(what, str) else self._open)(what, *rest),
        )
        monkeypatch.setattr(cv2.videoio_registry, "enumerateDevices", self._devices)

    def show(self, picture):
        self.frame = toys.framed(enlarge(picture, 4)) if len(picture) == toys.SIDE else picture

    def _devices(self):
        listed = [
            SimpleNamespace(cam_name="Desk <b>cam", cam_idx=0, backend=backend) for backend in (200, 1800)
        ]
        return [] if self.state == "unplugged" else listed

    def _open(self, *_):
        self.open_captures += 1
        opened = self.state not in ("unplugged", "busy")
        return SimpleNamespace(
            isOpened=lambda: opened, set=lambda *_: True, read=self._read, release=self._release
        )

    def _read(self):
        time.sleep(0.01)
        if self.state == "unplugged":
            return False, None
        noise = (
            0 if self.state == "frozen" else self._rng.integers(0, 2, (*self.frame.shape[:2], 1), np.uint8)
        )
        return True, cv2.add(
            self.frame[..., ::-1].copy(), np.broadcast_to(np.uint8(noise), self.frame.shape).copy()
        )

    def _release(self):
        self.open_captures -= 1


def scanned(page):
    """The page exactly, on a grey table. Unlike the rehearsal camera, it leaves the toy's tints alone."""
    return np.pad(rasterise(page, 3), ((45, 45), (45, 44), (0, 0)), constant_values=110)[:720, :980]
