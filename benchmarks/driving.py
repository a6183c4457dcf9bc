"""Waiting in, and timing, a real window."""

import itertools
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PyQt6.QtCore import QEventLoop, Qt, QTimer
from PyQt6.QtWidgets import QApplication

from capture.reading import Reading
from capture.rehearsal import RehearsalCamera
from capture.sources import FrameSource, Playback, VideoFile
from core.sheets.layout import Page
from gui.window import Window


@contextmanager
def fresh_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FOOLPRINT_HOME"] = scratch
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # or the workers, which import this package, would lose it
        yield Path(scratch)


@contextmanager
def shown_window(model: str | None = None) -> Iterator[Window]:
    application = QApplication(["benchmark"])
    application.setStyle("Fusion")
    window = Window(model)
    window.session.trouble.connect(lambda message: message and print(message, flush=True))
    window.show()
    until(lambda: window.session.classifier)
    try:
        yield window
    finally:
        window.close()


def until(condition: Callable[[], object], patience: float = 300) -> None:
    loop, timer, deadline = QEventLoop(), QTimer(), QTimer()
    timer.timeout.connect(lambda: loop.quit() if condition() else None)
    deadline.timeout.connect(lambda: loop.exit(1))
    timer.start(10)
    deadline.start(round(1000 * patience))
    if loop.exec():
        raise TimeoutError(f"The window did not get there in {patience:g} s.")


def pause(seconds: float) -> None:
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end, seconds + 60)


@contextmanager
def watching_stalls(job: str) -> Iterator[None]:
    """The longest gap between the ticks of a 5 ms timer."""
    ticks, timer = [time.perf_counter()], QTimer()
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start(5)
    yield
    timer.stop()
    print(
        f"{job}: {ticks[-1] - ticks[0]:.1f} s, longest stall {1000 * np.diff(ticks).max():.0f} ms", flush=True
    )


def as_video(page: Page, path: Path, size: tuple[int, int] = (1280, 720)) -> Playback:
    """The rehearsal camera's view as MJPG, which is what a webcam sends."""
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"MJPG"), 30, size)
    for frame in itertools.islice(RehearsalCamera(page).frames(), 90):
        writer.write(cv2.cvtColor(cv2.resize(frame.pixels, size), cv2.COLOR_RGB2BGR))
    writer.release()
    return Playback(VideoFile(path))


def watch(window: Window, what: str, source: FrameSource) -> None:
    live, delays = window.live, []

    def note(reading: Reading) -> None:
        delays.append(time.perf_counter() - reading.frame.arrived)

    with watching_stalls(f"Live, {what}"):
        window.go_to(live)
        live.stream.watch(source)
        pause(1)
        live.shown.connect(note)
        pause(5)
        live.shown.disconnect(note)
    print(f"  {live.stream.video.rate.per_second:.1f} frames and {len(delays) / 5:.1f} verdicts a second")
    print(
        "  frame to verdict {:.0f} ms, 95th percentile {:.0f}".format(*1000 * np.percentile(delays, (50, 95)))
    )
