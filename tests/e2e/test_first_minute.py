"""An empty settings folder, no data and no camera."""

import numpy as np

from core.classifiers.verdicts import Verdict
from core.files import data_folder
from tests import toys
from tests.cameras import FakeDriver
from tests.driving import click, drop, top


def test_launch_shows_a_fooled_cat_and_two_clicks_fool_the_rehearsal_camera(open_window, until, monkeypatch):
    FakeDriver(monkeypatch).state = "unplugged"
    assert not data_folder().exists()
    window = open_window()
    inspect, live = window.inspect, window.live
    until(lambda: top(inspect.adversarial_bars))
    assert window.windowTitle() == "Foolprint" and inspect.isVisible() and window.session.picture.unseen
    assert (inspect.verdict.text(), top(inspect.adversarial_bars)) == ("Fooled", "pineapple")
    assert "cat" in top(inspect.clean_bars) or top(inspect.clean_bars) == "tabby"
    assert "% in a simulated print" in inspect.about.text()

    click(inspect.live_button)
    until(lambda: not live.stream.listing.busy)
    assert not live.stream.video.showing_video
    click(live.rehearse_button)
    until(lambda: live.verdict.banner.verdict is Verdict.TARGET)
    assert live.verdict.banner.guess.label.name == "pineapple" and live.stream.video.simulated


@toys.needs_data
def test_dropped_cats_are_fooled_too_and_one_click_leads_to_a_sound_print(open_window, until):
    window = open_window()
    inspect = window.inspect
    until(lambda: top(inspect.adversarial_bars))
    drop(inspect, *sorted((toys.DATA / "cats/val").iterdir())[:20])
    until(lambda: len(inspect.gallery.verdicts) == 21)
    assert np.mean([verdict is Verdict.TARGET for verdict in inspect.gallery.verdicts.values()]) > 0.8
    inspect.gallery.grid.setCurrentRow(20)
    click(inspect.print_button)
    until(lambda: window.print.forecast.forecast)
    assert not window.print.forecast.forecast.is_doubtful
