import itertools
from contextlib import closing

import cv2
import numpy as np
import pytest

from capture.rehearsal import RANGES, Conditions, RehearsalCamera, photographs
from capture.rehearsal.press import print_page
from core.errors import FoolprintError
from core.images.pixels import prepare
from core.images.reading import read_picture
from core.images.samples import sample_path
from core.sheets.layout import Box, Page, Paper, PlacedPicture
from tests.toys import DATA, needs_data


def page_of(pixels):
    return Page(Paper.A4, (PlacedPicture(np.asarray(pixels, np.uint8), Box(50.5, 7, 196, 196)),), ())


CHECKERS = page_of((np.indices((8, 8, 3))[:2].sum(axis=0) % 2) * 255)
BLACK = page_of([[(0, 0, 0)]])


def take(page, **conditions):
    return next(photographs(page, Conditions(**conditions), seed=0, count=1))


def measure(frame):
    """Paper's level, ink's level, noise on paper, and the width of the edges between them in pixels."""
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(np.float32)
    spread = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((15, 15)))
    slope = np.hypot(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)) / 8
    edges = (cv2.Canny(grey.astype(np.uint8), 40, 80) > 0) & (spread > spread.max() / 2) & (slope > 0)
    flat, middle = spread < spread.max() / 4, np.median(grey[edges])
    paper, ink = flat & (grey > middle), flat & (grey < middle)
    noise = (grey - cv2.GaussianBlur(grey, (0, 0), 2))[paper].std()
    return np.median(grey[paper]), np.median(grey[ink]), noise, np.median(spread[edges] / slope[edges])


def middle(frame):
    return frame[160:560, 440:840]


def test_takes_repeat_with_their_seed_and_differ_otherwise():
    first, second = photographs(CHECKERS, Conditions(), seed=0, count=2)
    [other] = photographs(CHECKERS, Conditions(), seed=1, count=1)
    assert first.shape == (720, 1280, 3) and first.dtype == np.uint8
    assert np.array_equal(first, take(CHECKERS))
    assert all(cv2.absdiff(first, frame).mean() > 5 for frame in (second, other))


def test_by_default_the_central_square_is_the_printed_picture():
    picture = read_picture(sample_path("coffee"), 32)
    for frame in photographs(page_of(picture), Conditions(), seed=0, count=3):
        assert np.corrcoef(prepare(frame, 32).ravel(), picture.ravel())[0, 1] > 0.7


def test_the_printer_loses_vivid_colours_darkens_greys_and_leaves_a_screen():
    green, grey = (print_page(page_of([[colour]]))[500:700, 800:1000] for colour in ((0, 255, 0), (128,) * 3))
    assert green[..., 1].mean() < 200
    assert 100 < grey.mean() < 125 and np.ptp(grey.mean(axis=(0, 1))) < 6
    assert 1 < grey[..., 1].std() < 15


def test_each_slider_does_what_it_says():
    def inked(**conditions):
        return np.count_nonzero(cv2.absdiff(take(BLACK, **conditions), take(blank, **conditions)) > 60)

    blank = Page(Paper.A4, (), ())
    assert inked(distance=80) == pytest.approx(inked(distance=40) / 4, rel=0.05)
    assert inked(distance=80, angle=60) == pytest.approx(inked(distance=80, angle=0) / 2, rel=0.15)
    paper, _, noise, edge = measure(middle(take(CHECKERS)))
    dim_paper, _, dim_noise, _ = measure(middle(take(CHECKERS, light=0.4)))
    assert dim_paper < 0.7 * paper and dim_noise > noise
    assert measure(middle(take(CHECKERS, blur=4)))[3] > 2 * edge
    assert middle(take(BLACK, light=2)).max() > 200


@pytest.mark.parametrize("name", RANGES)
def test_sliders_work_to_their_ends_and_no_further(name):
    for value in RANGES[name]:
        assert take(CHECKERS, **{name: value}).std() > 5
    for value in (RANGES[name][1] + 1, float("nan")):
        with pytest.raises(FoolprintError, match=name):
            Conditions(**{name: value})


@needs_data
def test_levels_noise_and_sharpness_reach_those_of_a_real_webcam():
    paths = sorted((DATA / "webcam-frames").glob("*.jpg"))[::3]
    paper, ink, noise, edge = np.median([measure(cv2.imread(str(p), cv2.IMREAD_COLOR_RGB)) for p in paths], 0)
    takes = np.array([measure(middle(frame)) for frame in photographs(CHECKERS, Conditions(), 0, 16)])
    assert takes[:, 0].min() < 1.05 * paper and takes[:, 1].max() > ink
    assert takes[:, 2].max() > noise
    assert edge <= np.median(takes[:, 3]) < 1.3 * edge


def test_the_live_camera_follows_its_page_and_conditions_and_sways_gently():
    camera = RehearsalCamera()
    assert "simulated" in camera.name
    with closing(camera.frames()) as frames:
        room = next(frames)
        camera.page = BLACK
        held = list(itertools.islice(frames, 3))
        camera.conditions = Conditions(light=0.2)
        dim = next(frames)
        camera.page, camera.conditions = None, Conditions()
        again = next(frames)
    assert middle(held[0].pixels).mean() < 60 < middle(room.pixels).mean()
    assert 0 < cv2.absdiff(held[1].pixels, held[2].pixels).mean() < 15
    assert dim.pixels.mean() < held[2].pixels.mean() / 2
    assert 0 < cv2.absdiff(room.pixels, again.pixels).mean() < 3
    assert again.number == 5 and again.seconds > 4.5 / 30
