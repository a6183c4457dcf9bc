"""With real weights, the ready-made cat, and the rehearsal camera."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from capture.checkup import Checkup, Outcome
from capture.reading import FrameReader, Mode
from capture.rehearsal import Conditions, photographs
from capture.sources import Frame
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.prediction import open_predictor
from core.jobs import finish
from core.runs import ready_made
from core.runs.store import open_run
from core.sheets.options import Layout, SheetOptions
from tests import toys

TAKES = 5


@pytest.fixture(scope="module")
def read():
    predictor = finish(open_predictor(DEFAULT_CLASSIFIER, "cpu"))
    return FrameReader(predictor.description, predictor, Mode.MARKED)


def sheet(strength=1.0, printer=lambda pixels: pixels):
    run = open_run(ready_made.FOLDER / "cat")
    examples = [("cat", run.attack.example(run.gallery[0], strength))]
    (page,) = SheetOptions(Layout.MARKED).pages(examples, run.attack)
    return replace(page, pictures=tuple(replace(p, pixels=printer(p.pixels)) for p in page.pictures))


def film(page, **conditions):
    return list(photographs(page, Conditions(**conditions), 0, TAKES))


def findings(read, frames, rate=30):
    checkup = Checkup()
    for take, pixels in enumerate(frames):
        checkup.add(read(Frame(pixels, take * rate // 2, take / 2)))
    return {finding.topic: finding for finding in checkup.findings()}


def faults(*arguments):
    found = findings(*arguments).values()
    assert all(bool(each.remedy) == (each.outcome is Outcome.FIX) for each in found)
    return {each.topic for each in found if each.outcome is Outcome.FIX}


def greyscale(pixels):
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def toner_saving(pixels):
    return (255 - 0.55 * (255 - pixels)).astype(np.uint8)


def test_a_good_print_in_a_good_room_passes_every_point(read):
    found = findings(read, film(sheet()))
    assert {each.outcome for each in found.values()} == {Outcome.GOOD} and len(found) == 10
    assert found["Adversarial picture"].observed == "Fools in 100% of frames, read as pineapple"


@pytest.mark.parametrize(
    ("topic", "printer", "conditions"),
    [
        ("Colour", greyscale, {}),
        ("Toner", toner_saving, {}),
        ("Focus", np.copy, {"blur": 5}),
        ("Light", np.copy, {"light": 0.2}),
        ("Glare", np.copy, {"light": 1.5}),
        ("Sheet", np.copy, {"distance": 80}),
    ],
)
def test_each_fault_is_named_and_no_other_cause(read, topic, printer, conditions):
    found = faults(read, film(sheet(printer=printer), **conditions))
    assert found - {"Clean picture", "Adversarial picture"} == {topic}


def test_a_weak_attack_and_a_poor_camera_are_named(read):
    assert faults(read, film(sheet(strength=0))) == {"Adversarial picture"}
    small = [cv2.resize(frame, (853, 480), interpolation=cv2.INTER_AREA) for frame in film(sheet())]
    assert faults(read, small, 10) == {"Resolution", "Frame rate"}


def test_with_no_sheet_nothing_is_claimed_about_it(read):
    found = findings(read, [np.full((720, 1280, 3), 150, np.uint8)] * TAKES)
    assert found["Sheet"].outcome is Outcome.FIX and found["Focus"].outcome is Outcome.UNKNOWN


def test_the_command_checks_a_video_and_fails_on_a_fault(foolprint, tmp_path):
    video = toys.write_video(tmp_path / "grey.mkv", film(sheet(printer=greyscale)))
    done = foolprint("check", "--input", video, "--json")
    colour = next(each for each in done.json() if each["topic"] == "Colour")
    assert done.status == 1 and (colour["outcome"], colour["remedy"]) == ("fix", "Print again, in colour.")


def test_an_adversarial_picture_that_is_seldom_found_does_not_pass(read):
    def mostly_hidden(frame):
        reading = read(frame)
        return replace(reading, sightings=reading.sightings[: 1 if frame.number else 2])

    assert faults(mostly_hidden, film(sheet())) == {"Adversarial picture"}
