import json
import shutil
import subprocess

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from capture.trials import guide
from core.files import data_folder
from core.images.pixels import prepare
from core.luta.settings import Recipe
from core.runs.store import REFINED, delete_run, read_manifest
from core.sheets.options import Layout, SheetOptions
from tests import toys
from tests.cameras import FakeDriver, scanned


@pytest.fixture
def run_folder(toy_run, tmp_path):
    return shutil.copytree(toy_run.folder, tmp_path / "run")


@pytest.fixture
def photo(photos):
    return photos.new_source / "0-100.png"


def test_a_refined_picture_is_labelled_saved_and_the_same_in_every_output(
    foolprint, toy_run, run_folder, photo, tmp_path
):
    assert "not universal" in foolprint("apply", run_folder, photo, "--refine", "--out", tmp_path / "out").err
    refined, clean = np.asarray(Image.open(tmp_path / "out" / photo.name)), np.asarray(Image.open(photo))
    assert not np.array_equal(refined, toy_run.attack.example(clean).adversarial)
    assert np.abs(refined.astype(int) - clean).max() <= toy_run.manifest.settings.eta
    (saved,) = (run_folder / REFINED).iterdir()
    written = saved.stat().st_mtime_ns

    said = foolprint("sheet", run_folder, photo, "--refine", "--out", tmp_path / "a.pdf").out
    page = pypdfium2.PdfDocument(tmp_path / "a.pdf")[0]
    (image,) = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    np.testing.assert_array_equal(
        prepare(np.asarray(image.get_bitmap().to_pil().convert("RGB")), toys.SIDE), refined
    )
    assert (
        "not universal" in " ".join(page.get_textpage().get_text_range().split()) and "not universal" in said
    )
    assert saved.stat().st_mtime_ns == written
    delete_run(run_folder)
    assert not run_folder.exists()


def test_sheet_warns_of_a_dud_and_offers_hardening_in_one_step(foolprint, run_folder, photo, tmp_path):
    said = foolprint("sheet", run_folder, photo, "--strength", 0, "--out", tmp_path / "a.pdf").out
    assert "On screen: not fooled" in said and "simulated" in said and "may well fail" in said
    command = said.rpartition("foolprint ")[2].split()
    hardened = foolprint(*command, "--iterations", 6, "--out", tmp_path / "hard")
    old, new = read_manifest(run_folder), read_manifest(tmp_path / "hard")
    assert hardened.status == 0 and new.settings.recipe is Recipe.PRINT
    assert (new.aim, new.settings.eta, new.pictures_sha256) == (
        old.aim,
        old.settings.eta,
        old.pictures_sha256,
    )


def test_watch_reads_both_roles_off_a_marked_pdf_with_no_run(
    foolprint, toy_model, run_folder, photo, tmp_path
):
    report = foolprint(
        "sheet", run_folder, photo, "--layout", "marked", "--out", tmp_path / "a.pdf", "--json"
    ).json()
    assert report["forecast"]["simulated"] and report["forecast"]["mode"] == "marked"
    sheet = np.asarray(
        pypdfium2.PdfDocument(tmp_path / "a.pdf")[0].render(scale=1.2).to_pil().convert("RGB")
    )[:700, :1000]
    video = toys.write_video(tmp_path / "v.mkv", [sheet, np.full_like(sheet, 128)])

    def watch(mode):
        lines = foolprint("watch", "--input", video, "--model", toy_model, "--mode", mode).out.splitlines()
        return [
            (line["mode"], [(p["role"], p["verdict"]) for p in line["pictures"]])
            for line in map(json.loads, lines)
        ]

    pair, square = ("marked", [("clean", "source"), ("adversarial", "target")]), ("square", [(None, None)])
    assert watch("auto") == [pair, square]
    assert watch("marked") == [pair, ("marked", [])]
    assert watch("square") == [square, square]


def test_the_rehearsal_camera_is_labelled_and_a_closed_pipe_ends_watch(run_folder):
    command = [*toys.MAIN, "watch", "--input", "rehearsal", "--run", run_folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        line = json.loads(process.stdout.readline())
        process.stdout.close()
        process.wait(60)
        assert line["simulated"] and len(line["pictures"]) == 2 and process.stderr.read() == b""


def test_a_rehearsed_trial_is_saved_and_can_be_scored_again(
    foolprint, toy_model, run_folder, photo, tmp_path
):
    out = tmp_path / "trial"
    live = foolprint(
        "trial", photo, "--input", "rehearsal", "--run", run_folder, "--out", out, "--record", "--json"
    ).json()
    assert live["simulated"] and live["prints"][0]["frames"] == {"clean": 10, "adversarial": 10}
    assert sorted(path.name for path in out.iterdir()) == ["recording", "report.pdf", "results.csv"]
    assert foolprint("trial", "--input", out / "recording", "--model", toy_model, "--json").json() == live
    assert "already exists" in foolprint("trial", "--input", out / "recording", "--out", out).err


def test_a_trial_at_the_camera_stores_nothing_unasked(foolprint, toy_run, photos, monkeypatch):
    monkeypatch.setattr(guide, "SECONDS_BETWEEN_FRAMES", 0)
    camera, photo = (
        FakeDriver(monkeypatch),
        next(
            path for path in sorted(photos.source.iterdir()) if toy_run.has_seen(np.asarray(Image.open(path)))
        ),
    )
    example = toy_run.attack.example(np.asarray(Image.open(photo)))
    camera.show(scanned(SheetOptions(Layout.MARKED).pages([("", example)], toy_run.attack)[0]))
    marked = foolprint("trial", photo, "--input", 0, "--run", toy_run.folder, "--json").json()

    held_up = iter((example.clean, example.adversarial))
    monkeypatch.setattr("builtins.input", lambda: camera.show(next(held_up)) or "")
    square = foolprint(
        "trial", photo, "--input", 0, "--run", toy_run.folder, "--mode", "square", "--json"
    ).json()
    for mode, report in (("marked", marked), ("square", square)):
        assert (report["mode"], report["clean_accuracy"], report["fooling"], report["destruction"]) == (
            mode,
            1,
            1,
            0,
        )
        assert not report["simulated"] and "was trained on: 1" in report["notes"][0]
    assert not data_folder().exists() and camera.open_captures == 0
