"""Against a hub on this machine that accepts connections and never answers."""

import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from core.classifiers.description import DEFAULT_CLASSIFIER, PAPER_CLASSIFIERS
from core.classifiers.exporting import export_path
from core.classifiers.installed import classifiers_at_hand, install
from core.jobs import finish
from core.offline import classifiers_for_a_talk
from core.runs import ready_made, store

IMPATIENT = "import main, core.classifiers.hub as hub; hub.SECONDS_TO_ANSWER = 1; main.main()"


@pytest.fixture
def silent_hub():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def run_beside(hub, *arguments, **variables):
    environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"} | variables
    command = [sys.executable, "-c", IMPATIENT, *map(str, arguments)]
    return subprocess.run(
        command,
        env=environment,
        cwd=ready_made.FOLDER.parents[1],
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_after_fetching_a_sheet_is_made_and_forecast_without_one_connection(foolprint, silent_hub, tmp_path):
    assert "Ready without a network: MobileNetV2." in foolprint("fetch", "--default").err
    assert export_path(finish(install(DEFAULT_CLASSIFIER))).exists()
    done = run_beside(silent_hub, "sheet", "ready:cat", "sample:cat", "--out", tmp_path / "cat.pdf")
    assert done.returncode == 0 and "On screen: fooled." in done.stdout
    with pytest.raises(BlockingIOError):
        silent_hub.accept()


def test_with_weights_missing_a_hanging_network_ends_in_what_to_fetch_and_how(silent_hub, tmp_path):
    empty = {"HF_HUB_CACHE": str(tmp_path / "hub"), "FOOLPRINT_HOME": str(tmp_path)}
    done = run_beside(silent_hub, "classify", "sample:cat", **empty)
    assert done.returncode == 1 and "it does not answer" in done.stderr
    assert done.stderr.rstrip().endswith(f"foolprint fetch {DEFAULT_CLASSIFIER}")


def test_a_talk_needs_the_listed_classifiers_and_those_of_every_run(toy_run):
    manifest = toy_run.manifest
    for folder, name in (("a", "resnet18.a1_in1k"), ("b", manifest.classifier.name)):
        other = replace(manifest, classifier=replace(manifest.classifier, name=name))
        store.create_run(replace(toy_run, folder=store.runs_folder() / folder, manifest=other))
    assert classifiers_for_a_talk() == [*PAPER_CLASSIFIERS, "resnet18.a1_in1k"]
    assert all(each.classifier.name in PAPER_CLASSIFIERS for _, each in store.list_ready_made())


def test_a_classifier_is_at_hand_from_its_first_use_until_it_is_removed(toy_model, tmp_path):
    folder = str(shutil.copytree(toy_model, tmp_path / "model"))
    assert folder not in classifiers_at_hand()
    finish(install(folder))
    assert folder in classifiers_at_hand()
    shutil.rmtree(folder)
    assert folder not in classifiers_at_hand()
