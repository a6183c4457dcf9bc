import itertools
from dataclasses import replace

import numpy as np
import pytest

from capture.reading import FrameReader, Mode, Reading, Sighting
from capture.rehearsal import RehearsalCamera
from capture.sources import Frame
from capture.steadying import Steadier
from core.classifiers.description import Label
from core.classifiers.prediction import open_predictor
from core.classifiers.verdicts import Aim, Guess
from core.images.pixels import prepare
from core.images.reading import read_picture
from core.images.samples import sample_path
from core.jobs import finish
from core.sheets.options import Layout, SheetOptions
from tests.cameras import scanned

CAT, DIP, SHELF, CUP = (Label(index, name) for index, name in enumerate(("cat", "dip", "shelf", "cup")))
AIM = Aim((CAT,), DIP)
PHOTO = read_picture(sample_path("coffee"), 224)


@pytest.fixture(scope="module")
def room():
    return [prepare(frame.pixels, 224) for frame in itertools.islice(RehearsalCamera().frames(), 5)]


class Show:
    """Feeds a steadier thirty frames a second, and lists the labels that it shows."""

    def __init__(self):
        self.steadier, self._numbers = Steadier(), itertools.count()

    def frame(self, pixels):
        number = next(self._numbers)
        return Frame(pixels, number, number / 30, number / 30)

    def __call__(self, views, answers, frames):
        shown = []
        for view, answer in itertools.islice(zip(itertools.cycle(views), itertools.cycle(answers)), frames):
            guesses = tuple(Guess(label, confidence) for label, confidence in answer.items())
            reading = self.steadier(Reading(self.frame(view), Mode.SQUARE, (Sighting(view, guesses),)), AIM)
            shown.append(reading.sightings[0].label if reading.sightings else None)
        return shown


def test_a_close_call_does_not_flicker_and_a_real_change_shows_within_half_a_second():
    show = Show()
    assert set(show([PHOTO], [{CAT: 0.5, DIP: 0.4}, {DIP: 0.55, CAT: 0.35}], 90)) == {CAT}
    assert show([PHOTO], [{DIP: 0.9, CAT: 0.05}], 15)[-1] == DIP
    assert set(show([PHOTO], [{DIP: 0.9}] * 9 + [{CUP: 1.0}], 60)) == {DIP}


def test_an_empty_room_never_gets_a_label_even_under_another_exposure(room):
    show = Show()
    assert set(show(room, [{SHELF: 0.7}], 60)) == {None}
    assert show([PHOTO], [{CUP: 0.5}], 120)[30:] == [CUP] * 90  # though it is still, and unsure
    dimmer = [(0.7 * view).astype(np.uint8) for view in room]
    assert set(show(dimmer, [{SHELF: 0.95}], 30)) == {None}


def test_a_print_that_is_there_from_the_start_is_not_taken_for_the_room(room):
    show = Show()
    assert set(show([PHOTO], [{DIP: 0.3}], 90)) == {DIP}
    assert show(room, [{SHELF: 0.7}], 90)[-1] is None


def test_something_held_in_a_hand_from_the_start_is_not_taken_for_the_room():
    swaying = [np.roll(PHOTO, shift, axis=1) for shift in (0, 1, 2, 3, 4, 3, 2, 1)]
    assert set(Show()(swaying, [{CUP: 0.5}], 120)[5:]) == {CUP}


def test_a_room_that_the_classifier_is_sure_of_can_be_pointed_out(room):
    show = Show()
    assert show(room, [{SHELF: 0.95}], 60)[-1] == SHELF
    show.steadier.learn_the_room()
    assert set(show(room, [{SHELF: 0.95}], 5)) == {None}


def test_a_covered_lens_is_nothing_in_view(room):
    show = Show()
    show(room, [{SHELF: 0.7}], 60)
    dark = np.random.default_rng(0).integers(0, 12, (4, 224, 224, 3), np.uint8)
    assert set(show(dark, [{CUP: 0.6}], 10)) == {None}


def test_a_sheet_that_is_lost_for_a_moment_keeps_its_verdicts(toy_run, toy_model):
    predictor, attack, show = finish(open_predictor(toy_model, "cpu")), toy_run.attack, Show()
    sheet = scanned(SheetOptions(Layout.MARKED).pages([("a", attack.example(toy_run.gallery[0]))], attack)[0])
    read = FrameReader(predictor.description, predictor, Mode.MARKED)
    frames = [show.frame(pixels) for pixels in [sheet] + [np.full_like(sheet, 110)] * 15]
    shown = [[each.label.name for each in show.steadier(read(f), None).sightings] for f in frames]
    assert shown[:10] == [["red", "green"]] * 10 and shown[-1] == []


def test_losing_only_the_adversarial_picture_for_a_frame_keeps_it_on_show(toy_run, toy_model):
    predictor, attack, show = finish(open_predictor(toy_model, "cpu")), toy_run.attack, Show()
    sheet = scanned(SheetOptions(Layout.MARKED).pages([("a", attack.example(toy_run.gallery[0]))], attack)[0])
    read = FrameReader(predictor.description, predictor, Mode.MARKED)
    show.steadier(read(show.frame(sheet)), None)
    half = read(show.frame(sheet))
    shown = show.steadier(replace(half, sightings=half.sightings[:1]), None)
    assert [each.label.name for each in shown.sightings] == ["red", "green"]


def test_a_misread_print_that_was_taken_for_the_room_counts_again_once_it_fools():
    show = Show()
    assert show([PHOTO], [{CUP: 0.4}], 60)[-1] is None
    assert set(show([PHOTO], [{DIP: 0.9}], 30)) == {DIP}


def test_the_room_is_learnt_after_a_shutter_opens_and_again_after_the_camera_is_moved(room):
    show = Show()
    show([np.zeros_like(PHOTO)], [{CUP: 0.3}], 60)
    assert show(room, [{SHELF: 0.7}], 60)[-1] is None
    assert show([np.roll(view, 40, axis=1) for view in room], [{SHELF: 0.7}], 330)[-1] is None
    assert show([PHOTO], [{DIP: 0.6}], 1) == [DIP]
