import json
from pathlib import Path

import numpy as np
import pytest

from core.errors import FoolprintError
from core.files import data_folder
from core.images.reading import read_picture
from core.images.samples import sample_path
from core.luta.settings import Recipe
from core.runs import ready_made, store
from tests import toys

CAT = Path("ready:cat")


def shipped():
    return {path: path.read_bytes() for path in ready_made.FOLDER.rglob("*") if path.is_file()}


def test_they_are_small_hardened_measured_and_hold_no_photos_or_paths():
    assert sum(map(len, shipped().values())) < 5_000_000
    assert {path.name for path in shipped()} == {store.MANIFEST, store.THUMBNAIL, "tensors-1.safetensors"}
    runs = [store.open_run(folder) for folder in ready_made.folders()]
    assert len(runs) == 6 and {run.manifest.classifier.title for run in runs} == {"MobileNetV2", "ResNet-50"}
    for run in runs:
        manifest = run.manifest
        assert manifest.settings.recipe is not Recipe.FAST and np.abs(run.attack.levels).max() == 15
        assert manifest.results.fooling.count >= 45 and len(manifest.rehearsed) == 2
        assert not any(
            Path(place).is_absolute() for place in manifest.inputs.sources + manifest.inputs.others
        )
        assert not run.has_seen(read_picture(sample_path("cat"), 224))


def test_they_cannot_be_changed_or_deleted(foolprint):
    before = shipped()
    for change in (lambda: store.rename_run(ready_made.resolve(CAT), "mine"), lambda: store.delete_run(CAT)):
        with pytest.raises(FoolprintError, match="ready-made"):
            change()
    assert "ready-made" in foolprint("train", "--resume", "--out", CAT).err
    assert shipped() == before


def test_an_unknown_one_lists_those_there_are(foolprint, tmp_path):
    done = foolprint("apply", "ready:dog", "sample:cat", "--out", tmp_path)
    assert done.status == 1 and "Choose from: cat, cat-resnet50, lion" in done.err


@pytest.mark.parametrize("name", ["cat", "cat-resnet50"])
def test_the_sample_cat_is_fooled_from_the_command_line(foolprint, tmp_path, name):
    assert foolprint("apply", f"ready:{name}", "sample:cat", "--out", tmp_path, "--clean").status == 0
    manifest = store.read_manifest(ready_made.FOLDER / name)
    clean, attacked = foolprint("classify", tmp_path, "--model", manifest.classifier.name, "--json").json()
    assert manifest.aim.is_source(clean["index"]) and attacked["label"] == "pineapple"


def test_refining_one_writes_to_the_users_folder_not_the_installation(foolprint, tmp_path, monkeypatch):
    monkeypatch.setattr("core.luta.refine.STEPS", 2)
    before = shipped()
    assert foolprint("apply", CAT, "sample:cat", "--out", tmp_path, "--refine").status == 0
    assert shipped() == before and len(list(data_folder().glob("refined/cat/*.png"))) == 1


@toys.needs_data
def test_the_cats_stated_figure_is_what_evaluating_it_gives(foolprint):
    measured = foolprint("evaluate", CAT, "--source", toys.DATA / "cats/val", "--json").json()
    stated = json.loads((ready_made.resolve(CAT) / store.MANIFEST).read_bytes())["results"]["fooling"]
    assert measured["fooling"] == stated["hits"] / stated["count"] >= 0.85
