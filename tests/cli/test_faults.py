"""Each fault gets one clear line, and loses no finished work."""

import errno
import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
import torch

from core.classifiers.model_folder import list_model_folders
from core.classifiers.teaching.job import teach
from core.classifiers.teaching.lesson import Lesson
from core.errors import FoolprintError, explain
from core.jobs import finish
from core.luta import training
from core.luta.loop import STEPS
from core.luta.records import TrainingProgress
from core.luta.settings import Recipe
from core.runs import store
from tests import toys

# Saves at every step, and is killed just as the fifth manifest would take its place.
KILLED_WHILE_SAVING = """
import itertools, os, pathlib, signal
from core.luta import training
training.CHECKPOINT_SECONDS, saves, replace = 0, itertools.count(1), pathlib.Path.replace
def die(draft, destination):
    if destination.name == "manifest.json" and next(saves) == 5:
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(draft, destination)
pathlib.Path.replace = die
from main import main
main()
"""


@pytest.fixture
def train(toy_model, photos, tmp_path):
    pictures = ["--source", photos.source, "--others", photos.others]
    how = ["--target", "green", "--iterations", 24, "--device", "cpu", "--out", tmp_path / "run"]
    return list(map(str, ["train", "--model", toy_model, *pictures, *how]))


@pytest.fixture(scope="module")
def unbroken(training_job, tmp_path_factory):
    return finish(training_job(tmp_path_factory.mktemp("unbroken") / "run"))


@pytest.fixture
def halfway(training_job, tmp_path, monkeypatch):
    """A training in `tmp_path / "run"` that saves at every step."""
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    with closing(training_job(tmp_path / "run")) as job:
        next(step for step in job if isinstance(step, TrainingProgress) and step.done > step.total / 2)
        yield job


@contextmanager
def room_for(size):
    """A write past this size really fails, as on a full disk."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def forbid(monkeypatch, folder, *functions):
    """Permissions would not stop root, who may be running the tests."""

    def guarded(usual):
        def refuse(path, *rest, **named):
            if not isinstance(path, int) and Path(path).is_relative_to(folder):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
            return usual(path, *rest, **named)

        return refuse

    for module, name in functions:
        monkeypatch.setattr(module, name, guarded(getattr(module, name)))


def is_refused(result, *causes):
    return result.status == 1 and result.err.count("\n") == 1 and all(str(c) in result.err for c in causes)


def resumes_to(unbroken, foolprint, folder):
    assert 0 < store.open_run(folder).manifest.iteration < 24
    assert foolprint("train", "--resume", "--out", folder, "--device", "cpu").status == 0
    return np.array_equal(store.open_run(folder).attack.values, unbroken.attack.values)


def test_a_training_killed_during_a_save_resumes_from_its_last_checkpoint(
    foolprint, train, unbroken, tmp_path
):
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, *train], cwd=toys.ROOT)
    assert killed.returncode == -signal.SIGKILL and list(tmp_path.glob("run/.draft-*"))
    assert resumes_to(unbroken, foolprint, tmp_path / "run")
    assert len(list((tmp_path / "run").iterdir())) == len(list(unbroken.folder.iterdir()))


def test_a_disk_that_fills_mid_training_is_named_and_the_run_resumes(foolprint, halfway, unbroken, tmp_path):
    with pytest.raises(FoolprintError, match=r"Cannot write .*run"), room_for(9000):
        finish(halfway)
    assert resumes_to(unbroken, foolprint, tmp_path / "run")


def test_a_full_cache_disk_is_named(training_job, tmp_path):
    with pytest.raises(FoolprintError, match=r"Cannot keep the pictures in .*cache"), room_for(9000):
        finish(training_job(tmp_path / "run"))


def test_running_out_of_memory_is_named_and_the_run_resumes(
    foolprint, train, unbroken, tmp_path, monkeypatch
):
    step = STEPS[Recipe.FAST]

    def greedy(state, *rest):
        torch.empty(2**60 if state.iteration == 9 else 1, dtype=torch.uint8)
        return step(state, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(training, "CHECKPOINT_SECONDS", 0)
        patch.setitem(STEPS, Recipe.FAST, greedy)
        assert is_refused(foolprint(*train), "Out of memory")
    assert resumes_to(unbroken, foolprint, tmp_path / "run")


def test_opencv_running_out_of_memory_is_no_fault_of_foolprints():
    import cv2

    with pytest.raises(cv2.error) as failure:
        cv2.resize(np.zeros((2, 2, 3)), (2**25, 2**25))
    assert explain(failure.value).startswith("Out of memory")


def test_a_folder_that_is_deleted_mid_training_is_written_again(halfway, unbroken, tmp_path):
    shutil.rmtree(tmp_path / "run")
    finish(halfway)
    run = store.open_run(tmp_path / "run")
    assert run.manifest.results == unbroken.manifest.results and store.WRITTEN_AGAIN in run.manifest.notes
    np.testing.assert_array_equal(run.gallery, unbroken.gallery)


def test_a_generator_that_is_deleted_while_its_control_trains_keeps_its_last_epoch(generator_job, tmp_path):
    job = generator_job(tmp_path / "run")
    next(step for step in job if step.stage == "Training the control")
    shutil.rmtree(tmp_path / "run")
    assert finish(job).manifest.effects == store.open_run(tmp_path / "run").manifest.effects != {}


def test_a_second_copy_can_open_a_run_in_training_but_not_change_it(halfway, tmp_path, monkeypatch):
    second = subprocess.run(
        [*toys.MAIN, "train", "--resume", "--out", tmp_path / "run"], capture_output=True, text=True
    )
    assert second.returncode == 1 and "another Foolprint" in second.stderr
    read, saves = store.read_manifest, iter([True])

    def overtaken(folder):
        manifest = read(folder)
        if next(saves, False):
            list(itertools.islice(halfway, 4))
        return manifest

    monkeypatch.setattr(store, "read_manifest", overtaken)
    assert store.open_run(tmp_path / "run").manifest == read(tmp_path / "run")


@pytest.mark.parametrize("command", ["train", "apply", "sheet", "teach", "trial"])
def test_a_read_only_output_folder_is_named(
    foolprint, command, train, toy_run, toy_dataset, tmp_path, monkeypatch
):
    arguments = {
        "train": train,
        "apply": ["apply", toy_run.folder, "sample:cat", "--out", tmp_path],
        "sheet": ["sheet", toy_run.folder, "sample:cat", "--out", tmp_path / "a.pdf"],
        "teach": ["teach", toy_dataset, "--out", tmp_path / "new" / "model"],
        "trial": ["trial", "--input", "rehearsal", "--run", toy_run.folder, "--out", tmp_path / "trial"],
    }[command]
    forbid(monkeypatch, tmp_path, (os, "open"), (Path, "open"), (Path, "mkdir"))
    result = foolprint(*arguments)
    assert is_refused(result, f"Cannot write {tmp_path}", "Permission denied") and not result.out
    assert ".draft" not in result.err and not list(tmp_path.iterdir())


def test_a_taught_classifier_whose_folder_was_taken_meanwhile_is_kept(toy_dataset, toy_model, tmp_path):
    job = teach([str(toy_dataset)], Lesson(backbone=toy_model), tmp_path, "cpu")
    next(job)
    (tmp_path / "mine.txt").touch()
    with pytest.raises(FoolprintError, match="already exists") as refusal:
        finish(job)
    (kept,) = list_model_folders()
    assert str(kept) in str(refusal.value)


@pytest.mark.parametrize("command", ["classify", "apply", "evaluate", "train"])
def test_loops_dead_links_and_closed_folders_are_skipped_and_named(
    foolprint, command, toy_model, toy_run, tmp_path, monkeypatch
):
    folder = toys.write_pictures(tmp_path / "照片 1", 0, 3, first_seed=500)
    for name, target in (("up", tmp_path), ("loop.jpg", "loop.jpg"), ("dead.jpg", "gone.jpg")):
        (folder / name).symlink_to(target)
    forbid(monkeypatch, toys.write_pictures(folder / "private", 0, 1), (os, "scandir"))
    arguments = {
        "classify": [folder, "--model", toy_model],
        "apply": [toy_run.folder, folder, "--out", tmp_path / "out"],
        "evaluate": [toy_run.folder, "--source", folder],
        "train": ["--source", folder, "--model", toy_model, "--target", "green", "--iterations", 1],
    }[command]
    result = foolprint(command, *arguments)
    assert result.status == 0
    assert all(str(folder / name) in result.out + result.err for name in ("loop.jpg", "dead.jpg", "private"))


def test_a_link_to_itself_as_the_output_is_named(foolprint, train, tmp_path):
    (tmp_path / "run").symlink_to("run")
    assert is_refused(foolprint(*train), tmp_path / "run")
