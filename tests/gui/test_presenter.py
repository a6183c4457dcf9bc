import shutil
import subprocess
import threading
from contextlib import suppress

import pytest
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

from capture.checkup import Outcome
from core.classifiers.verdicts import Verdict
from core.errors import FoolprintError
from core.files import data_folder
from gui.awake import stay_awake
from tests import toys
from tests.cameras import FakeDriver, scanned
from tests.driving import click

Key = Qt.Key


@pytest.fixture(autouse=True)
def no_desktop_bus(monkeypatch, tmp_path):
    """Tests must not reach the desktop that they run on."""
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")


@pytest.fixture
def camera(monkeypatch):
    return FakeDriver(monkeypatch)


@pytest.fixture
def press(attacked, until):
    def press(key):
        attacked.activateWindow()
        until(attacked.isActiveWindow)
        QTest.keyClick(attacked, key)

    return press


@pytest.fixture
def presenter(camera, attacked, until, press):
    camera.show(attacked.session.example.adversarial)
    click(attacked.page_buttons[attacked.live])
    until(attacked.live.stream.start_button.isEnabled)
    press(Key.Key_F5)
    until(lambda: attacked.live.presenter.headline.verdict is Verdict.TARGET)
    return attacked.live.presenter


def test_it_fills_the_screen_with_video_verdict_and_history_until_escape(presenter, attacked, until, press):
    live = attacked.live
    assert attacked.isFullScreen() and live.stream.video.isVisible() and presenter.history.isVisible()
    assert not any(each.isVisible() for each in (attacked.sidebar, live.stream.chooser, live.verdict))
    until(lambda: len(presenter.history.samples) > 3 and presenter.history.samples[-1][1])
    levels = next(levels for _, levels in reversed(presenter.history.samples) if levels)
    assert levels[Verdict.TARGET] > levels[Verdict.SOURCE]
    press(Key.Key_H)
    assert not presenter.history.isVisible()
    press(Key.Key_Escape)
    assert not attacked.isFullScreen() and attacked.sidebar.isVisible() and not presenter.headline.isVisible()
    until(lambda: not presenter.awake.busy)


def test_freeze_holds_the_verdict_and_a_snapshot_is_saved_only_on_request(
    presenter, attacked, camera, until, press
):
    press(Key.Key_Space)
    camera.show(attacked.session.example.clean)
    QTest.qWait(800)
    assert presenter.headline.verdict is Verdict.TARGET and not (data_folder() / "snapshots").exists()
    press(Key.Key_S)
    until(lambda: presenter.footer.text().startswith("Saved"))
    (snapshot,) = (data_folder() / "snapshots").iterdir()
    assert Image.open(snapshot).size == (attacked.live.width(), attacked.live.height())
    press(Key.Key_Space)
    until(lambda: presenter.headline.verdict is Verdict.SOURCE)


def test_the_next_classifier_judges_even_a_frozen_frame(
    presenter, attacked, until, press, monkeypatch, tmp_path
):
    twin = str(shutil.copytree(attacked.session.model, tmp_path / "twin"))
    monkeypatch.setattr("gui.live.presenter.classifiers_at_hand", lambda: [twin, attacked.session.model])
    press(Key.Key_F)
    press(Key.Key_M)
    until(lambda: attacked.session.model == twin and presenter.headline.guess)
    assert attacked.live.stream.frozen


def test_keys_change_the_camera_and_point_out_the_empty_room(presenter, attacked, camera, until, press):
    camera.show(toys.picture(2, 0))
    until(lambda: presenter.headline.verdict is Verdict.OTHER)
    press(Key.Key_E)
    until(lambda: presenter.headline.waiting == "Nothing in view")
    press(Key.Key_C)
    until(lambda: attacked.live.stream.video.simulated and presenter.headline.guess)
    press(Key.Key_C)
    assert attacked.live.stream.sources.currentText() == "Desk <b>cam"


def test_the_check_lists_what_it_finds_of_a_held_up_sheet(camera, attacked, until):
    live = attacked.live
    click(attacked.page_buttons[live])
    until(live.stream.start_button.isEnabled)
    click(live.check_button)
    lines = live.checkup.lines
    until(lambda: lines["Sheet"].finding.observed == "None in view")
    assert live.checkup.summary.text() == "Hold up a marked sheet" and not live.verdict.isVisible()
    camera.show(scanned(attacked.sheets.pages[0]))
    until(lambda: lines["Sheet"].finding.outcome is Outcome.GOOD)
    assert lines["Adversarial picture"].finding.observed == "Fools in 100% of frames, read as green"


@pytest.mark.skipif(not shutil.which("dbus-daemon"), reason="needs dbus-daemon")
def test_the_desktop_is_asked_to_stay_awake_and_released_again(monkeypatch):
    from jeepney import HeaderFields, message_bus, new_method_return
    from jeepney.io.blocking import open_dbus_connection

    with pytest.raises(FoolprintError, match="Switch its sleep off yourself"):
        next(stay_awake())
    calls = []

    def screen_saver(connection):
        with suppress(ConnectionError):
            while "UnInhibit" not in calls:
                if (name := (call := connection.receive()).header.fields.get(HeaderFields.member)) in replies:
                    calls.append(name)
                    connection.send(new_method_return(call, *replies[name]))

    replies = {"Inhibit": ("u", (7,)), "UnInhibit": ()}
    command = ["dbus-daemon", "--session", "--nofork", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bus:
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
            with open_dbus_connection() as connection:
                connection.send_and_get_reply(message_bus.RequestName("org.freedesktop.ScreenSaver"))
                threading.Thread(target=screen_saver, args=(connection,), daemon=True).start()
                job = stay_awake()
                next(job)
                assert calls == ["Inhibit"]
                job.close()
        finally:
            bus.terminate()
    assert calls == ["Inhibit", "UnInhibit"]


def test_a_camera_that_is_plugged_in_after_presenting_began_starts(camera, attacked, until):
    camera.state = "unplugged"
    click(attacked.page_buttons[attacked.live])
    click(attacked.live.present_button)
    camera.state = "working"
    until(lambda: attacked.live.stream.video.showing_video)
    assert not attacked.live.stream.video.simulated
