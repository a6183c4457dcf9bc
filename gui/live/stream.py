"""Choosing a camera or a video and keeping it running. It runs only on request, and only while it shows."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QTimer, pyqtSignal
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QFileDialog, QWidget

from capture.pipeline import LivePipeline
from capture.reading import Reading
from capture.sources import Camera, Frame, FrameSource, Playback, VideoFile, list_cameras
from gui.live.video import VideoView
from gui.tasks import Task
from gui.widgets.basics import Choice, button, column, frame, row

SILENT_SECONDS = 3


class Stream(QWidget):
    read = pyqtSignal(object)  # a Reading
    misread = pyqtSignal(str)  # why a frame got none
    interrupted = pyqtSignal()  # there is no picture any more
    ticked = pyqtSignal()  # each second while there is one
    source_changed = pyqtSignal()
    _reading_arrived = pyqtSignal(object)
    _trouble_arrived = pyqtSignal(str)

    def __init__(
        self, reader: Callable[[Frame], Reading | None], stand_ins: Sequence[FrameSource] = ()
    ) -> None:
        """`reader` runs on the pipeline's thread. `stand_ins` are offered, but never chosen for the user."""
        super().__init__()
        self._reader, self._others = reader, list(stand_ins)
        self._no_camera = (
            f"No camera was found.\nPlug one in{', rehearse,' * bool(stand_ins)} or open a video."
        )
        self._pipeline: LivePipeline | None = None
        self._receiving, self._streams_ended = threading.Lock(), 0
        self._wanted = self._awaiting_camera = False
        self._cameras: list[Camera] = []
        self._last_frame = 0.0
        self._shown: Frame | None = None
        self.frozen: Frame | None = None
        self.preferred_camera: str | None = None  # chosen, though not started, once it is found
        self.sources = Choice[FrameSource | None]({})
        self.sources.setAccessibleName("Camera or video")
        self.video_button = button("Open a video…", self._ask_for_video, icon="mdi6.filmstrip")
        self.start_button = button("Start", lambda: self._watch(not self._wanted), "primary")
        self.video = VideoView()
        self.chooser = frame(row((self.sources, 1), self.video_button, self.start_button))
        self.setLayout(column(self.chooser, (self.video, 1)))

        self.sources.activated.connect(lambda: self._watch(True))
        self._reading_arrived.connect(self._pass_on)
        self._trouble_arrived.connect(self._say)
        self.listing = Task(self)
        self.listing.succeeded.connect(self._cameras_found)
        self._each_second = QTimer(self)
        self._each_second.timeout.connect(self._tick)
        self._offer_sources()
        self._watch(False)

    def watch(self, source: FrameSource) -> None:
        if source not in (*self._cameras, *self._others):
            self._others.append(source)
            self._offer_sources()
        self.sources.choose(source)
        self._watch(True)

    def start(self) -> None:
        """With no camera yet, the first to be found is started."""
        if not self._wanted:
            self._watch(True)
            self._awaiting_camera = not self._wanted

    def watch_next(self) -> FrameSource | None:
        """None if there is no other."""
        sources, current = [*self._cameras, *self._others], self.sources.value
        following = sources[(sources.index(current) + 1) % len(sources) if current in sources else 0]
        if following == current:
            return None
        self.watch(following)
        return following

    def freeze(self, frozen: bool) -> None:
        """The camera keeps running, so that it is back at once."""
        self.frozen = self._shown if frozen and self.video.showing_video else None
        self.video.frozen = self.frozen is not None

    def shut_down(self) -> None:
        self._each_second.stop()
        self._end(wait_seconds=1)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._each_second.start(1000)
        self._watch(self._wanted)
        self._tick()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._each_second.stop()
        self._end()

    def _watch(self, wanted: bool) -> None:
        self._end()
        self._awaiting_camera = False
        source = self.sources.value
        self._wanted = wanted and source is not None
        self.start_button.setText("Stop" if self._wanted else "Start")
        self.start_button.setEnabled(source is not None)
        self.source_changed.emit()
        if source is None or not wanted:
            self._say(f"Press Start to watch {source.name}." if source else self._no_camera)
            return
        self._say(f"Opening {source.name}…")
        if isinstance(source, Camera):
            self.preferred_camera = source.name
            source.ask_permission()
        self._pipeline = LivePipeline(
            source,
            lambda frame: self._reader(self.frozen or frame),
            on_frame=partial(self._receive, self._streams_ended),
            on_reading=self._reading_arrived.emit,
            on_trouble=self._trouble_arrived.emit,
            on_misreading=self.misread.emit,
        )

    def _end(self, wait_seconds: float = 0) -> None:
        if self._pipeline:
            self._pipeline.stop(wait_seconds)
        with self._receiving:
            self._pipeline, self._streams_ended = None, self._streams_ended + 1

    def _receive(self, stream: int, frame: Frame) -> None:
        with self._receiving:
            if stream == self._streams_ended:  # else it was on its way when its stream ended
                self._last_frame, self._shown = time.monotonic(), self.frozen or frame
                self.video.receive(self._shown)

    def _pass_on(self, reading: Reading) -> None:
        if self._pipeline and self.video.showing_video:
            self.read.emit(reading)

    def _say(self, message: str) -> None:
        self.freeze(False)
        self.video.say(message)
        self.interrupted.emit()

    def _tick(self) -> None:
        filming = self.video.showing_video and isinstance(self.sources.value, Camera)
        if not (filming or self.listing.busy):
            self.listing.call(list_cameras)
        if not self.video.showing_video:
            return
        if time.monotonic() - self._last_frame > SILENT_SECONDS:  # a read that hangs raises nothing
            self._say("The camera has stopped sending pictures. Waiting for it…")
        else:
            self.ticked.emit()

    def _cameras_found(self, cameras: list[Camera]) -> None:
        current = self.sources.value
        if self._wanted and isinstance(current, Camera):  # stay with it, even while it is unplugged
            cameras = [current, *(camera for camera in cameras if camera.name != current.name)]
        if cameras != self._cameras:
            self._cameras = cameras
            self._offer_sources()
            if not self._wanted:
                for camera in cameras:
                    if camera.name == self.preferred_camera:
                        self.sources.choose(camera)
                self._watch(self._awaiting_camera)

    def _offer_sources(self) -> None:
        sources: list[FrameSource | None] = [*self._cameras] or [None]
        sources += self._others
        self.sources.offer({source: source.name if source else "No camera" for source in sources})

    def _ask_for_video(self) -> None:
        if path := ask_for_video(self):
            self.watch(Playback(VideoFile(path)))


def ask_for_video(parent: QWidget) -> Path | None:
    kinds = "Videos (*.mp4 *.mov *.avi *.mkv *.webm *.m4v);;All files (*)"
    path = QFileDialog.getOpenFileName(parent, "Open a video", "", kinds)[0]
    return Path(path) if path else None
