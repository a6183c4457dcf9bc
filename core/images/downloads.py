"""Public datasets, for those who have none: Imagenette (fast.ai) and CIFAR-10 (Krizhevsky)."""

import hashlib
import http.client
import tarfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from core.errors import FoolprintError
from core.files import atomically, data_folder
from core.jobs import Job, Progress

TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str
    about: str
    url: str
    md5: str
    megabytes: int

    @property
    def folder(self) -> Path:
        """Exists only once it is complete."""
        return data_folder() / "datasets" / self.name


IMAGENETTE = Dataset(
    "imagenette",
    "Imagenette",
    "ten ImageNet classes",
    "https://s3.amazonaws.com/fast-ai-imageclas/imagenette2-320.tgz",
    "3df6f0d01a2c9592104656642f5e78a3",
    342,
)
CIFAR_10 = Dataset(
    "cifar-10",
    "CIFAR-10",
    "60,000 pictures of 32 px",
    "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz",
    "c58f30108f718f92721af3b95e74349a",
    170,
)


def download(dataset: Dataset) -> Job[Path]:
    """The archives are torchvision's. Its downloader cannot time out, stop or continue, and it unpickles."""
    folder = dataset.folder
    archive = folder.with_suffix(".part")
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder.with_suffix(".lock"), timeout=0):
            if not folder.is_dir():
                yield from _download(dataset, archive)
                yield from _unpack(dataset, archive)
    except Timeout as error:
        raise FoolprintError(f"Another Foolprint is downloading {dataset.title}.") from error
    return folder


def _download(dataset: Dataset, archive: Path) -> Job[None]:
    have = archive.stat().st_size if archive.exists() else 0
    request = urllib.request.Request(dataset.url, headers={"Range": f"bytes={have}-"})
    yield Progress(f"Downloading {dataset.title}")
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            if response.status != http.HTTPStatus.PARTIAL_CONTENT:
                have = 0
            total = have + int(response.headers.get("Content-Length", 0))
            with archive.open("ab" if have else "wb") as file:
                while chunk := response.read1(1 << 18):
                    have += file.write(chunk)
                    yield Progress(f"Downloading {dataset.title}", have, total)
        if have < total:
            raise ConnectionError("the connection closed early")
    except (OSError, http.client.HTTPException) as error:
        if getattr(error, "code", None) == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # all of it had arrived
        raise FoolprintError(
            f"{dataset.title} did not download: {getattr(error, 'reason', error)}. "
            "Try again, and it continues where it stopped."
        ) from error


def _unpack(dataset: Dataset, archive: Path) -> Job[None]:
    with archive.open("rb") as file:
        intact = hashlib.file_digest(file, "md5").hexdigest() == dataset.md5
    if not intact:
        archive.unlink()
        raise FoolprintError(f"{dataset.title} arrived damaged and was discarded. Try again.")
    size = archive.stat().st_size
    with (
        atomically(dataset.folder) as draft,
        archive.open("rb") as file,
        tarfile.open(fileobj=file, mode="r|gz") as tar,
    ):
        for member in tar:
            member.name = member.name.partition("/")[2] or "."
            tar.extract(member, draft, filter="data")
            yield Progress(f"Unpacking {dataset.title}", file.tell(), size)
    archive.unlink()
