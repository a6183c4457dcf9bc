import cv2
import numpy as np

from capture.own_object import SECONDS, Recording, save_recordings
from capture.sources import Frame
from core.images.pixels import enlarge, prepare
from core.jobs import finish
from tests import toys


def view(seed):
    return enlarge(toys.picture(0, seed), 12)


def test_only_sharp_distinct_frames_of_the_first_seconds_are_kept():
    frames = [view(0), view(0), cv2.GaussianBlur(view(1), (0, 0), 8), view(2), view(3), view(4)]
    recording = Recording()
    for number, pixels in enumerate(frames):
        recording.add(Frame(toys.framed(pixels), number, 0, arrived=number * SECONDS / 4))
    kept = sorted(prepare(crop, toys.SIDE).tobytes() for crop in recording.best_frames())
    assert kept == sorted(toys.picture(0, seed).tobytes() for seed in (0, 2, 3))


def test_the_second_recording_is_the_test_set_and_one_recording_is_never_split(training_job, tmp_path):
    folder = save_recordings([view(seed) for seed in range(15)], [view(seed) for seed in (20, 21)])
    both = finish(training_job(tmp_path / "both", sources=[folder], others=[], iterations=2))
    assert (both.manifest.training_sources, both.manifest.results.fooling.count) == (15, 2)
    assert any(np.array_equal(picture, toys.picture(0, 20)) for picture in both.gallery)
    one = finish(training_job(tmp_path / "one", sources=[folder / "train"], others=[], iterations=2))
    assert (one.manifest.training_sources, one.manifest.results.fooling) == (15, None)
