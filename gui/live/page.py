"""The video and its verdict, and the ways into presenting, checking and trials."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QCheckBox, QMenu, QWidget

from capture.pipeline import RateMeter
from capture.reading import FrameReader, Mode, Reading
from capture.rehearsal import RehearsalCamera
from capture.sources import Frame, FrameSource
from capture.steadying import Steadier
from capture.trials.scoring import Judge
from core.classifiers.description import title_of
from core.errors import FoolprintError
from core.sheets.code import Role
from core.worker import Stopped
from gui.live.checkup import CheckupPanel
from gui.live.presenter import Presenter
from gui.live.rehearsal import RehearsalControls
from gui.live.stream import Stream
from gui.live.trials import Trials
from gui.live.verdict import VerdictPanel
from gui.session import Session
from gui.sheets import Sheets
from gui.widgets.basics import STRETCH, Choice, button, column, frame, label, row
from gui.widgets.defences import DefenceSwitches
from gui.widgets.status import TaskProgress


class LivePage(QWidget):
    shown = pyqtSignal(object)  # a raw Reading, once its verdict is on show

    def __init__(self, session: Session, sheets: Sheets) -> None:
        super().__init__()
        self._session, self._sheets = session, sheets
        self._reader: FrameReader | None = None
        self._last_read: tuple[FrameReader | None, Frame | None] = (None, None)
        self._source: FrameSource | None = None
        self._steadier = Steadier()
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
        self.correct_colour.setChecked(True)
        self.correct_colour.setToolTip("From the white and black patches of a marked sheet")
        self.verdict, self.rates = VerdictPanel(), label(role="small")
        self.checkup = CheckupPanel(session, lambda: self.check_button.setChecked(False))
        self.presenter = Presenter(
            self,
            session,
            self.stream,
            learn_the_room=lambda: self._steadier.learn_the_room(),
            turn_page=self.rehearsal_controls.turn,
        )
        self.check_button = button("Check", icon="mdi6.format-list-checks")
        self.check_button.setToolTip("Before the talk: camera, light and print")
        self.check_button.setCheckable(True)
        self.present_button = button(
            "Present", partial(self.presenter.present, True), icon="mdi6.presentation"
        )
        self.present_button.setToolTip("Full screen (F5)")
        self.present_button.setShortcut("F5")
        self._lay_out()

        self.stream.read.connect(self._show_reading)
        self.stream.misread.connect(session.trouble)
        for lost in (self.stream.misread, self.stream.interrupted):
            lost.connect(self._clear_verdict)
        self.stream.ticked.connect(self._show_rates)
        self.stream.source_changed.connect(self._source_changed)
        self.trials.toggled.connect(self._arrange)
        self.presenter.toggled.connect(self._arrange)
        self.check_button.toggled.connect(self._check)
        for changed in (
            session.judge_changed,
            session.loading.ended,
            self.mode.currentIndexChanged,
            self.correct_colour.toggled,
        ):
            changed.connect(self._renew_reader)
        self._source_changed()
        self._renew_reader()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._arrange()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self._arrange()

    def _judge(self) -> Judge:
        if (classifier := self._session.classifier) is None:
            raise FoolprintError("There is no classifier yet. Choose one on the Attack page.")
        return Judge(
            classifier.description, classifier.predict, self.correct_colour.isChecked(), classifier.defences
        )

    def _renew_reader(self) -> None:
        self._reader = self._judge().reader(self.mode.value) if self._session.classifier else None
        self.correct_colour.setEnabled(self.mode.value is not Mode.SQUARE)
        self._clear_verdict()

    def _read(self, frame: Frame) -> Reading | None:
        """Runs on the pipeline's thread. A frozen frame is read once by each classifier."""
        reader, guide = self._reader, self.trials.strip.guide
        if reader is self._last_read[0] and frame is self._last_read[1]:
            return None
        self._last_read = reader, frame
        try:
            reading = guide.read(frame) if guide else reader(frame) if reader else None
        except Stopped:  # the window is closing
            return None
        return reading if reader is self._reader else None

    def _show_reading(self, raw: Reading) -> None:
        reading = self._steadier(raw, self._sheets.aim)
        self.stream.video.show_reading(reading)
        if reading.sightings:
            # The large verdict is for the adversarial picture, if one is in view.
            sighting = max(reading.sightings, key=lambda each: each.role is Role.ADVERSARIAL)
            for view in (self.verdict, self.presenter):
                view.show_sighting(sighting, sighting.aim if sighting.found else self._sheets.aim)
        else:
            self._show_waiting("Nothing in view")
        self.checkup.add(raw)
        self.verdict_rate.tick()
        self.trials.strip.advance()
        self.shown.emit(raw)

    def _clear_verdict(self) -> None:
        session = self._session
        self._steadier.forget_verdicts()
        self.checkup.start_afresh()
        self.stream.video.show_reading(None)
        self.rates.setText("")
        absent = f"Loading {title_of(session.model)}…" if session.loading.busy else "No classifier"
        self._show_waiting("No picture yet" if session.classifier else absent)

    def _show_waiting(self, reason: str) -> None:
        for view in (self.verdict, self.presenter):
            view.show_waiting(reason)

    def _show_rates(self) -> None:
        video = self.stream.video
        self.rates.setText(
            f"{video.frame_size.width()} × {video.frame_size.height()} · {video.rate.per_second:.0f} frames, "
            f"{self.verdict_rate.per_second:.0f} verdicts a second"
        )

    def _source_changed(self) -> None:
        source = self.stream.sources.value
        if source != self._source:
            self._source, self._steadier = source, Steadier()
        self.stream.video.simulated = source is self.rehearsal
        self.rehearse_button.setVisible(source is None)
        self._arrange()

    def _check(self, checking: bool) -> None:
        if checking:
            self.stream.start()
            if self.mode.value is Mode.SQUARE:
                self.mode.choose(Mode.AUTO)
        self._arrange()

    def _start_trial(self, judge: Judge, mode: Mode, *, record: bool) -> None:
        if (source := self.stream.sources.value) is None:
            raise FoolprintError("A trial needs a camera. Plug one in, or use the rehearsal camera.")
        self.trials.start(judge, mode, self.rehearsal if source is self.rehearsal else None, record=record)
        if not self.stream.video.showing_video:
            self.stream.watch(source)

    def _arrange(self) -> None:
        presenting, in_trial = self.presenter.active, self.trials.is_running
        rehearsing, checking = self._source is self.rehearsal, self.check_button.isChecked()
        self.stream.chooser.setVisible(not (presenting or in_trial))
        self.rehearsal_controls.setVisible(rehearsing and not presenting)
        self.rehearsal_controls.follow_print_page(rehearsing and not in_trial and self.isVisible())
        self._settings.setVisible(not presenting)
        self._settings.setEnabled(not in_trial)
        self.rates.setVisible(not presenting)
        self.verdict.setVisible(not (presenting or checking))
        self.checkup.setVisible(checking and not presenting)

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
        self.mode.setMinimumWidth(150)
        self.defences = DefenceSwitches(self._session)
        ways = (self.defences, trial_button, self.check_button, self.present_button)
        self._settings = frame(row(self.mode, self.correct_colour, STRETCH, *ways))
        self.stream.video.setLayout(
            column((frame(row()), 3), row(STRETCH, self.rehearse_button, STRETCH), STRETCH)
        )
        stage = column(
            self.trials.strip,
            TaskProgress(self.trials.scoring, "Scoring"),
            (self.stream, 1),
            self.rates,
            self.rehearsal_controls,
            self._settings,
        )
        presenter = self.presenter
        middle = row((stage, 7), self.verdict, self.checkup, (presenter.side, 3), spacing=12)
        self.setLayout(column((presenter.headline, 1), (middle, 4), presenter.footer, spacing=12, margin=12))
