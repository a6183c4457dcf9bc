import hashlib
import io
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from core.errors import FoolprintError
from core.images.downloads import CIFAR_10, IMAGENETTE, download
from core.jobs import finish

PHOTO = np.random.default_rng(0).bytes(700_000)


@pytest.fixture
def server():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name in ("train/n01440764/a.JPEG", "val/n01440764/b.JPEG"):
            entry = tarfile.TarInfo(f"imagenette2-320/{name}")
            entry.size = len(PHOTO)
            tar.addfile(entry, io.BytesIO(PHOTO))
    archive = content.getvalue()
    state = SimpleNamespace(cut_at=None, ranges=True, starts=[], md5=hashlib.md5(archive).hexdigest())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers["Range"][6:-1]) if state.ranges else 0
            state.starts.append(start)
            self.send_response(416 if start >= len(archive) else 206 if state.ranges else 200)
            self.send_header("Content-Length", len(archive) - start)
            self.end_headers()
            self.wfile.write(archive[start : state.cut_at])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{httpd.server_port}/i.tgz"
        state.download = lambda: download(replace(IMAGENETTE, url=url, md5=state.md5))
        yield state
        httpd.shutdown()


def is_whole(folder):
    return (folder / "val/n01440764/b.JPEG").read_bytes() == PHOTO


def test_the_archives_are_torchvisions():
    from torchvision.datasets import CIFAR10, Imagenette

    assert (CIFAR_10.url, CIFAR_10.md5) == (CIFAR10.url, CIFAR10.tgz_md5)
    assert (IMAGENETTE.url, IMAGENETTE.md5) == Imagenette._ARCHIVES["320px"]


def test_it_is_downloaded_once(server):
    assert is_whole(finish(server.download())) and is_whole(finish(server.download()))
    assert server.starts == [0]


@pytest.mark.parametrize("ranges", [True, False])
def test_an_interrupted_download_is_named_and_then_completed(server, ranges):
    server.cut_at, server.ranges = 500_000, ranges
    with pytest.raises(FoolprintError, match="closed early"):
        finish(server.download())
    assert not IMAGENETTE.folder.exists()
    server.cut_at = None
    assert is_whole(finish(server.download()))
    assert server.starts == [0, 500_000 if ranges else 0]


def test_a_half_unpacked_folder_is_never_taken_for_complete(server):
    job = server.download()
    next(progress for progress in job if progress.stage.startswith("Unpacking"))
    job.close()
    assert not IMAGENETTE.folder.exists()
    assert is_whole(finish(server.download()))


def test_a_damaged_download_is_discarded(server):
    server.md5, sound = "0" * 32, server.md5
    with pytest.raises(FoolprintError, match="damaged"):
        finish(server.download())
    server.md5 = sound
    assert is_whole(finish(server.download()))
