import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from cli.app import app
from core.images.pixels import enlarge, prepare
from core.runs.store import list_runs, read_manifest
from tests import toys
from tests.toys import MAIN


@pytest.mark.parametrize(
    "command",
    [*(command.name for command in app.registered_commands), "advfool", "advfool train", "advfool arena"],
)
def test_help_has_an_example(foolprint, command):
    assert f"foolprint {command} " in foolprint(*command.split(), "--help").out.partition("Example:")[2]


@pytest.mark.parametrize(("module", "heavy"), [("cli.app", "numpy"), ("gui.app", "torch")])
def test_starting_does_not_import_what_is_slow(module, heavy):
    script = f"import sys, {module}; sys.exit('{heavy}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(MAIN[1]).parent).returncode == 0


def test_train_reports_json_and_saves_in_the_data_folder(foolprint, toy_model, photos):
    report = foolprint(
        "train",
        "--model",
        toy_model,
        "--source",
        photos.source,
        "--target",
        "Green",
        "--iterations",
        8,
        "--json",
    ).json()
    assert report["details"]["fooling"]["count"] == 6 and report["leakage"] is None
    assert "neither suppressed nor measured" in report["notes"][0]
    assert [str(folder) for folder, _ in list_runs()] == [report["run"]]


def test_the_estimate_grows_with_the_effort_and_trains_nothing(foolprint, toy_model):
    quick, thorough = (
        foolprint("train", "--model", toy_model, "--effort", effort, "--estimate", "--json").json()
        for effort in ("quick", "thorough")
    )
    assert 0 < quick["max_seconds"] < thorough["min_seconds"] and not list_runs()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "red"], "target equals the source"),
        (["--target", "purple"], 'no class called "purple"'),
        (["--target", "green", "--eta", "-1"], "strength"),
        (["--target", "green", "--recipe", "slow"], "--recipe"),
        (["--target", "green", "--others", "nowhere"], "nowhere"),
        (["--target", "green", "--resume"], "--out"),
        ([], "--target"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_cause(foolprint, toy_model, photos, arguments, cause):
    result = foolprint("train", "--model", toy_model, "--source", photos.source, *arguments)
    assert result.status != 0 and not result.out
    assert cause in result.err and result.err.count("\n") == 1


def test_train_never_overwrites_a_run(foolprint, toy_model, toy_run, photos):
    result = foolprint(
        "train", "--model", toy_model, "--source", photos.source, "--target", 2, "--out", toy_run.folder
    )
    assert "already holds a run" in result.err and read_manifest(toy_run.folder) == toy_run.manifest


def test_ctrl_c_saves_and_the_same_command_resumes(foolprint, toy_model, photos, tmp_path):
    out = tmp_path / "run"
    command = [
        "train",
        "--model",
        toy_model,
        "--source",
        str(photos.source),
        "--target",
        "green",
        "--out",
        str(out),
    ]
    command += ["--iterations", "500"]
    process = subprocess.Popen(
        MAIN + command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not out.exists() and process.poll() is None:
        time.sleep(0.02)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    remarks = process.communicate()[1]
    assert (
        process.returncode == 130
        and "Ctrl-C" in remarks
        and "--resume" in remarks
        and "Traceback" not in remarks
    )
    assert read_manifest(out).iteration < 500
    assert "another seed" in foolprint(*command, "--resume", "--seed", 3).err
    assert foolprint(*command, "--resume", "--json").json()["iterations"] == 500


def test_evaluate_measures_unseen_pictures_only(foolprint, toy_run, photos):
    fresh = foolprint(
        "evaluate", toy_run.folder, "--source", photos.new_source, "--others", photos.new_others, "--json"
    ).json()
    assert fresh["fooling"] > 0.8 and fresh["details"]["leakage"]["count"] == 12
    mixed = foolprint("evaluate", toy_run.folder, "--source", photos.source, "--json").json()
    assert mixed["fooling"] == toy_run.manifest.results.fooling.value and mixed["leakage"] is None
    assert mixed["details"]["fooling"]["count"] == 6 and "trained on them: 24" in mixed["notes"][0]


def test_a_saved_png_gets_the_label_that_was_measured(foolprint, toy_model, toy_run, photos, tmp_path):
    shutil.copytree(photos.new_source, tmp_path / "in" / "sub folder")
    assert foolprint("apply", toy_run.folder, tmp_path / "in", "--out", tmp_path / "out").status == 0
    answers = foolprint("classify", tmp_path / "out", "--model", toy_model, "--json").json()
    assert answers[0]["path"] == str(tmp_path / "out" / "sub folder" / "0-100.png")
    measured = foolprint("evaluate", toy_run.folder, "--source", photos.new_source, "--json").json()[
        "fooling"
    ]
    assert np.mean([(answer["index"], answer["label"]) == (1, "green") for answer in answers]) == measured


def test_apply_can_export_the_exact_clean_crop(foolprint, toy_run, tmp_path):
    foolprint("apply", toy_run.folder, "sample:cat", "--out", tmp_path, "--clean")
    clean, adversarial = (
        np.asarray(Image.open(tmp_path / name)) for name in ("chelsea.clean.png", "chelsea.png")
    )
    np.testing.assert_array_equal(toy_run.attack.example(clean).adversarial, adversarial)


def test_apply_refuses_collisions_and_overwrites_before_writing_anything(foolprint, toy_run, tmp_path):
    folder, out = toys.write_pictures(tmp_path / "in", 0, 2), tmp_path / "out"
    assert (
        "one of the inputs" in foolprint("apply", toy_run.folder, folder, "--out", folder, "--overwrite").err
    )
    shutil.copy(folder / "0-1.png", folder / "0-1.bmp")
    assert "would both be written" in foolprint("apply", toy_run.folder, folder, "--out", out).err
    assert not out.exists()
    (folder / "0-1.bmp").unlink()
    out.mkdir()
    (out / "0-1.png").write_text("mine")
    assert "already exists" in foolprint("apply", toy_run.folder, folder, "--out", out).err
    assert [path.read_text() for path in out.iterdir()] == ["mine"]


def test_an_unreadable_picture_is_skipped_and_named(foolprint, toy_model, tmp_path):
    (toys.write_pictures(tmp_path, 2, 1) / "bad.jpg").write_text("text")
    result = foolprint("classify", tmp_path, "--model", toy_model, "--json")
    assert [answer["label"] for answer in result.json()] == ["blue"] and "bad.jpg" in result.err
    assert foolprint("classify", tmp_path / "bad.jpg", "--model", toy_model).status == 1


@pytest.mark.parametrize(("paper", "width", "height"), [("a4", 297, 210), ("letter", 279.4, 215.9)])
def test_a_sheet_is_lossless_and_as_large_as_fits(foolprint, toy_run, tmp_path, paper, width, height):
    clean = toys.picture(0, 77)
    Image.fromarray(clean).save(tmp_path / "<b>x.png")
    foolprint("sheet", toy_run.folder, tmp_path / "<b>x.png", "--out", tmp_path / "a.pdf", "--paper", paper)
    pages = pypdfium2.PdfDocument(tmp_path / "a.pdf")
    for page, pixels in zip(pages, (toy_run.attack.example(clean).adversarial, clean), strict=True):
        (image,) = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
        side = height - 14
        assert np.array(page.get_size()) / 72 * 25.4 == pytest.approx([width, height], abs=0.2)
        assert np.array(image.get_bounds()) / 72 * 25.4 == pytest.approx(
            [(width - side) / 2, 7, (width + side) / 2, 7 + side], abs=0.3
        )
        embedded = np.asarray(image.get_bitmap().to_pil().convert("RGB"))
        assert len(embedded) > 1500 and "<b>x.png" in page.get_textpage().get_text_range()
        np.testing.assert_array_equal(prepare(embedded, toys.SIDE), pixels)


def test_watch_gives_each_frame_the_answer_of_the_same_picture_as_a_file(
    foolprint, toy_model, toy_run, tmp_path
):
    clean = toy_run.gallery[0]
    pictures = [clean, toy_run.attack.example(clean).adversarial, toys.picture(2, 0)]
    video = toys.write_video(tmp_path / "é.mkv", [toys.framed(enlarge(picture, 4)) for picture in pictures])
    lines = [
        json.loads(line)
        for line in foolprint("watch", "--input", video, "--run", toy_run.folder).out.splitlines()
    ]
    seen = [line["pictures"][0] for line in lines]
    assert [(each["label"], each["verdict"], each["role"]) for each in seen] == [
        ("red", "source", None),
        ("green", "target", None),
        ("blue", "other", None),
    ]
    Image.fromarray(pictures[2]).save(tmp_path / "blue.png")
    (as_file,) = foolprint("classify", tmp_path / "blue.png", "--model", toy_model, "--json").json()
    assert [g["confidence"] for g in seen[2]["top"]] == pytest.approx(
        [g["confidence"] for g in as_file["top"]], abs=1e-4
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [("97", "Cannot open camera 97"), ("nothing.mp4", "no video file"), (__file__, "as a video")],
)
def test_watch_names_a_missing_camera_or_video(foolprint, toy_model, source, cause):
    result = foolprint("watch", "--input", source, "--model", toy_model)
    assert result.status == 1 and cause in result.err


def test_evaluate_takes_the_sources_class_from_a_dataset_or_refuses(foolprint, toy_run, tmp_path):
    for label in (1, 2):
        toys.write_pictures(tmp_path / toys.CLASSES[label], label, 2, first_seed=200)
    assert "no class folder for red" in foolprint("evaluate", toy_run.folder, "--source", tmp_path).err
    toys.write_pictures(tmp_path / "red", 0, 3, first_seed=200)
    assert (
        foolprint("evaluate", toy_run.folder, "--source", tmp_path, "--json").json()["details"]["fooling"][
            "count"
        ]
        == 3
    )


def test_a_classifier_with_other_classes_is_refused_and_numbers_as_names_are_not_guessed(
    foolprint, toy_model, toy_run, photos, tmp_path
):
    config = shutil.copytree(toy_model, tmp_path / "digits") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"label_names": list("123456")}))
    common = ["--model", config.parent, "--source", photos.new_source]
    assert "does not have the classes" in foolprint("evaluate", toy_run.folder, *common).err
    assert "names several classes" in foolprint("train", *common, "--target", "2").err
    assert (
        foolprint("train", *common, "--target", "#2", "--iterations", 1, "--json").json()["target"]["name"]
        == "3"
    )
