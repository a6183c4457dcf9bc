"""Slow work off the window's thread, with its outcome delivered back on it."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from PyQt6.QtCore import QObject, pyqtSignal

from core.errors import explain
from core.jobs import Job, Progress, finish
from core.worker import Stopped, Worker

Report: TypeAlias = Callable[[Progress], object]


@dataclass
class _Attempt:
    work: Callable[[Report, threading.Event], object]
    stop: threading.Event = field(default_factory=threading.Event)
    unwanted: bool = False


class Task(QObject):
    """Runs one piece of work at a time. Starting another supersedes the one under way."""

    began = pyqtSignal()
    progressed = pyqtSignal(object)
    succeeded = pyqtSignal(object)
    failed = pyqtSignal(str)
    stopped = pyqtSignal()
    ended = pyqtSignal()
    _reported = pyqtSignal(object, object)
    _returned = pyqtSignal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._current: _Attempt | None = None
        self._waiting: _Attempt | None = None
        self._thread: threading.Thread | None = None
        self._open = True
        self._reported.connect(self._relay)
        self._returned.connect(self._conclude)

    @property
    def busy(self) -> bool:
        return self._current is not None

    def call(self, function: Callable[[], object], *, keep_previous: bool = False) -> None:
        """With `keep_previous` the earlier result still arrives, so a dragged slider gets answers."""
        self._start(_Attempt(lambda _report, _stop: function()), keep_previous)

    def run(self, job: Job[Any]) -> None:
        def work(report: Report, stop: threading.Event) -> object:
            def step(progress: Progress) -> None:
                if stop.is_set():
                    raise Stopped
                report(progress)

            return finish(job, step)

        self._start(_Attempt(work))

    def run_in(self, worker: Worker, function: str, *arguments: object) -> None:
        self._start(_Attempt(lambda report, stop: worker.run(function, *arguments, report=report, stop=stop)))

    def stop(self) -> None:
        self._waiting = None
        if self._current:
            self._current.stop.set()

    def abandon(self) -> None:
        """Stop, and deliver nothing but `ended`."""
        self.stop()
        if self._current:
            self._current.unwanted = True

    def shut_down(self) -> None:
        """Abandon the work under way, and start no more."""
        self.abandon()
        self._open = False

    def wait(self, seconds: float) -> None:
        if self._thread:
            self._thread.join(seconds)

    def _start(self, attempt: _Attempt, keep_previous: bool = False) -> None:
        if not self._open:
            return
        if self._current:
            if not keep_previous:
                self.abandon()
            self._waiting = attempt
            return
        self._current = attempt
        self._thread = threading.Thread(target=self._perform, args=(attempt,), daemon=True)
        self.began.emit()
        self._thread.start()

    def _perform(self, attempt: _Attempt) -> None:
        try:
            outcome = attempt.work(lambda progress: self._reported.emit(attempt, progress), attempt.stop)
        except Exception as error:
            outcome = error
        self._returned.emit(attempt, outcome)

    def _relay(self, attempt: _Attempt, progress: Progress) -> None:
        if not attempt.unwanted:
            self.progressed.emit(progress)

    def _conclude(self, attempt: _Attempt, outcome: object) -> None:
        self._current, following, self._waiting = None, self._waiting, None
        if following:
            self._start(following)
        if attempt.unwanted:
            pass
        elif isinstance(outcome, Stopped):
            self.stopped.emit()
        elif isinstance(outcome, Exception):
            self.failed.emit(describe(outcome))
        else:
            self.succeeded.emit(outcome)
        if not self.busy:
            self.ended.emit()


def describe(error: BaseException) -> str:
    if (sentence := explain(error)) is None:
        traceback.print_exception(error)
    return sentence or f"Foolprint hit a fault of its own: {error!r}"
