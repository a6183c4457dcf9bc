"""The video, its verdict, and the way into trials."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QMenu, QWidget

from capture.pipeline import RateMeter
from capture.reading import FrameReader, Mode, Reading
from capture.rehearsal import RehearsalCamera
from capture.sources import Frame
from capture.trials.scoring import Judge
from core.errors import FoolprintError
from core.sheets.code import Role
from core.worker import Stopped
from gui.live.rehearsal import RehearsalControls
from gui.live.stream import Stream
from gui.live.trials import Trials
from gui.session import Session
from gui.sheets import Sheets
from gui.widgets.basics import STRETCH, Choice, button, card, column, frame, label, row
from gui.widgets.painted import GuessBars, PictureView, VerdictBanner
from gui.widgets.status import TaskProgress


class LivePage(QWidget):
    shown = pyqtSignal(object)  # a Reading, once its verdict is on show

    def __init__(self, session: Session, sheets: Sheets) -> None:
        super().__init__()
        self._session = session
        self._reader: FrameReader | None = None
        self.verdict_rate = RateMeter()
        self.rehearsal = RehearsalCamera()
        self.stream = Stream(self._read, [self.rehearsal])
        self.rehearse_button = button(
            "Use the rehearsal camera", partial(self.stream.watch, self.rehearsal), "primary"
        )
        self.rehearsal_controls = RehearsalControls(self.rehearsal, sheets)
        self.trials = Trials(self, session, sheets)
        self.mode = Choice(
            {Mode.AUTO: "Automatic", Mode.SQUARE: "Central square", Mode.MARKED: "Marked sheets"}
        )
        self.mode.setAccessibleName("What to classify")
        self.mode.setToolTip("Automatic uses marked sheets when any is in view, and else the central square.")
        self.correct_colour = QCheckBox("Correct colour")
        self.correct_colour.setToolTip("From the white and black patches of a marked sheet")
        self.banner, self.bars, self.crop = VerdictBanner(), GuessBars(21), PictureView()
        self.crop_caption, self.rates = label(role="small"), label(role="small")
        self._lay_out()

        self.stream.read.connect(self._show_reading)
        self.stream.interrupted.connect(self._clear_verdict)
        self.stream.ticked.connect(self._show_rates)
        self.stream.source_changed.connect(self._source_changed)
        self.trials.running.connect(self._lock_for_trial)
        for changed in (
            session.classifier_changed,
            self.mode.currentIndexChanged,
            self.correct_colour.toggled,
        ):
            changed.connect(self._renew_reader)
        self._source_changed()
        self._renew_reader()

    def _judge(self) -> Judge:
        if (classifier := self._session.classifier) is None:
            raise FoolprintError("There is no classifier yet. Choose one on the Attack page.")
        return Judge(classifier.description, classifier.predict, self.correct_colour.isChecked())

    def _renew_reader(self) -> None:
        self._reader = self._judge().reader(self.mode.value) if self._session.classifier else None
        self.correct_colour.setEnabled(self.mode.value is not Mode.SQUARE)
        self._clear_verdict()

    def _read(self, frame: Frame) -> Reading | None:
        """Runs on the pipeline's thread."""
        reader, guide = self._reader, self.trials.strip.guide
        try:
            reading = guide.read(frame) if guide else reader(frame) if reader else None
        except Stopped:  # the window is closing
            return None
        return reading if reader is self._reader else None

    def _show_reading(self, reading: Reading) -> None:
        self.stream.video.show_reading(reading)
        if reading.sightings:
            # The large verdict is for the adversarial picture, if one is in view.
            sighting = max(reading.sightings, key=lambda each: each.role is Role.ADVERSARIAL)
            aim = sighting.aim if sighting.found else self._session.aim
            self.banner.show_guess(sighting.guesses[0], aim)
            self.bars.show_guesses(sighting.guesses, aim)
            self.crop.show_pixels(sighting.crop)
            what = (
                f"the {'refined' if sighting.is_refined else sighting.role} picture"
                if sighting.role
                else "the central square"
            )
            self.crop_caption.setText(f"The classifier sees {what}")
        else:
            self._clear_panel("No marked sheet in view")
        self.verdict_rate.tick()
        self.trials.strip.advance()
        self.shown.emit(reading)

    def _clear_verdict(self) -> None:
        self.stream.video.show_reading(None)
        self.rates.setText("")
        self._clear_panel("No picture yet" if self._session.classifier else "No classifier yet")

    def _clear_panel(self, reason: str) -> None:
        self.banner.show_waiting(reason)
        self.bars.show_guesses(())
        self.crop.show_pixels(None)
        self.crop_caption.setText("What the classifier sees")

    def _show_rates(self) -> None:
        video = self.stream.video
        self.rates.setText(
            f"{video.frame_size.width()} × {video.frame_size.height()} · {video.rate.per_second:.0f} frames, "
            f"{self.verdict_rate.per_second:.0f} verdicts a second"
        )

    def _source_changed(self) -> None:
        source = self.stream.sources.value
        self.stream.video.simulated = source is self.rehearsal
        self.rehearsal_controls.setVisible(source is self.rehearsal)
        self.rehearse_button.setVisible(source is None)

    def _start_trial(self, judge: Judge, mode: Mode, *, record: bool) -> None:
        if (source := self.stream.sources.value) is None:
            raise FoolprintError("A trial needs a camera. Plug one in, or use the rehearsal camera.")
        self.trials.start(judge, mode, self.rehearsal if source is self.rehearsal else None, record=record)
        if not self.stream.video.showing_video:
            self.stream.watch(source)

    def _lock_for_trial(self, running: bool) -> None:
        self.stream.chooser.setVisible(not running)
        self._settings.setEnabled(not running)
        self.rehearsal_controls.follow_print_page(not running)

    def _lay_out(self) -> None:
        def attempt(action: Callable[[Judge, Mode], None]) -> None:
            with self._session.reporting_trouble():
                action(self._judge(), self.mode.value)

        self.trial_menu = QMenu(self)
        actions: dict[str, Callable[[Judge, Mode], None]] = {
            "Run a trial of the Print page's pictures": partial(self._start_trial, record=False),
            "Run it, and record the frames": partial(self._start_trial, record=True),
            "Score a recording, or photos or scans…": self.trials.score_folder,
            "Score a video of marked sheets…": self.trials.score_video,
        }
        for text, action in actions.items():
            self.trial_menu.addAction(text, partial(attempt, action))
        self.trial_menu.addAction("Show the last results", self.trials.show_last)
        trial_button = button("Trial  ", icon="mdi6.clipboard-check-outline")
        trial_button.setMenu(self.trial_menu)
        self.mode.setMinimumWidth(160)
        self._settings = frame(row(trial_button, self.mode, self.correct_colour, spacing=10))
        self.stream.video.setLayout(
            column((frame(row()), 3), row(STRETCH, self.rehearse_button, STRETCH), STRETCH)
        )
        self.crop_caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        panel = frame(
            column(self.banner, card(self.bars), (card((self.crop, 1), self.crop_caption), 1), spacing=10)
        )
        panel.setFixedWidth(320)
        stage = column(
            self.trials.strip,
            TaskProgress(self.trials.scoring, "Scoring"),
            (self.stream, 1),
            self.rehearsal_controls,
            row(self._settings, STRETCH, self.rates),
        )
        self.setLayout(row((stage, 1), panel, spacing=12, margin=12))
