"""Running jobs in another process, so that Stop is quick and a crash costs only the job."""

import multiprocessing
import os
import pkgutil
import signal
import threading
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from core.classifiers import own_code
from core.errors import FoolprintError, explain
from core.jobs import Progress, finish

GRACE_SECONDS = 0.8  # for a job to save its work after Stop, before its process is killed
REPORT_SECONDS = 0.05
_STOP = "stop"


class Stopped(Exception):
    pass


class Worker:
    """One process that runs one call at a time and keeps its imports and classifier between calls."""

    def __init__(self, *, background: bool = False) -> None:
        self._background = background
        self._turn = threading.Lock()
        self._closed = threading.Event()
        self._child: tuple[BaseProcess, Connection] | None = None

    def run(
        self,
        function: str,
        *arguments: object,
        report: Callable[[Progress], object] = lambda _: None,
        stop: threading.Event | None = None,
    ) -> Any:
        """Block until the function, or the job that it returns, has ended there.

        `function` is named as "module:function", so that this process need not import it, or torch with it.
        """

        def wanted() -> bool:
            return not (self._closed.is_set() or (stop and stop.is_set()))

        while not self._turn.acquire(timeout=REPORT_SECONDS):
            if not wanted():
                raise Stopped
        try:
            if not wanted():
                raise Stopped
            self._connection().send((function, arguments, set(own_code.permitted)))
            return self._await_outcome(report, wanted)
        except (EOFError, ConnectionError) as error:
            self._kill()
            raise FoolprintError("The worker process died, perhaps for lack of memory. Try again.") from error
        finally:
            self._turn.release()

    @property
    def busy(self) -> bool:
        return self._turn.locked()

    def close(self) -> None:
        """Stop what is running, giving it time to save, and end the process."""
        self._closed.set()
        with self._turn:
            self._kill()

    def _connection(self) -> Connection:
        if self._child and not self._child[0].is_alive():
            self._kill()
        if self._child is None:
            context = multiprocessing.get_context("spawn")  # forking would copy Qt's and torch's threads
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, self._background), daemon=True)
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child[1]

    def _await_outcome(self, report: Callable[[Progress], object], wanted: Callable[[], bool]) -> Any:
        assert self._child
        connection, deadline = self._child[1], None
        while deadline is None or time.monotonic() < deadline:
            if deadline is None and not wanted():
                connection.send(_STOP)
                deadline = time.monotonic() + GRACE_SECONDS
            if connection.poll(0.02):
                message = connection.recv()
                if isinstance(message, Exception):
                    raise message
                if not isinstance(message, Progress):
                    return message
                report(message)
        self._kill()
        raise Stopped

    def _kill(self) -> None:
        if self._child:
            (process, connection), self._child = self._child, None
            process.kill()
            connection.close()
            process.join(0.05)  # freeing a large process takes longer; multiprocessing reaps it later


def _serve(connection: Connection, background: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in the terminal is the parent's to handle
    if background and hasattr(os, "nice"):
        os.nice(10)
    with suppress(EOFError, ConnectionError):  # the parent has gone
        while True:
            request = connection.recv()
            if request != _STOP:  # else it came just after its job had ended
                connection.send(_perform(connection, *request))


def _perform(connection: Connection, function: str, arguments: tuple[object, ...], code: set[str]) -> object:
    own_code.permitted.update(code)
    last_stage, last_time = "", 0.0

    def report(progress: Progress) -> None:
        nonlocal last_stage, last_time
        if connection.poll():
            raise Stopped
        if progress.stage != last_stage or time.monotonic() - last_time > REPORT_SECONDS:
            last_stage, last_time = progress.stage, time.monotonic()
            connection.send(progress)

    try:
        outcome = pkgutil.resolve_name(function)(*arguments)
        return finish(outcome, report) if isinstance(outcome, Generator) else outcome
    except Stopped:
        return Stopped()
    except Exception as error:
        if (sentence := explain(error)) is None:
            traceback.print_exc()
        return FoolprintError(sentence or f"Foolprint hit a fault of its own: {error!r}")
