"""Imagenette (fast.ai): ten ImageNet classes, as a dataset for those who have none."""

import hashlib
import http.client
import tarfile
import urllib.request
from pathlib import Path

from filelock import FileLock, Timeout

from core.errors import FoolprintError
from core.files import atomically, data_folder
from core.jobs import Job, Progress

URL = "https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-320.tgz"
MD5 = "3df6f0d01a2c9592104656642f5e78a3"
MEGABYTES = 342
TIMEOUT_SECONDS = 20


def imagenette_folder() -> Path:
    """Exists only once it is complete."""
    return data_folder() / "datasets" / "imagenette"


def download_imagenette(url: str = URL, md5: str = MD5) -> Job[Path]:
    """torchvision's downloader is not used: it cannot time out, stop or continue."""
    folder = imagenette_folder()
    archive = folder.with_suffix(".part")
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder.with_suffix(".lock"), timeout=0):
            if not folder.is_dir():
                yield from _download(url, archive)
                yield from _unpack(archive, md5, folder)
    except Timeout as error:
        raise FoolprintError("Another Foolprint is downloading Imagenette.") from error
    return folder


def _download(url: str, archive: Path) -> Job[None]:
    have = archive.stat().st_size if archive.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"})
    yield Progress("Downloading Imagenette")
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            if response.status != http.HTTPStatus.PARTIAL_CONTENT:
                have = 0
            total = have + int(response.headers.get("Content-Length", 0))
            with archive.open("ab" if have else "wb") as file:
                while chunk := response.read1(1 << 18):
                    have += file.write(chunk)
                    yield Progress("Downloading Imagenette", have, total)
        if have < total:
            raise ConnectionError("the connection closed early")
    except (OSError, http.client.HTTPException) as error:
        if getattr(error, "code", None) == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # all of it had arrived
        raise FoolprintError(
            f"Imagenette did not download: {getattr(error, 'reason', error)}. "
            "Try again, and it continues where it stopped."
        ) from error


def _unpack(archive: Path, md5: str, folder: Path) -> Job[None]:
    with archive.open("rb") as file:
        intact = hashlib.file_digest(file, "md5").hexdigest() == md5
    if not intact:
        archive.unlink()
        raise FoolprintError("Imagenette arrived damaged and was discarded. Try again.")
    size = archive.stat().st_size
    with (
        atomically(folder) as draft,
        archive.open("rb") as file,
        tarfile.open(fileobj=file, mode="r|gz") as tar,
    ):
        for member in tar:
            member.name = member.name.partition("/")[2] or "."
            tar.extract(member, draft, filter="data")
            yield Progress("Unpacking Imagenette", file.tell(), size)
    archive.unlink()
