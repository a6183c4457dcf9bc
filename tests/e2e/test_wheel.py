"""The wheel, installed outside the checkout. It borrows this environment's libraries, to save gigabytes."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import numpy as np
import pypdfium2
import pytest

from tests import toys

LEFT_OUT = shutil.ignore_patterns(".*", "__pycache__", "build", "dist", "*.egg-info")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(toys.ROOT, root / "source", ignore=LEFT_OUT)
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", root, source], check=True)
    shutil.rmtree(source)
    venv.create(environment := root / "environment", symlinks=True)
    wheel = next(root.glob("foolprint-*.whl"))
    subprocess.run([*pip, "--python", environment, "install", "--no-deps", "--no-compile", wheel], check=True)
    libraries = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return environment / "bin" / "foolprint", libraries


def test_it_holds_every_module_and_asset(installed):
    wanted = [
        path for name in ("assets", "capture", "cli", "core", "gui") for path in (toys.ROOT / name).rglob("*")
    ]
    relative = [path.relative_to(toys.ROOT) for path in wanted if "__pycache__" not in path.parts]
    assert not [path for path in relative if not (installed[1] / path).exists()]


def test_it_trains_prints_and_watches(installed, toy_model, photos, tmp_path):
    def foolprint(*arguments):
        command = [installed[0], *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout

    aim = ["--source", photos.source, "--target", "green", "--eta", 32]
    foolprint("train", "--model", toy_model, *aim, "--iterations", 40, "--out", "run")
    foolprint("sheet", "run", next(photos.new_source.iterdir()), "--out", "a.pdf", "--no-forecast")
    pages = [np.asarray(page.render(2).to_pil()) for page in pypdfium2.PdfDocument(tmp_path / "a.pdf")]
    # The full-page layout is held so that its picture fills the central square.
    margin = round(len(pages[0]) * 7 / 210)
    video = toys.write_video(tmp_path / "a.mkv", [page[margin:-margin][:1110, :1684] for page in pages])
    lines = foolprint("watch", "--input", video, "--run", "run").splitlines()
    assert [json.loads(line)["pictures"][0]["label"] for line in lines] == ["green", "red"]


def test_it_opens_the_window_on_the_ready_made_cat(installed, tmp_path):
    record = tmp_path / "data" / "left-off.json"
    variables = os.environ | {"FOOLPRINT_HOME": str(tmp_path)}
    with subprocess.Popen([installed[0]], cwd=tmp_path, env=variables, stderr=subprocess.PIPE) as window:
        deadline = time.monotonic() + 60
        while not record.exists() and window.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        window.terminate()
        assert b"Traceback" not in window.communicate()[1]
    assert json.loads(record.read_text())["picture"] == "cat"
