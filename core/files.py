"""Where Foolprint keeps things, and writing that leaves the whole result or nothing."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs

from core.errors import FoolprintError

T = TypeVar("T")


def data_folder() -> Path:
    home = os.environ.get("FOOLPRINT_HOME")
    return Path(home, "data").resolve() if home else platformdirs.user_data_path("foolprint", appauthor=False)


def cache_folder() -> Path:
    home = os.environ.get("FOOLPRINT_HOME")
    folder = Path(home, "cache") if home else platformdirs.user_cache_path("foolprint", appauthor=False)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def atomically(destination: Path) -> Iterator[Path]:
    """Yield a hidden path beside `destination`; the file or folder made there replaces it on success."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f".draft-{uuid.uuid4().hex[:12]}{destination.suffix}")
    try:
        yield draft
        draft.replace(destination)
    except OSError as error:
        raise FoolprintError(f"Cannot write {destination}: {error.strerror or error}.") from error
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_bytes(destination: Path, content: bytes) -> None:
    with atomically(destination) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def remember(name: str, value: object) -> None:
    """Cache a small fact that is slow to work out."""
    write_bytes(cache_folder() / f"{name}.json", msgspec.json.encode(value))


def recall(name: str, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode((cache_folder() / f"{name}.json").read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
