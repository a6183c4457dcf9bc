"""A live stream on two threads, so that the preview never waits for the classifier."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing

from capture.reading import Reading
from capture.sources import Frame, FrameSource, SourceLost
from core.errors import explain

RETRY_SECONDS = 1.0


class LivePipeline:
    """The callbacks run on its threads. The classifier always gets the newest frame; the rest are dropped."""

    def __init__(
        self,
        source: FrameSource,
        read: Callable[[Frame], Reading | None],
        *,
        on_frame: Callable[[Frame], object],
        on_reading: Callable[[Reading], object],
        on_trouble: Callable[[str], object],
        on_misreading: Callable[[str], object] | None = None,
    ) -> None:
        """`on_misreading` takes the troubles that leave the picture running, or else `on_trouble` does."""
        self._source, self._read = source, read
        self._on_frame, self._on_reading, self._on_trouble = on_frame, on_reading, on_trouble
        self._on_misreading = on_misreading
        self._newest: Frame | None = None
        self._fresh = threading.Condition()
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=work, daemon=True) for work in (self._capture, self._classify)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self, wait_seconds: float = 0) -> None:
        """A camera can take many seconds to open or close, so waiting is optional and bounded."""
        self._stopping.set()
        with self._fresh:
            self._fresh.notify()
        for thread in self._threads:
            thread.join(wait_seconds)

    def _capture(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(self._source.frames()) as frames:
                    for frame in frames:
                        if self._stopping.is_set():
                            break
                        with self._fresh:
                            self._newest = frame
                            self._fresh.notify()
                        self._on_frame(frame)
                return
            except SourceLost as error:
                self._tell(f"{error} Trying again…")
                self._stopping.wait(RETRY_SECONDS)
            except Exception as error:
                self._tell(explain(error) or repr(error))
                return

    def _classify(self) -> None:
        while True:
            with self._fresh:
                self._fresh.wait_for(lambda: self._newest or self._stopping.is_set())
                frame, self._newest = self._newest, None
            if frame is None or self._stopping.is_set():
                return
            try:
                if (reading := self._read(frame)) and not self._stopping.is_set():
                    self._on_reading(reading)
            except Exception as error:
                self._tell(explain(error) or repr(error), self._on_misreading)
                self._stopping.wait(RETRY_SECONDS)

    def _tell(self, trouble: str, listener: Callable[[str], object] | None = None) -> None:
        if not self._stopping.is_set():
            (listener or self._on_trouble)(trouble)


class RateMeter:
    """Events a second, over the last two seconds."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=600)

    def tick(self) -> None:
        self._times.append(time.monotonic())

    @property
    def per_second(self) -> float:
        recent = [moment for moment in self._times.copy() if moment > time.monotonic() - 2]
        span = recent[-1] - recent[0] if recent else 0
        return (len(recent) - 1) / span if span else 0.0
