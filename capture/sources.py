"""Where frames come from."""

import itertools
import os
import sys
import time
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from core.errors import FoolprintError
from core.images.pixels import Pixels

FROZEN_SECONDS = 3.0

# Failures are raised with their cause, so OpenCV's and FFmpeg's own complaints only add noise.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


@dataclass(frozen=True)
class Frame:
    pixels: Pixels  # RGB
    number: int
    seconds: float  # since the stream began
    arrived: float = field(default_factory=time.perf_counter)


class SourceLost(FoolprintError):
    """A failure that may pass: trying again is worth it."""


class FrameSource(Protocol):
    @property
    def name(self) -> str: ...

    def frames(self) -> Generator[Frame, None, None]: ...


@dataclass(frozen=True)
class Camera:
    name: str
    index: int
    backend: int = cv2.CAP_ANY

    def frames(self) -> Generator[Frame, None, None]:
        # A camera that was plugged in again may have a new index.
        namesakes = [camera for camera in list_cameras() if camera.name == self.name]
        camera = namesakes[0] if namesakes and self not in namesakes else self
        capture = cv2.VideoCapture(camera.index, camera.backend)
        try:
            if not capture.isOpened():
                raise SourceLost(
                    f"Cannot open {self.name}. It is unplugged, not permitted, or in use elsewhere."
                )
            # Uncompressed 720p often comes at only 10 frames a second.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
            capture.set(cv2.CAP_PROP_FPS, 30)
            yield from self._read(capture)
        finally:
            capture.release()

    def _read(self, capture: cv2.VideoCapture) -> Generator[Frame, None, None]:
        start = changed = time.monotonic()
        previous = np.empty(0, np.uint8)
        for number in itertools.count():
            pixels, now = _read_rgb(capture), time.monotonic()
            if pixels is None:
                cause = "It may have been unplugged" if number else "Another program may be using it"
                raise SourceLost(f"{self.name} sends no pictures. {cause}.")
            # Some drivers repeat the last frame after unplugging. A working sensor always has noise.
            if not np.array_equal(pixels[::16, ::16], previous):
                previous, changed = pixels[::16, ::16], now
            elif now - changed > FROZEN_SECONDS:
                raise SourceLost(f"The picture from {self.name} has frozen. It may be unplugged or covered.")
            yield Frame(pixels, number, now - start)

    def ask_permission(self) -> None:
        """Call on the main thread, the only one from which macOS shows its prompt."""
        if sys.platform == "darwin":
            cv2.VideoCapture(self.index, self.backend).release()


@dataclass(frozen=True)
class VideoFile:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    def frames(self) -> Generator[Frame, None, None]:
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        try:
            rate = capture.get(cv2.CAP_PROP_FPS)
            rate = rate if 0 < rate < 1000 else 30
            for number in itertools.count():
                if (pixels := _read_rgb(capture)) is None:
                    break
                yield Frame(pixels, number, number / rate)
            if number == 0:
                raise FoolprintError(f"Cannot read {self.path} as a video.")
        finally:
            capture.release()


@dataclass(frozen=True)
class Playback:
    """A video at its own speed and on a loop, as a camera would show it."""

    video: VideoFile

    @property
    def name(self) -> str:
        return self.video.name

    def frames(self) -> Generator[Frame, None, None]:
        while True:
            start = time.monotonic()
            for frame in self.video.frames():
                time.sleep(max(0, start + frame.seconds - time.monotonic()))
                yield Frame(frame.pixels, frame.number, frame.seconds)
            time.sleep(frame.seconds / frame.number if frame.number else 1 / 30)


def list_cameras() -> list[Camera]:
    devices = cv2.videoio_registry.enumerateDevices()
    # Each backend lists the same cameras again; the first is the preferred one.
    return [Camera(d.cam_name, d.cam_idx, d.backend) for d in devices if d.backend == devices[0].backend]


def find_source(text: str) -> Camera | VideoFile:
    """A video file, a camera's number, or part of a camera's name."""
    if Path(text).is_file():
        return VideoFile(Path(text))
    cameras = list_cameras()
    if text.isdecimal():
        return next((c for c in cameras if c.index == int(text)), Camera(f"camera {text}", int(text)))
    for camera in cameras:
        if text.casefold() in camera.name.casefold():
            return camera
    known = ", ".join(f"{camera.index} ({camera.name})" for camera in cameras) or "none"
    raise FoolprintError(f'There is no video file or camera "{text}". Cameras found: {known}.')


def _read_rgb(capture: cv2.VideoCapture) -> Pixels | None:
    received, bgr = capture.read()
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8) if received else None
