import errno
import hashlib
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from core.errors import FoolprintError
from core.runs import store


@pytest.fixture
def folder(toy_run, tmp_path):
    return shutil.copytree(toy_run.folder, tmp_path / "moved here")


def test_a_moved_run_opens_whole(toy_run, folder):
    run = store.open_run(folder)
    assert run.manifest == toy_run.manifest
    np.testing.assert_array_equal(run.gallery, toy_run.gallery)
    np.testing.assert_array_equal(run.tensors["perturbation"], toy_run.tensors["perturbation"])
    assert {path.suffix for path in folder.iterdir()} == {".json", ".safetensors", ".png"}


def test_a_run_can_be_shared_without_its_photos(folder):
    (folder / store.GALLERY).unlink()
    assert len(store.open_run(folder).gallery) == 0


@pytest.mark.parametrize("failing_write", [1, 2])
def test_a_full_disk_leaves_the_previous_checkpoint(folder, monkeypatch, failing_write):
    run, writes = store.open_run(folder), iter(range(1, 9))

    def fsync(_):
        if next(writes) == failing_write:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    changed = replace(run, tensors={**run.tensors, "perturbation": -run.tensors["perturbation"]})
    with pytest.raises(FoolprintError, match="No space left"):
        store.save_checkpoint(changed)
    np.testing.assert_array_equal(store.open_run(folder).tensors["perturbation"], run.tensors["perturbation"])


@pytest.mark.parametrize("pattern", [store.MANIFEST, store.CHECKPOINTS, store.GALLERY])
def test_a_truncated_file_is_named_as_damage(folder, pattern):
    (path,) = folder.glob(pattern)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(FoolprintError, match=r"damaged|truncated"):
        store.open_run(folder)


def test_a_run_from_a_newer_version_says_to_upgrade(folder):
    (folder / store.MANIFEST).write_text('{"format_version": 99}')
    with pytest.raises(FoolprintError, match="newer Foolprint"):
        store.open_run(folder)


def test_a_manifest_saved_by_notepad_opens(toy_run, folder):
    path = folder / store.MANIFEST
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert store.read_manifest(folder) == toy_run.manifest


def test_deleting_a_run_spares_the_users_own_files(folder):
    (folder / "notes.txt").write_text("mine")
    store.delete_run(folder)
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


def test_a_damaged_run_does_not_hide_the_others(toy_run):
    for name in ("sound", "damaged"):
        shutil.copytree(toy_run.folder, store.runs_folder() / name)
    (store.runs_folder() / "damaged" / store.MANIFEST).write_text("{")
    (_, sound), (_, damaged) = store.list_runs()
    assert sound == toy_run.manifest and isinstance(damaged, FoolprintError)


def test_a_run_saved_in_format_1_opens_and_gives_the_same_pixels():
    run = store.open_run(Path(__file__).parents[1] / "fixtures" / "run-format-1")
    assert (run.manifest.title, run.manifest.results.fooling.count) == ("red → green", 2)
    adversarial = run.attack.example(run.gallery[0]).adversarial
    assert hashlib.sha256(adversarial.tobytes()).hexdigest().startswith("45009e8f1639d815")
