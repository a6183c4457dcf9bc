import shutil
from functools import partial

import pytest

from capture.reading import Mode
from core.files import data_folder
from core.sheets.layout import Paper
from core.sheets.options import Layout
from gui import left_off
from tests import toys
from tests.driving import click, drop


@pytest.fixture
def left(attacked, until, tmp_path):
    """A window as a lecturer leaves it on the evening before."""
    drop(attacked.inspect, toys.write_pictures(tmp_path / "mine", 0, 2, first_seed=500))
    until(lambda: len(attacked.session.added) == 2)
    attacked.session.show_picture(attacked.session.pictures[1])
    attacked.session.set_strength(1.3)
    attacked.print.arrangement.choose((Layout.MARKED, 2))
    attacked.print.paper.choose(Paper.LETTER)
    attacked.live.mode.choose(Mode.MARKED)
    click(attacked.page_buttons[attacked.live])
    attacked.live.stream.watch(attacked.live.rehearsal)
    return attacked


def test_it_reopens_where_it_was_left_with_no_camera_running(left, open_window, until):
    left.close()
    window = open_window()
    until(lambda: window.session.classifier and window.session.run)
    assert window.live.isVisible() and window.live.mode.value is Mode.MARKED
    assert (window.session.example.adversarial == left.session.example.adversarial).all()
    assert window.session.picture.name == "0-501.png" and window.session.model == left.session.model
    assert window.sheets.options == left.sheets.options and not window.trouble.isVisible()
    assert window.live.stream.sources.value is not window.live.rehearsal
    assert not window.live.stream.video.showing_video


def test_the_place_is_kept_without_closing_as_after_a_crash(left, until):
    until(lambda: left_off.recall().page == "Live")
    assert left_off.recall().run == str(left.session.run.folder)


def test_what_has_gone_meanwhile_is_named(left, open_window, until, tmp_path):
    left.close()
    (tmp_path / "mine/0-501.png").unlink()
    window = open_window()
    until(lambda: "0-501.png" in window.trouble.text.text())
    assert window.session.picture.name == "0-500.png"
    window.close()
    shutil.rmtree(left.session.run.folder)
    window = open_window()
    until(lambda: "The last attack did not reopen" in window.trouble.text.text())
    window.close()
    assert left_off.recall().run == str(left.session.run.folder)  # its drive may be back next time


def test_added_pictures_can_be_removed_and_are_then_forgotten(left):
    click(left.page_buttons[left.inspect])
    click(left.inspect.gallery.remove_button)
    left.close()
    assert left_off.recall().added == () and len(left.session.pictures) == len(left.session.run.gallery)


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b'{"format_version": 99}'])
def test_a_damaged_record_means_a_first_launch(content):
    data_folder().mkdir(parents=True)
    (data_folder() / "left-off.json").write_bytes(content)
    assert left_off.recall().run == "ready:cat"


def test_fetching_for_a_talk_says_what_is_ready(window, until, monkeypatch):
    worker, model = window.session.fetching, window.session.model
    # Only the toy, which is on disk, in place of the paper's four.
    monkeypatch.setattr(worker, "run", partial(lambda run, job, **how: run(job, [model], **how), worker.run))
    window.attack.timing.shut_down()
    window.fetch_button.click()
    until(lambda: window.trouble.text.text() == "Ready without a network: toy.")
