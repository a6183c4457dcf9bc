import os
import threading
import time
from pathlib import Path

import pytest

from core.errors import FoolprintError
from core.jobs import Progress
from core.worker import Stopped, Worker

JOBS = "tests.core.test_worker:"


def saves_when_stopped(path):
    try:
        while True:
            yield Progress("Working")
            time.sleep(0.01)
    finally:
        Path(path).write_text("saved")


def hangs():
    yield Progress("Working")
    time.sleep(600)


def runs_out_of_memory():
    raise MemoryError


@pytest.fixture
def worker():
    worker = Worker()
    yield worker
    worker.close()


def run_and_stop(worker, *call):
    stop = threading.Event()
    with pytest.raises(Stopped):
        worker.run(*call, report=lambda _: stop.set(), stop=stop)


def test_a_stopped_job_saves_and_the_process_is_kept(worker, tmp_path):
    process = worker.run("os:getpid")
    run_and_stop(worker, JOBS + "saves_when_stopped", tmp_path / "state")
    assert (tmp_path / "state").read_text() == "saved"
    assert worker.run("os:getpid") == process != os.getpid()


def test_a_job_that_hangs_can_still_be_stopped(worker):
    run_and_stop(worker, JOBS + "hangs")
    assert worker.run("math:sqrt", 9) == 3


def test_a_crash_costs_only_the_job(worker):
    with pytest.raises(FoolprintError, match="died"):
        worker.run("os:_exit", 9)
    with pytest.raises(FoolprintError, match="Out of memory"):
        worker.run(JOBS + "runs_out_of_memory")
    assert worker.run("math:sqrt", 9) == 3
