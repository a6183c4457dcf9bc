"""With real weights, which are downloaded the first time."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from core.classifiers.description import DEFAULT_CLASSIFIER, PAPER_CLASSIFIERS
from core.classifiers.exporting import export, export_path
from core.classifiers.installed import install
from core.classifiers.loading import load_classifier
from core.classifiers.prediction import open_predictor
from core.errors import FoolprintError
from core.files import cache_folder
from core.images.reading import read_picture
from core.images.samples import sample_path
from core.jobs import finish
from tests import toys

TRANSFORMER = "vit_tiny_patch16_224.augreg_in21k_ft_in1k"
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def imagenet():
    return finish(install(DEFAULT_CLASSIFIER)).description


@pytest.mark.parametrize("name", [*PAPER_CLASSIFIERS, TRANSFORMER])
def test_the_accelerated_classifier_is_the_same_classifier(name):
    installed, plain = finish(install(name)), load_classifier(name, "cpu")
    if not export_path(installed).exists():
        export(installed)
    predictor = finish(open_predictor(name, "cpu"))
    side = predictor.description.side
    photos = np.stack([read_picture(sample_path(sample), side) for sample in ("cat", "coffee")])
    logits = predictor(photos)
    assert predictor.accelerated and side == (299 if "inception" in name else 224)
    np.testing.assert_allclose(logits, plain.logits(photos), atol=1e-3)
    assert logits[0].argmax() in range(281, 286) and logits[1].argmax() in (967, 968)  # cats; espresso or cup


def test_many_pictures_at_once_get_the_answers_of_one_at_a_time():
    if not export_path(installed := finish(install(DEFAULT_CLASSIFIER))).exists():
        export(installed)
    predictor = finish(open_predictor(DEFAULT_CLASSIFIER, "cpu"))
    cat = read_picture(sample_path("cat"), 224)
    photos = np.stack([np.roll(cat, 7 * step, axis=0) for step in range(32)])
    np.testing.assert_allclose(predictor(photos), [predictor(each[None])[0] for each in photos], atol=1e-4)


def test_predictions_do_not_wait_for_the_export_and_then_use_it(tmp_path):
    predictor = finish(open_predictor(toys.write_model(tmp_path / "new", seed=7), "cpu"))
    picture = toys.picture(2, 0)[None]
    first = predictor(picture)
    assert not predictor.accelerated
    deadline = time.monotonic() + 240
    while not predictor.accelerated and time.monotonic() < deadline:
        time.sleep(0.1)
        np.testing.assert_allclose(predictor(picture), first, atol=1e-3)
    assert predictor.accelerated


def test_cached_weights_load_without_touching_the_network(imagenet, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: attempts.append(arguments))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **_: attempts.append(arguments))
    for note in cache_folder().glob("classifier-*.json"):
        note.unlink()
    assert load_classifier(DEFAULT_CLASSIFIER, "cpu").description == imagenet
    assert not attempts


@pytest.mark.parametrize("hub_is_up", [True, False])
def test_a_download_reports_progress_or_says_that_it_needs_the_network(toy_model, tmp_path, hub_is_up):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = Path(toy_model, Path(self.path).name)
            content = file.read_bytes() if hub_is_up and file.is_file() else b""
            self.send_response(200 if content else 403)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", f'"{len(content)}"')
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return content

        def do_GET(self):
            content = self.do_HEAD()
            time.sleep(0.4)
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    script = (
        "from core.classifiers.installed import install; from core.jobs import finish\n"
        "installed = finish(install('resnet18.a1_in1k'), lambda step: print(step.stage, step.total))\n"
        "print(installed.description.side)"
    )
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        places = {"HF_HUB_CACHE": str(tmp_path / "hub"), "FOOLPRINT_HOME": str(tmp_path)}
        environment = os.environ | places | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        done = subprocess.run(
            [sys.executable, "-c", script], env=environment, cwd=ROOT, capture_output=True, text=True
        )
        hub.shutdown()
    if hub_is_up:
        size = Path(toy_model, "model.safetensors").stat().st_size
        assert f"Downloading resnet18.a1_in1k {size}" in done.stdout and done.stdout.endswith("\n32\n")
    else:
        assert "Cannot download resnet18.a1_in1k" in done.stderr


def test_importing_the_core_switches_library_telemetry_off():
    script = (
        "import os, core; print(os.environ['ORT_DISABLE_TELEMETRY'], os.environ['HF_HUB_DISABLE_TELEMETRY'])"
    )
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=ROOT).split() == [
        b"1",
        b"1",
    ]


@pytest.mark.parametrize("text", ["orangutan", " ORANGUTAN", "Pongo_pygmaeus", "n02480495", "365"])
def test_a_class_is_found_by_name_id_or_index(imagenet, text):
    assert imagenet.find(text) == imagenet.label(365)


@pytest.mark.parametrize(
    ("text", "message"), [("crane", "134 .* or 517"), ("zebrra", "Did you mean zebra"), ("1000", "0 to 999")]
)
def test_an_unclear_class_gets_a_helpful_refusal(imagenet, text, message):
    with pytest.raises(FoolprintError, match=message):
        imagenet.find(text)


@pytest.mark.parametrize("name", ["resnet50.tv_in1", "no such thing"])
def test_an_unknown_classifier_is_named(name):
    with pytest.raises(FoolprintError, match=name):
        finish(install(name))


def test_a_missing_device_lists_the_ones_there_are(toy_model):
    with pytest.raises(FoolprintError, match=r"no device \"tpu\".*cpu"):
        load_classifier(toy_model, "tpu")


def test_a_model_folder_with_only_a_pickle_is_refused(toy_model, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(FoolprintError, match=r"no model\.safetensors"):
        finish(install(str(folder)))
