import csv
import io
import shutil
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from core.classifiers.activation import activation_maps
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.installed import install
from core.classifiers.loading import load_classifier
from core.errors import FoolprintError
from core.experiments import paper
from core.experiments.catalogue import EXPERIMENTS
from core.experiments.exporting import files_of
from core.experiments.report import deviation, mean
from core.experiments.setup import Pair
from core.experiments.study import completed, create_study, open_study
from core.experiments.sweep import SweepProgress, estimate, sweep
from core.frequencies import band_pass
from core.images.reading import read_picture
from core.images.samples import sample_path
from core.jobs import finish
from core.luta.estimate import Pace
from core.luta.settings import Norm, Recipe
from tests import toys

RED_TO_GREEN, BLUE_TO_YELLOW = Pair("red", "green"), Pair("blue", "yellow")


@pytest.fixture
def plan(toy_model, toy_dataset, toy_run):
    def plan(name, **given):
        experiment = EXPERIMENTS[name]
        usual = {
            "models": (toy_model,),
            "data": (str(toy_dataset),),
            "pairs": (RED_TO_GREEN,),
            "iterations": 30,
        }
        usual |= {"runs": (str(toy_run.folder),)}
        asked = {field: value for field, value in usual.items() if field in experiment.asks} | given
        setup = completed(experiment, replace(experiment.defaults, **asked))
        return create_study(experiment, setup, toy_run.gallery[0], None)

    return plan


@pytest.fixture
def run(plan):
    def run(name, **given):
        study = plan(name, **given)
        finish(sweep(study.folder, "cpu"))
        return study.report()

    return run


def column(table, name):
    return [row[name] for row in table.rows]


def test_the_papers_numbers_add_up_to_its_own_averages():
    rows = paper.TABLE_1.values()
    assert [mean(row.fooling) for row in rows] == [80.6, 79.6, 71.0, 86.4, 87.4, 89.8, 70.8, 90.2]
    assert [deviation(row.fooling) for row in rows] == pytest.approx(
        [5.8, 5.4, 9.9, 6.5, 5.3, 3.9, 7.2, 7.7], abs=0.11
    )
    classes = finish(install(DEFAULT_CLASSIFIER)).description
    assert [classes.find(pair.source).name for pair in paper.PAIRS[:3]] == ["airship", "ostrich", "lion"]
    assert classes.find(paper.PAIRS[9].target).name == "sulphur butterfly"


def test_a_cell_gives_what_training_alone_gives_and_means_are_over_cells(
    run, training_job, toy_dataset, tmp_path
):
    means, each = run("fooling", pairs=(RED_TO_GREEN, BLUE_TO_YELLOW)).tables
    data = [toy_dataset]
    alone = finish(
        training_job(tmp_path / "run", sources=data, others=data, source_class="red", iterations=30)
    )
    assert each.rows[0]["l2"] == round(np.linalg.norm(alone.attack.levels.astype(float)))
    assert each.rows[0]["Fooling %"] == round(100 * alone.manifest.results.fooling.value, 1) > 0
    assert column(means, "Bound") == ["l-inf", "l2"] and column(each, "Fooling photos") == [8] * 4
    assert means.rows[0]["Leakage %"] == mean(column(each, "Leakage %")[::2])


def test_a_stopped_sweep_keeps_its_cells_and_resumes_to_the_unbroken_result(plan, run):
    study = plan("fooling", repeats=2)
    job = sweep(study.folder, "cpu")
    next(step for step in job if isinstance(step, SweepProgress) and step.finished == 2 and step.training)
    job.close()
    assert study.unfinished == [2, 3] and study.report().notes[0] == "Unfinished: 2 of 4 parts are done."
    steps = []
    finish(sweep(study.folder, "cpu"), steps.append)
    assert {step.finished for step in steps if isinstance(step, SweepProgress)} == {2, 3}
    assert column(open_study(study.folder).report().tables[1], "l2") == column(
        run("fooling", repeats=2).tables[1], "l2"
    )


def test_a_sweep_does_not_resume_on_other_photos(plan, toy_dataset, tmp_path):
    data = shutil.copytree(toy_dataset, tmp_path / "data")
    study = plan("fooling", data=(str(data),))
    job = sweep(study.folder, "cpu")
    next(step for step in job if getattr(step, "finished", 0) == 1)
    job.close()
    next((data / "train/red").iterdir()).unlink()
    with pytest.raises(FoolprintError, match=r"the photos in .* changed"):
        finish(sweep(study.folder, "cpu"))


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        (Pair("red", "purple"), "no class called"),
        (Pair("5", "red"), "no class folder"),
        (Pair("red", "0"), "equals"),
    ],
)
def test_a_mistake_in_the_last_pair_is_refused_before_any_training(plan, pair, words):
    study = plan("fooling", pairs=(RED_TO_GREEN, pair))
    with pytest.raises(FoolprintError, match=words):
        finish(sweep(study.folder, "cpu"))
    assert len(study.unfinished) == 4


def test_suppression_is_compared_with_a_twin_that_ignores_the_others(run):
    means, each = run("suppression", iterations=60).tables
    (row,), (suppressed, ignored) = means.rows, column(each, "Leakage %")
    assert row["Leakage rise"] == pytest.approx(ignored - suppressed) and suppressed < ignored


def test_fooling_rises_with_strength_and_an_l2_bound_scales_alike(run):
    report = run("strength", strengths=(30, 1), norms=(Norm.LINF, Norm.L2))
    for chart, default in zip(report.charts, (15, 4500 * toys.SIDE / 224), strict=True):
        fooling = chart.series[0]
        assert (
            fooling.x == pytest.approx([default / 15, 2 * default]) and fooling.y[0] < 20 < 80 < fooling.y[1]
        )


def test_each_choice_of_moments_takes_its_own_path(run):
    convergence, each, curves = run("moments", batch=8, iterations=20).tables
    assert column(convergence, "Variant") == ["no moments", "first moment", "both moments"]
    assert len(set(column(each, "l2"))) == 3 and set(column(each, "Recipe")) == {Recipe.PAPER}
    assert column(curves, "Iteration")[:2] == [0, 15]


def test_emergence_stops_on_a_slice_that_it_does_not_train_on_and_is_filmed(run):
    report = run("emergence", repeats=2, iterations=200)
    (each,) = report.tables
    assert column(each, "Goal reached") == ["yes"] * 2 and max(column(each, "Iterations")) < 200
    assert column(each, "Training photos") == [16] * 2  # of 20
    (first, blank), (_, last) = report.film[0], report.film[-1]
    assert first == "Iteration 0" and np.ptp(blank[:, : toys.SIDE]) == 0 < np.ptp(last[:, : toys.SIDE])
    assert Image.open(io.BytesIO(files_of(report)["film.gif"])).n_frames == len(report.film)


def test_distances_use_equal_samples_and_leave_out_what_never_arrived(run):
    given = {"classes": ("red", "blue"), "samples": 12, "repeats": 2, "batch": 8}
    report = run("distances", iterations=300, **given)
    (there, back), each = report.tables[0].rows, report.tables[1]
    assert there["l2"] == pytest.approx(np.mean(column(each, "l2")[:2]), abs=1)
    assert there["More than the way back"] == -back["More than the way back"] != 0
    assert report.charts[0].values == [[None, there["l2"]], [back["l2"], None]]
    assert set(column(each, "Training photos")) == {12}
    assert column(run("distances", iterations=1, **given).tables[0], "l2") == [None, None]
    with pytest.raises(FoolprintError, match="red has 20 photos to train on"):
        run("distances", classes=("red", "blue"))


def test_hopping_never_lists_the_source_and_ends_at_the_target(run):
    (path,) = column(run("hopping", samples=12, batch=8, iterations=300).tables[0], "Path")
    assert path.endswith("green") and "red" not in path


@pytest.mark.parametrize("recipe", [Recipe.FAST, Recipe.PAPER])
def test_every_generalisation_does_what_its_name_says(run, recipe):
    given = {"recipe": recipe, "batch": 8, "iterations": 60, "norms": (Norm.L2,)}
    (table,) = run("generalisations", pairs=(RED_TO_GREEN, Pair("grey", "blue")), **given).tables
    success = {(row["Variant"], row["Measured"]): row["Success %"] for row in table.rows}
    assert list(success) == [
        ("one class", "red → green"),
        ("several sources", "red → green"),
        ("several sources", "grey → green"),
        ("several targets", "red → green"),
        ("several targets", "grey → blue"),
        ("any source", "anything → green"),
        ("no target", "anything → any wrong label"),
        ("one picture", "red → green"),
    ]
    assert (
        success["any source", "anything → green"] > 50
        and success["no target", "anything → any wrong label"] > 50
    )
    assert (
        success["several sources", "grey → green"] > 50 and table.rows[-1]["Its own picture fooled"] == "yes"
    )


def test_the_flip_point_is_the_first_percent_that_fools(run):
    report = run("flip")
    rows, ((flip, _),) = {row["Strength %"]: row for row in report.tables[0].rows}, report.charts[0].marks
    assert rows[flip]["Label"] == "green" != rows[flip - 1]["Label"]
    assert (rows[0]["PSNR dB"], rows[0]["SSIM"]) == (None, 1) and rows[50]["PSNR dB"] > rows[100][
        "PSNR dB"
    ] + 5


def test_bands_and_channels_each_add_up_to_the_whole(run):
    energies = column(run("spectrum").tables[0], "Energy %")
    assert sum(energies[:-3]) == pytest.approx(100, abs=0.3) == sum(energies[-3:])
    waves = [np.broadcast_to(np.sin(np.arange(32) * np.pi * n / 16)[:, None], (32, 32, 3)) for n in (2, 9)]
    np.testing.assert_allclose(band_pass(sum(waves), 5, 9), waves[1], atol=1e-9)


def test_leaks_are_counted_by_class_beside_noise_and_never_on_training_photos(run, photos):
    classes, control = run("leaks", others=(str(photos.new_others),)).tables
    assert sum(column(classes, "Leakage photos")) == control.rows[0]["Leakage photos"] == 12
    assert control.rows[0]["Fooling %"] > 80 > 20 > control.rows[1]["Fooling %"]
    seen = run("leaks", others=(str(photos.others),)).tables[1].rows[0]["Leakage photos"]
    assert seen == 7  # those that the run held out, of 36


def test_an_estimate_grows_with_the_folder(plan, photos, toy_model, monkeypatch):
    monkeypatch.setattr("core.experiments.sweep._paces", {(toy_model, "cpu"): Pace(0, 1, 32)})
    monkeypatch.setattr("core.experiments.sweep.FEW_FORWARDS", 0)
    few, many = (plan("leaks", others=(str(each),)).cells for each in (photos.new_others, photos.others))
    assert finish(estimate(many, "cpu")).most - finish(estimate(few, "cpu")).most == 3 * (36 - 12)


def test_transfer_resizes_the_pattern_for_another_input_size(run, toy_model, tmp_path):
    larger = shutil.copytree(toy_model, tmp_path / "larger")
    config = (larger / "config.json").read_text()
    (larger / "config.json").write_text(config.replace("[3, 32, 32]", "[3, 40, 40]"))
    report = run("transfer", models=(toy_model, str(larger)))
    ((own, other),) = report.charts[0].values
    assert own > 80 and other is not None and any("resized to 40 px" in note for note in report.notes)


@pytest.mark.parametrize("name", [DEFAULT_CLASSIFIER, "vit_tiny_patch16_224.augreg_in21k_ft_in1k"])
def test_an_activation_map_lights_up_the_corner_that_holds_the_class(name):
    cat, coffee = (read_picture(sample_path(sample), 112) for sample in ("cat", "coffee"))
    blank = np.full_like(cat, 128)
    picture = np.vstack([np.hstack([blank, cat]), np.hstack([coffee, blank])])
    maps = activation_maps(load_classifier(name, "cpu"), np.stack([picture] * 2), [285, 967])
    half = maps.shape[1] // 2
    top_right, bottom_left = (
        maps[:, :half, -half:].mean(axis=(1, 2)),
        maps[:, -half:, :half].mean(axis=(1, 2)),
    )
    assert top_right[0] > 2 * bottom_left[0] and bottom_left[1] > 2 * top_right[1]


def test_names_stay_text_in_the_figure_and_the_spreadsheet(run):
    report = run("attention")
    table = replace(report.tables[0], rows=[{"Label": "=1+1"}])
    files = files_of(replace(report, tables=[table], charts=[replace(report.charts[0], title="$5 or $6_")]))
    assert list(csv.reader(files["maps.csv"].decode("utf-8-sig").splitlines()))[1] == ["'=1+1"]
    assert "$5 or $6_" in pypdfium2.PdfDocument(files["figure.pdf"])[0].get_textpage().get_text_range()


def test_two_model_folders_with_one_name_are_not_averaged(run, toy_model, tmp_path):
    models = toy_model, str(shutil.copytree(toy_model, tmp_path / "toy"))
    means = run("fooling", models=models, norms=(Norm.LINF,), iterations=2).tables[0]
    assert column(means, "Classifier") == list(models)


def test_another_sources_photos_never_count_as_leakage(run, photos, tmp_path):
    for name, label in (("a", 0), ("b", 2), ("c", 4)):
        toys.write_pictures(tmp_path / name, label, 20, first_seed=400)
    pairs = Pair(str(tmp_path / "a"), "green"), Pair(str(tmp_path / "b"), "yellow")
    (table,) = run("generalisations", data=(), others=(str(tmp_path),), pairs=pairs, iterations=2).tables
    alone, together = column(table, "Leakage photos")[:2]
    assert 0 < together < alone == 8


def test_a_folder_of_no_known_class_is_not_part_of_the_only_known_one(run, photos, tmp_path):
    toys.write_pictures(tmp_path / "red", 0, 10)
    toys.write_pictures(tmp_path / "misc", 2, 10)
    each = run("fooling", data=(str(tmp_path),), others=(str(photos.others),), iterations=1).tables[1]
    assert column(each, "Training photos") == [8, 8]


def test_a_stored_study_of_format_1_opens_without_its_photos_or_classifier():
    study = open_study(toys.FIXTURES / "study-format-1")
    each = study.report().tables[1]
    assert not study.unfinished and column(each, "Variant") == ["suppressed", "not suppressed"]
    assert column(each, "Leakage %") == [37.5, 100.0]
