"""Where Foolprint keeps things, and writing that leaves the whole result or nothing."""

import itertools
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec
import platformdirs
import webencodings

from core.errors import FoolprintError

T = TypeVar("T")
DRAFTS = ".draft-*"
MAX_TEXT_MEGABYTES = 100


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
    draft = destination.with_name(DRAFTS.replace("*", uuid.uuid4().hex[:12]) + destination.suffix)
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(destination)
    except OSError as error:
        raise FoolprintError(f"Cannot write {destination}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


def write_bytes(destination: Path, content: bytes) -> None:
    with atomically(destination) as draft, draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def require_size(path: Path, megabytes: int) -> None:
    if path.stat().st_size > megabytes * 10**6:
        raise FoolprintError(f"Cannot read {path}: it is over {megabytes:,} MB.")


def read_text(path: Path) -> str:
    """UTF-8, or the UTF-16 that PowerShell and Excel mark as such."""
    require_size(path, MAX_TEXT_MEGABYTES)
    try:
        return webencodings.decode(path.read_bytes(), "utf-8", "strict")[0]
    except UnicodeDecodeError as error:
        raise FoolprintError(
            f'{path} is not UTF-8 text. Save it as UTF-8, in Excel as "CSV UTF-8".'
        ) from error


def remember(name: str, value: object) -> None:
    """Cache a small fact that is slow to work out."""
    with suppress(FoolprintError):  # a full disk then costs only time
        write_bytes(cache_folder() / f"{name}.json", msgspec.json.encode(value))


def recall(name: str, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode((cache_folder() / f"{name}.json").read_bytes(), type=kind)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def as_text(name: str) -> str:
    """A file's name on Linux may hold bytes that are no text."""
    return name.encode(errors="replace").decode()


def as_cell(text: str) -> str:
    """For a CSV file. Spreadsheets would run these as formulas."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def unused_path(parent: Path, stem: str) -> Path:
    candidates = (parent / f"{stem}-{number}" for number in itertools.count(1))
    return next(path for path in candidates if not path.exists())


def require_empty(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FoolprintError(f"{folder} already exists. Choose a new or empty folder.")


def require_writable_folder(folder: Path) -> None:
    """For work that is saved only at its end, when a refusal would lose it."""
    require_empty(folder)
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise FoolprintError(f"Cannot write {folder}: {error.strerror}.") from error


@dataclass(frozen=True)
class _Versioned:
    format_version: int


def decode_versioned(path: Path, kind: type[T], newest: int) -> T:
    """Read one of Foolprint's JSON files, checking every field's type."""
    text = read_text(path)
    try:
        if (version := msgspec.json.decode(text, type=_Versioned).format_version) > newest:
            raise FoolprintError(f"a newer Foolprint saved it (format {version}). Upgrade to open it")
        return msgspec.json.decode(text, type=kind)
    except (FoolprintError, msgspec.DecodeError) as error:
        raise FoolprintError(f"Cannot open {path}: {str(error).rstrip('.')}.") from error
