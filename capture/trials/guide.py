"""Leading someone through a trial: which print to hold up, and when enough of it has been seen."""

import math
import threading

from capture.reading import Mode, Reading
from capture.sources import Frame
from capture.trials.recording import Recorder
from capture.trials.trial import Held, Trial
from core.errors import FoolprintError
from core.sheets.code import Role

FRAMES_PER_SHOWING = 10
SECONDS_BETWEEN_FRAMES = 0.3  # neighbouring frames tell nothing new


class Guide:
    """`read` runs on the camera's classifying thread; the rest may be called from another."""

    def __init__(self, trial: Trial, roles: tuple[Role, ...], recorder: Recorder | None = None) -> None:
        self.trial, self._recorder = trial, recorder
        self._steps = [Held(key, role) for key in trial.prints for role in roles]
        self._planned, self._planned_prints = len(self._steps), len(trial.prints)
        self._held_since = math.inf  # when the user said that the print is in place
        self._last_taken = -math.inf
        self._ended = False
        self._lock = threading.Lock()

    @property
    def step(self) -> Held | None:
        return next((step for step in self._steps if self.trial.frames_of(step) < FRAMES_PER_SHOWING), None)

    @property
    def finished(self) -> bool:
        """With nothing planned it takes any marked sheets, until it is ended."""
        return self._ended or (self._planned > 0 and self.step is None)

    @property
    def awaits_user(self) -> bool:
        return self.trial.reader.mode is Mode.SQUARE and self._held_since == math.inf

    @property
    def progress(self) -> tuple[int, int]:
        missing = sum(max(0, FRAMES_PER_SHOWING - self.trial.frames_of(step)) for step in self._steps)
        return self._planned * FRAMES_PER_SHOWING - missing, self._planned * FRAMES_PER_SHOWING

    @property
    def prompt(self) -> str:
        if (step := self.step) is None:
            return f"Hold up each marked sheet for a few seconds. Prints seen: {len(self.trial.prints)}."
        wanted = self.trial.prints[step.key]
        name = wanted.name + " (refined)" * (wanted.refined and step.role is Role.ADVERSARIAL)
        if self.trial.reader.mode is Mode.MARKED:
            unplanned = len(self.trial.prints) - self._planned_prints
            aside = f" Sheets that differ from it count too ({unplanned} so far): finish when you are done."
            return f"Hold up the sheet with {name}." + aside * bool(unplanned)
        return (
            f"Fill the square with the {step.role} print of {name}." if self.awaits_user else "Hold it there…"
        )

    def ready(self, now: float) -> None:
        """The print is in place. Frames that arrived before `now` still show the previous one."""
        self._held_since = now

    def skip(self) -> None:
        with self._lock:
            skipped, whole_sheet = self.step, self.trial.reader.mode is Mode.MARKED
            if skipped:
                self._steps = [
                    s for s in self._steps if s.key != skipped.key or (s != skipped and not whole_sheet)
                ]
            self._held_since = math.inf

    def end(self) -> None:
        """Once this returns, the trial no longer changes."""
        with self._lock:
            self._ended = True

    def read(self, frame: Frame) -> Reading:
        reading = self.trial.reader(frame)
        with self._lock:
            held = self.step if frame.arrived >= self._held_since else None
            wanted = any(
                self.trial.frames_of(what) < FRAMES_PER_SHOWING
                for what, _ in self.trial.identify(reading, held)
            )
            if wanted and not self.finished and frame.arrived - self._last_taken >= SECONDS_BETWEEN_FRAMES:
                self._last_taken = frame.arrived
                self.trial.observe(reading, held)
                if self.step != held:
                    self._held_since = math.inf
                self._record(frame, held if reading.mode is Mode.SQUARE else None)
        return reading

    def _record(self, frame: Frame, held: Held | None) -> None:
        try:
            if self._recorder:
                self._recorder.add(frame, held)
        except FoolprintError as error:
            self._recorder = None
            self.trial.notes.append(f"The recording ends early, though the results are whole. {error}")
            raise
