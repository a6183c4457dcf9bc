import csv
import io
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from capture.forecast import forecast
from capture.reading import OTHER_CLASSIFIER, Mode
from capture.sources import Frame
from capture.trials import scoring
from capture.trials.guide import FRAMES_PER_SHOWING, Guide
from capture.trials.recording import Recorder
from capture.trials.report import as_csv, report_pages
from capture.trials.results import conclude
from capture.trials.scoring import Judge, rehearse, score_files
from capture.trials.trial import Held, Trial, prints_of
from core.attacks import Example
from core.classifiers.description import Description, Identity
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.jobs import finish
from core.metrics import Rate, wilson_interval
from core.sheets.code import Role
from core.sheets.options import Layout, SheetOptions
from gui.printing import write_pdf
from tests import toys
from tests.cameras import scanned

# A classifier that names a picture's strongest colour, and an attack from red to green.
CLASSES = Description(Identity("colours", "abc", 16), (("red",), ("green",), ("blue",)))
JUDGE = Judge(CLASSES, lambda pictures: pictures.mean(axis=(1, 2), dtype=np.float32))
ATTACK = SimpleNamespace(classifier=CLASSES.identity, aim=Aim((CLASSES.label(0),), CLASSES.label(1)))
MARKED = SheetOptions(Layout.MARKED)


def colour(letter, shade=0):
    picture = np.full((16, 16, 3), 60 + shade, np.uint8)
    picture[..., "rgb".index(letter)] = 190
    return picture


def prints(*digital):
    """Each is a name and its clean and adversarial colours on screen."""
    examples = [
        (
            name,
            Example(
                colour(clean, shade),
                colour(attacked, shade),
                "a budget of 9",
                ATTACK.aim,
                refined=name == "b",
            ),
        )
        for shade, (name, (clean, attacked)) in enumerate(digital)
    ]
    return prints_of(examples)


def sheet_of(each):
    return scanned(MARKED.pages([(each.name, each.example)], ATTACK)[0])


@pytest.fixture
def results():
    planned = prints(("=a<b>", "rg"), ("b", "rg"), ("c", "rr"), ("never shown", "rg"))
    trial = Trial(JUDGE.reader(Mode.SQUARE), planned, simulated=True)
    on_paper = [("rrrb", "ggrb"), ("bb", "g" * 100), ("r", "rb")]
    for each, letters_by_role in zip(planned, on_paper, strict=False):
        for role, letters in zip(Role, letters_by_role, strict=True):
            for letter in letters:
                trial.observe(trial.reader(Frame(colour(letter), 0, 0)), Held(each.key, role))
    return conclude(trial)


def test_each_print_gets_the_four_figures(results):
    assert [list(result.rates.values()) for result in results.prints] == [
        [Rate(3, 4), Rate(2, 4), Rate(3, 4), Rate(1, 4)],
        [Rate(0, 2), Rate(100, 100), None, Rate(0, 100)],  # wrong when clean, so it has no error
        [Rate(1, 1), Rate(0, 2), Rate(1, 2), None],  # never worked on screen, so nothing was destroyed
    ]


def test_overall_each_print_counts_once_however_long_it_was_shown(results):
    fooling = results.overall("fooling")
    assert (fooling.share, fooling.prints, fooling.interval) == (0.5, 3, wilson_interval(0.5, 3))
    assert results.overall("destruction").share == 0.125


def test_the_csv_keeps_names_as_text_and_states_the_conditions(results):
    *each, overall = csv.DictReader(io.StringIO(as_csv(results).decode("utf-8-sig")))
    assert [row["name"] for row in each] == ["'=a<b>", "b", "c"] and each[1]["refined"] == "True"
    assert (overall["fooling"], overall["fooling_count"]) == ("0.5", "3")
    assert {(row["mode"], row["simulated"]) for row in (*each, overall)} == {("square", "True")}


def test_the_report_has_example_frames_and_says_what_it_is(results, tmp_path, qapp):
    finish(write_pdf(report_pages(results), tmp_path / "report.pdf"))
    pages = pypdfium2.PdfDocument(tmp_path / "report.pdf")
    text = " ".join(" ".join(page.get_textpage().get_text_range().split()) for page in pages)
    for words in ("Simulated", "central square", "1 of 3 refined, not universal", "=a<b>", "Fooling: 2 of 4"):
        assert words in text
    assert sum(len(list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))) for page in pages) == 6


class Hand:
    """Shows a guide one frame after another."""

    def __init__(self, guide):
        self.guide, self.now = guide, 0.0

    def show(self, pixels, frames, apart=0.4):
        for _ in range(frames):
            self.now += apart
            self.guide.read(Frame(pixels, 0, 0, arrived=self.now))


def test_with_unmarked_prints_the_guide_waits_for_the_user_at_each_step():
    (each,) = prints(("lion", "rg"))
    guide = Guide(Trial(JUDGE.reader(Mode.SQUARE), [each], simulated=False), tuple(Role))
    hand = Hand(guide)
    for role, letter in zip(Role, "rg", strict=True):
        hand.show(colour("b"), 3)  # still swapping the paper
        assert guide.awaits_user and f"{role} print of lion" in guide.prompt
        guide.ready(hand.now)
        hand.show(colour(letter), 12, apart=0.04)
        assert guide.trial.frames_of(Held(each.key, role)) == 2
        hand.show(colour(letter), FRAMES_PER_SHOWING)
    assert guide.finished
    assert list(conclude(guide.trial).prints[0].rates.values())[:2] == [Rate(10, 10), Rate(10, 10)]


def test_a_recording_that_cannot_be_written_costs_the_trial_nothing(tmp_path):
    trial = Trial(JUDGE.reader(Mode.SQUARE), prints(("lion", "rg")), simulated=False)
    guide = Guide(trial, tuple(Role), Recorder(tmp_path, trial))
    hand = Hand(guide)
    guide.ready(hand.now)
    hand.show(colour("r"), FRAMES_PER_SHOWING - 1)
    shutil.rmtree(tmp_path / "frames")
    (tmp_path / "frames").touch()
    with pytest.raises(FoolprintError, match="Cannot write"):
        hand.show(colour("r"), 1)
    assert guide.awaits_user and "recording ends early" in trial.notes[0]
    guide.ready(hand.now)
    hand.show(colour("g"), FRAMES_PER_SHOWING)
    assert conclude(trial).prints[0].rates["fooling"] == Rate(10, 10)


def test_marked_sheets_advance_by_themselves_in_any_order_and_can_be_skipped():
    first, second, third = prints(("a", "rg"), ("b", "rb"), ("c", "rg"))
    guide = Guide(Trial(JUDGE.reader(Mode.MARKED), [first, second, third], simulated=False), tuple(Role))
    hand = Hand(guide)
    hand.show(sheet_of(second), FRAMES_PER_SHOWING + 2)
    assert "sheet with a" in guide.prompt and guide.progress == (20, 60)
    hand.show(sheet_of(first), FRAMES_PER_SHOWING)
    assert "sheet with c" in guide.prompt and not guide.finished
    guide.skip()
    assert guide.finished
    assert [result.rates["fooling"] for result in conclude(guide.trial).prints] == [Rate(10, 10), Rate(0, 10)]


def test_a_stored_recording_of_format_1_opens():
    folder = Path(__file__).parents[1] / "fixtures" / "recording-format-1"
    results = conclude(finish(score_files(folder, JUDGE, Mode.AUTO, [], None)))
    fooling = {each.print.name: each.rates["fooling"] for each in results.prints}
    assert fooling == {"a": Rate(1, 1), "b": Rate(0, 1)} and results.simulated


@pytest.mark.parametrize("layout", Layout)
def test_a_recording_scores_the_same_again_and_otherwise_with_another_classifier(tmp_path, layout):
    trial = Trial(JUDGE.reader(Mode.suiting(layout)), prints(("a", "rg"), ("b", "rr")), simulated=True)
    recorder = Recorder(tmp_path / "recording", trial)
    live = conclude(finish(rehearse(trial, ATTACK, SheetOptions(layout), 2, recorder=recorder)))
    again = conclude(finish(score_files(tmp_path / "recording", JUDGE, Mode.AUTO, [], None)))
    assert as_csv(again) == as_csv(live) and live.overall("fooling").share == 0.5

    other = Description(Identity("other", "xyz", 24), CLASSES.synonyms)
    always_green = Judge(other, lambda pictures: np.tile(np.float32([0, 1, 0]), (len(pictures), 1)))
    rescored = conclude(finish(score_files(tmp_path / "recording", always_green, Mode.AUTO, [], None)))
    assert (rescored.overall("fooling").share, rescored.overall("clean_accuracy").share) == (1, 0)
    inside = conclude(finish(score_files(tmp_path / "recording" / "frames", JUDGE, Mode.AUTO, [], None)))
    assert as_csv(inside) == as_csv(live) and b"a budget of 9" in as_csv(live)
    assert rescored.simulated and bool(rescored.notes) == (layout is Layout.MARKED)


def test_photos_and_videos_of_marked_sheets_need_no_run(tmp_path):
    (each,) = prints(("b", "rg"))
    (tmp_path / "photos").mkdir()
    Image.fromarray(sheet_of(each)).rotate(90, expand=True).save(tmp_path / "photos" / "IMG_1.JPG")
    Image.fromarray(colour("b")).save(tmp_path / "photos" / "IMG_0.JPG")
    for place in (toys.write_video(tmp_path / "video.mkv", [sheet_of(each)]), tmp_path / "photos"):
        results = conclude(finish(score_files(place, JUDGE, Mode.AUTO, [], None)))
        assert list(results.prints[0].rates.values()) == [Rate(1, 1), Rate(1, 1), Rate(1, 1), None]
        assert results.mode is Mode.MARKED and results.refined == 1 and not results.simulated
    assert results.notes == ("Photos in which no print could be told: 1.",)


def test_photos_of_unmarked_prints_are_told_apart_by_their_folders(tmp_path):
    for name, letter in {
        "Clean/a": "r",
        "Adversarial/a": "r",
        "z/adversarial/1": "g",
        "z/adversarial/2": "b",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(colour(letter)).save(tmp_path / f"{name}.png")
    known, unknown = conclude(
        finish(score_files(tmp_path, JUDGE, Mode.AUTO, prints(("a.jpg", "rg")), ATTACK.aim))
    ).prints
    assert (known.rates["destruction"], unknown.rates["fooling"]) == (Rate(1, 1), Rate(1, 2))
    with pytest.raises(FoolprintError, match="need the run"):
        finish(score_files(tmp_path, JUDGE, Mode.AUTO, [], None))


def test_a_sheet_for_another_classifier_says_so():
    frame = Frame(sheet_of(prints(("a", "rg"))[0]), 0, 0)
    other = Judge(Description(Identity("other", "xyz", 16), CLASSES.synonyms), JUDGE.predict)
    assert OTHER_CLASSIFIER in other.reader(Mode.AUTO)(frame).advice
    assert OTHER_CLASSIFIER not in JUDGE.reader(Mode.AUTO)(frame).advice


def test_the_forecast_counts_a_lost_sheet_as_a_failure(monkeypatch):
    (each,) = prints(("a", "rg"))
    photos = [sheet_of(each)] * 4 + [np.full((720, 980, 3), 128, np.uint8)] * 12
    monkeypatch.setattr(scoring, "photographs", lambda *_: iter(photos))
    found = finish(forecast([("a", each.example)], ATTACK, MARKED, JUDGE))
    assert (found.on_screen, found.on_paper, found.is_doubtful) == (Rate(1, 1), 0.25, True)


def test_the_guide_says_when_the_sheet_in_view_is_not_the_planned_one():
    planned, other = prints(("a", "rg"), ("c", "rg"))
    guide = Guide(Trial(JUDGE.reader(Mode.MARKED), [planned], simulated=False), tuple(Role))
    Hand(guide).show(sheet_of(other), 1)
    assert "count too (1 so far)" in guide.prompt
