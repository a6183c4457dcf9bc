"""A live camera as a stream of readings."""

import queue
from collections.abc import Callable, Generator

from capture.pipeline import LivePipeline
from capture.reading import Reading
from capture.sources import Camera, Frame, FrameSource, VideoFile
from cli.terminal import tell

REHEARSAL = "rehearsal"


def require_working(camera: Camera) -> None:
    """Fail at once if there is no camera. One that is lost later is waited for."""
    camera.ask_permission()
    next(camera.frames())


def readings_of(source: FrameSource, read: Callable[[Frame], Reading]) -> Generator[Reading, None, None]:
    """Of every frame of a file, and of a camera's newest."""
    if isinstance(source, VideoFile):
        return (read(frame) for frame in source.frames())
    return live_readings(source, read)


def live_readings(source: FrameSource, read: Callable[[Frame], Reading]) -> Generator[Reading, None, None]:
    readings: queue.SimpleQueue[Reading] = queue.SimpleQueue()
    # Frames are dropped, not queued, while nobody takes the readings.
    pipeline = LivePipeline(
        source,
        lambda frame: read(frame) if readings.empty() else None,
        on_frame=lambda _: None,
        on_reading=readings.put,
        on_trouble=tell,
    )
    try:
        while True:
            yield readings.get()
    finally:
        pipeline.stop(wait_seconds=1)
