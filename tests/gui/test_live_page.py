from unittest.mock import Mock

import numpy as np
import pytest
from PyQt6.QtWidgets import QMessageBox

from capture import own_object, pipeline
from capture.finder import Advice
from capture.reading import Mode
from capture.trials import guide
from core.classifiers.verdicts import Verdict
from core.files import data_folder
from core.sheets.options import Layout
from tests import toys
from tests.cameras import FakeDriver, scanned
from tests.driving import answer_file_dialogs, click, top


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setattr(pipeline, "RETRY_SECONDS", 0.05)
    monkeypatch.setattr(guide, "SECONDS_BETWEEN_FRAMES", 0)
    return FakeDriver(monkeypatch)


@pytest.fixture
def live(camera, attacked, until):
    click(attacked.page_buttons[attacked.live])
    until(attacked.live.stream.start_button.isEnabled)
    return attacked.live


def stored_frames():
    return [path for path in data_folder().rglob("*") if path.is_file() and "runs" not in path.parts]


def test_the_camera_runs_only_on_request_and_gives_each_verdict(live, camera, attacked, until):
    assert live.stream.sources.currentText() == "Desk <b>cam" and camera.open_captures == 0
    click(live.stream.start_button)
    example = attacked.session.example
    for picture, verdict in zip(
        (example.clean, example.adversarial, toys.picture(2, 0)), Verdict, strict=True
    ):
        camera.show(picture)
        until(lambda verdict=verdict: live.verdict.banner.verdict is verdict)
    assert (
        top(live.verdict.bars) == "blue" and np.abs(live.verdict.crop.pixels.astype(int) - picture).max() <= 1
    )
    until(lambda: "verdicts a second" in live.rates.text())
    click(attacked.page_buttons[attacked.inspect])
    until(lambda: camera.open_captures == 0)
    assert not stored_frames()


@pytest.mark.parametrize(("fault", "words"), [("busy", "in use"), ("unplugged", "unplugged")])
def test_camera_trouble_is_named_and_recovered_from(live, camera, until, fault, words):
    camera.state = fault if fault == "busy" else "working"
    click(live.stream.start_button)
    until(lambda: fault == "busy" or live.verdict.banner.guess)
    camera.state = fault
    until(lambda: words in live.stream.video.message and not live.stream.video.showing_video)
    assert live.verdict.banner.guess is None
    camera.state = "working"
    until(lambda: live.verdict.banner.guess)


def test_with_no_camera_the_rehearsal_is_offered_not_imposed(live, camera, attacked, until):
    camera.state = "unplugged"
    until(live.rehearse_button.isVisible)
    assert "No camera was found" in live.stream.video.message and not live.stream.video.showing_video
    readings = []
    live.shown.connect(readings.append)
    attacked.print.arrangement.choose((Layout.MARKED, 1))
    click(live.rehearse_button)
    until(lambda: readings and [each.role for each in readings[-1].sightings] == ["clean", "adversarial"])
    assert live.stream.video.simulated and "adversarial picture" in live.verdict.caption.text()
    live.rehearsal_controls.sliders["distance"].slider.setValue(800)
    until(lambda: Advice.CLOSER in readings[-1].advice)
    live.mode.choose(Mode.SQUARE)
    until(lambda: "central square" in live.verdict.caption.text())


def test_a_guided_trial_reports_and_saves_only_on_request(
    live, camera, attacked, until, monkeypatch, tmp_path
):
    strip, example = live.trials.strip, attacked.session.example
    attacked.print.arrangement.choose((Layout.PAPER, 1))
    live.trial_menu.actions()[0].trigger()
    for role, picture in (("clean", example.clean), ("adversarial", example.adversarial)):
        until(lambda role=role: f"{role} print" in strip.prompt.text() and strip.ready_button.isVisible())
        camera.show(picture)
        click(strip.ready_button)
    until(lambda: live.trials.dialog)
    dialog = live.trials.dialog
    assert dialog.results.overall("fooling").share == dialog.results.overall("clean_accuracy").share == 1
    assert not dialog.results.simulated and not stored_frames()
    answer_file_dialogs(monkeypatch, tmp_path)
    click(dialog.save_button)
    until(lambda: dialog.outcome.text().startswith("Saved"))
    assert sorted(path.name for path in tmp_path.glob("trial-*/*")) == ["report.pdf", "results.csv"]


def test_a_recorded_trial_survives_losing_the_camera_and_is_scored_again(
    live, camera, attacked, until, monkeypatch
):
    attacked.print.arrangement.choose((Layout.MARKED, 1))
    live.trial_menu.actions()[1].trigger()
    until(lambda: live.stream.video.showing_video)
    camera.state = "unplugged"
    until(lambda: not live.stream.video.showing_video)
    camera.show(scanned(attacked.sheets.pages[0]))
    camera.state = "working"
    until(lambda: live.trials.dialog)
    first = live.trials.dialog
    answer_file_dialogs(monkeypatch, next((data_folder() / "trials").iterdir()))
    live.trial_menu.actions()[2].trigger()
    until(lambda: live.trials.dialog not in (None, first))
    assert live.trials.dialog.results.prints[0].rates == first.results.prints[0].rates
    assert first.results.prints[0].rates["fooling"].hits == 10


def test_a_trial_is_not_closed_unasked_and_outlives_its_classifier(
    live, camera, attacked, until, monkeypatch
):
    attacked.print.arrangement.choose((Layout.MARKED, 1))
    camera.show(scanned(attacked.sheets.pages[0]))
    monkeypatch.setattr("capture.trials.guide.FRAMES_PER_SHOWING", 1000)
    live.trial_menu.actions()[0].trigger()
    until(lambda: live.trials.strip.guide.trial.showings)
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Cancel)
    attacked.closeEvent(by_the_user := Mock())
    assert by_the_user.ignore.called and live.trials.is_running
    attacked.session.use_classifier(str(toys.FIXTURES / "model-format-1"))
    results = live.trials.dialog.results
    assert results.classifier == "toy" and results.prints[0].fooled_on_screen


def test_a_failing_classifier_is_named_while_the_video_runs_on(live, camera, attacked, until, monkeypatch):
    monkeypatch.setattr("capture.reading.FrameReader.guesses", Mock(side_effect=MemoryError))
    live.stream.start()
    until(attacked.trouble.isVisible)
    assert "Out of memory" in attacked.trouble.text.text() and live.stream.video.showing_video


def test_the_rehearsal_camera_holds_up_each_print_of_a_trial_by_itself(live, attacked, until):
    attacked.print.arrangement.choose((Layout.PAPER, 1))
    live.stream.watch(live.rehearsal)
    live.trial_menu.actions()[0].trigger()
    until(lambda: live.trials.dialog)
    (result,) = live.trials.dialog.results.prints
    assert live.trials.dialog.results.simulated and "simulated" in live.trials.dialog.windowTitle()
    green = [showing.snapshot[0][:, 120:360, 1].mean() for showing in (result.clean, result.adversarial)]
    assert len(result.clean.labels) == len(result.adversarial.labels) == 10 and green[0] != green[1]


def test_two_recordings_of_an_object_become_the_source(camera, attacked, until, monkeypatch):
    monkeypatch.setattr(own_object, "SECONDS", 0.2)
    form = attacked.attack.form
    click(form.camera_button)
    recorder = form.recorder
    until(recorder.stream.start_button.isEnabled)
    click(recorder.stream.start_button)
    for take in (1, 2):
        camera.show(toys.picture(0, take))
        until(recorder.record_button.isEnabled)
        click(recorder.record_button)
        until(lambda take=take: len(recorder.takes) == take)
    until(recorder.use_button.isVisible)
    assert not stored_frames()
    click(recorder.use_button)
    until(
        lambda: " photos" in form.sources.summary.text() and form.sources.places and camera.open_captures == 0
    )
    assert {path.parent.name for path in stored_frames()} == {"train", "test"}
