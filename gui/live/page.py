"""Choosing a camera or a video, and showing each verdict."""

import time
from pathlib import Path

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QFileDialog, QWidget

from capture.pipeline import LivePipeline, RateMeter
from capture.reading import FrameReader, Reading
from capture.sources import Camera, Frame, FrameSource, Playback, VideoFile, list_cameras
from core.worker import Stopped
from gui.live.video import VideoView
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, Choice, button, card, column, frame, label, row
from gui.widgets.painted import GuessBars, PictureView, VerdictBanner

SILENT_SECONDS = 3
NO_CAMERA = "No camera was found.\nPlug one in, or open a video."


class LivePage(QWidget):
    read = pyqtSignal(object)  # a Reading, once it is on show
    _reading_arrived = pyqtSignal(object)
    _trouble_arrived = pyqtSignal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pipeline: LivePipeline | None = None
        self._wanted = False  # the camera runs only on request, and only while this page shows
        self._cameras: list[Camera] = []
        self._videos: list[Playback] = []
        self._last_frame = 0.0
        self.verdict_rate = RateMeter()
        self.sources = Choice[FrameSource | None]({None: "No camera"})
        self.sources.setAccessibleName("Camera or video")
        self.start_button = button("Start", self._toggle, "primary")
        self.video, self.banner, self.bars = VideoView(), VerdictBanner(), GuessBars(21)
        self.crop, self.rates = PictureView(), label(role="muted")
        self._lay_out()

        self.sources.activated.connect(lambda: self._watch(True))
        self._reading_arrived.connect(self._show_reading)
        self._trouble_arrived.connect(self._show_trouble)
        session.classifier_changed.connect(self._clear_verdict)
        self.listing = Task(self)
        self.listing.succeeded.connect(self._cameras_found)
        self._each_second = QTimer(self)
        self._each_second.timeout.connect(self._tick)
        self._watch(False)

    def open_video(self, path: Path) -> None:
        playback = Playback(VideoFile(path))
        self._videos.append(playback)
        self._offer_sources()
        self.sources.choose(playback)
        self._watch(True)

    def shut_down(self) -> None:
        self._each_second.stop()
        self._end_stream(wait_seconds=1)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._each_second.start(1000)
        self._watch(self._wanted)
        self._tick()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._each_second.stop()
        self._end_stream()

    def _toggle(self) -> None:
        self._watch(not self._wanted)

    def _watch(self, wanted: bool) -> None:
        self._end_stream()
        source = self.sources.value
        self._wanted = wanted and source is not None
        self.start_button.setText("Stop" if self._wanted else "Start")
        self.start_button.setEnabled(source is not None)
        if source is None or not wanted:
            self._show_trouble(f"Press Start to watch {source.name}." if source else NO_CAMERA)
            return
        self._show_trouble(f"Opening {source.name}…")
        if isinstance(source, Camera):
            source.ask_permission()
        self._pipeline = LivePipeline(
            source,
            self._read,
            on_frame=self._receive,
            on_reading=self._reading_arrived.emit,
            on_trouble=self._trouble_arrived.emit,
        )

    def _end_stream(self, wait_seconds: float = 0) -> None:
        if self._pipeline:
            self._pipeline.stop(wait_seconds)
        self._pipeline = None

    def _receive(self, frame: Frame) -> None:
        self._last_frame = time.monotonic()
        self.video.receive(frame)

    def _read(self, frame: Frame) -> Reading | None:
        """Runs on the pipeline's thread."""
        if (classifier := self._session.classifier) is None:
            return None
        try:
            reading = FrameReader(classifier.description, classifier.predict)(frame)
        except Stopped:  # the window is closing
            return None
        return reading if classifier is self._session.classifier else None

    def _show_reading(self, reading: Reading) -> None:
        if self._pipeline is None or not self.video.showing_video:
            return
        sighting, aim = reading.sightings[0], self._session.aim
        self.banner.show_guess(sighting.guesses[0], aim)
        self.bars.show_guesses(sighting.guesses, aim)
        self.crop.show_pixels(sighting.crop)
        self.verdict_rate.tick()
        self.read.emit(reading)

    def _show_trouble(self, message: str) -> None:
        self.video.say(message)
        self.rates.setText("")
        self._clear_verdict()

    def _clear_verdict(self) -> None:
        self.banner.show_waiting("No picture yet" if self._session.classifier else "No classifier yet")
        self.bars.show_guesses(())
        self.crop.show_pixels(None)

    def _tick(self) -> None:
        if not self.video.showing_video:
            if not self.listing.busy:
                self.listing.call(list_cameras)
        elif time.monotonic() - self._last_frame > SILENT_SECONDS:  # a read that hangs raises nothing
            self._show_trouble("The camera has stopped sending pictures. Waiting for it…")
        else:
            size = self.video.frame_size
            self.rates.setText(
                f"{size.width()} × {size.height()} · {self.video.rate.per_second:.0f} frames and "
                f"{self.verdict_rate.per_second:.0f} verdicts a second"
            )

    def _cameras_found(self, cameras: list[Camera]) -> None:
        current = self.sources.value
        if self._wanted and isinstance(current, Camera):  # stay with it, even while it is unplugged
            cameras = [current, *(camera for camera in cameras if camera.name != current.name)]
        if cameras != self._cameras:
            self._cameras = cameras
            self._offer_sources()
            if not self._wanted:
                self._watch(False)

    def _offer_sources(self) -> None:
        sources: list[FrameSource] = [*self._cameras, *self._videos]
        self.sources.offer({source: source.name for source in sources} or {None: "No camera"})

    def _ask_for_video(self) -> None:
        kinds = "Videos (*.mp4 *.mov *.avi *.mkv *.webm *.m4v);;All files (*)"
        if path := QFileDialog.getOpenFileName(self, "Open a video", "", kinds)[0]:
            self.open_video(Path(path))

    def _lay_out(self) -> None:
        self.video_button = button("Open a video…", self._ask_for_video, icon="mdi6.filmstrip")
        caption = label("What the classifier sees", "small")
        caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        panel = frame(column(self.banner, card(self.bars), (card((self.crop, 1), caption), 1), spacing=10))
        panel.setFixedWidth(340)
        foot = row(label("Fill the white square with the print.", "muted"), STRETCH, self.rates)
        stage = column(row((self.sources, 1), self.video_button, self.start_button), (self.video, 1), foot)
        self.setLayout(row((stage, 1), panel, spacing=12, margin=12))
