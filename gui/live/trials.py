"""Starting a trial, live or from files, and bringing up its results."""

from datetime import datetime
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtWidgets import QFileDialog, QWidget

from capture.reading import Mode
from capture.rehearsal import RehearsalCamera
from capture.trials.guide import Guide
from capture.trials.recording import Recorder
from capture.trials.results import conclude
from capture.trials.scoring import Judge, pages_of, score_files
from capture.trials.trial import Held, Print, Trial, prints_of
from core.errors import FoolprintError
from core.files import data_folder, unused_path
from core.sheets.code import Role
from core.sheets.options import Layout, SheetOptions
from gui.live.results import ResultsDialog
from gui.live.stream import ask_for_video
from gui.live.trial_strip import TrialStrip
from gui.session import Session
from gui.sheets import Sheets
from gui.tasks import Task


def recordings_folder() -> Path:
    return data_folder() / "trials"


class Trials(QObject):
    toggled = pyqtSignal()  # one has begun or ended

    def __init__(self, page: QWidget, session: Session, sheets: Sheets) -> None:
        super().__init__(page)
        self._page, self._session, self._sheets = page, session, sheets
        self.dialog: ResultsDialog | None = None
        self.strip = TrialStrip()
        self.scoring = Task(self)
        self.strip.finished.connect(self._finished)
        self.scoring.succeeded.connect(self._scored)
        self.scoring.failed.connect(session.trouble)
        session.judge_changed.connect(self.strip.finish)  # one trial, one classifier

    def start(self, judge: Judge, mode: Mode, rehearsal: RehearsalCamera | None, *, record: bool) -> None:
        """Of the Print page's pictures. With no attack open, of whatever marked sheets are shown."""
        options, prints, attack = self._sheets.options, self._prints(), self._session.attack
        if mode is Mode.AUTO:
            mode = Mode.suiting(options.layout) if prints else Mode.MARKED
        if not prints and (rehearsal or mode is Mode.SQUARE):
            raise FoolprintError("This trial needs an attack and a picture. Only marked sheets need neither.")
        trial = Trial(judge.reader(mode), prints, simulated=rehearsal is not None)
        recorder = None
        if record:
            recorder = Recorder(unused_path(recordings_folder(), f"{datetime.now():%Y-%m-%d}"), trial)
            trial.notes.append(f"The frames are kept as recording {recorder.folder.name}.")
        roles, hand = tuple(Role) if options.with_clean else (Role.ADVERSARIAL,), None
        if rehearsal and attack:
            held_up = SheetOptions(
                Layout.MARKED if mode is Mode.MARKED else Layout.PAPER, options.paper, options.with_clean
            )
            pages = {held: page for page, held in pages_of(trial, attack, held_up)}
            # A marked page shows both roles.
            hand = rehearsal, {Held(key, Role.CLEAN): page for (key, _), page in pages.items()} | pages
        self.strip.begin(Guide(trial, roles, recorder), hand)
        self.toggled.emit()

    @property
    def is_running(self) -> bool:
        return self.strip.guide is not None

    def score_folder(self, judge: Judge, mode: Mode) -> None:
        title = "Choose a recording, or a folder of photos or scans"
        if folder := QFileDialog.getExistingDirectory(self._page, title, str(recordings_folder())):
            self._score(Path(folder), judge, mode)

    def score_video(self, judge: Judge, mode: Mode) -> None:
        if path := ask_for_video(self._page):
            self._score(path, judge, mode)

    def _prints(self) -> list[Print]:
        if not self._sheets.have_made():
            raise FoolprintError("The Print page's pictures are still being made. Try again in a moment.")
        return prints_of(self._sheets.examples)

    def show_last(self) -> None:
        if self.dialog:
            self.dialog.show()
        else:
            self._session.trouble.emit("There has been no trial yet.")

    def _score(self, place: Path, judge: Judge, mode: Mode) -> None:
        prints = self._prints()
        self.scoring.run(
            score_files(place, judge, mode, prints, self._session.aim if self._session.can_refine else None)
        )

    def _finished(self, trial: Trial) -> None:
        self.toggled.emit()
        if trial.showings:
            self._scored(trial)

    def _scored(self, trial: Trial) -> None:
        trial.note_training_pictures(None if self._session.rival else self._session.run)
        self.dialog = ResultsDialog(self._page, self._session, conclude(trial))
        self.show_last()
