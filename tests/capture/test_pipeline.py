import queue
import threading

import pytest

from capture import pipeline, sources
from capture.pipeline import LivePipeline
from capture.sources import find_source, list_cameras
from tests.cameras import FakeDriver


@pytest.fixture
def driver(monkeypatch):
    monkeypatch.setattr(pipeline, "RETRY_SECONDS", 0.02)
    monkeypatch.setattr(sources, "FROZEN_SECONDS", 0.1)
    return FakeDriver(monkeypatch)


def test_a_camera_is_listed_once_and_found_by_name(driver):
    assert list_cameras() == [find_source("desk")] == [find_source("0")]


def test_the_preview_never_waits_and_the_classifier_gets_the_newest_frame(driver):
    frames, readings, classifier_may_answer = queue.Queue(), queue.Queue(), threading.Event()

    def read(frame):
        classifier_may_answer.wait()
        return frame

    live = LivePipeline(
        find_source("0"), read, on_frame=frames.put, on_reading=readings.put, on_trouble=print
    )
    while frames.get(timeout=10).number < 30:
        assert readings.empty()
    classifier_may_answer.set()
    first, second = readings.get(timeout=10), readings.get(timeout=10)
    live.stop(wait_seconds=5)
    assert first.number < 30 <= second.number and driver.open_captures == 0


@pytest.mark.parametrize(("fault", "cause"), [("unplugged", "unplugged"), ("frozen", "frozen")])
def test_a_camera_lost_mid_stream_is_named_and_recovered(driver, fault, cause):
    frames, troubles = queue.Queue(), queue.Queue()
    live = LivePipeline(
        find_source("0"), lambda _: None, on_frame=frames.put, on_reading=print, on_trouble=troubles.put
    )
    assert frames.get(timeout=10).number == 0
    driver.state = fault
    assert cause in troubles.get(timeout=10)
    driver.state = "working"
    while frames.get(timeout=10).number != 0:  # counting starts again once it has been reopened
        pass
    live.stop(wait_seconds=5)
    assert driver.open_captures == 0
