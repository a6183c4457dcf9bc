"""CIFAR-10's original batch files, read in place. Each picture has the path BATCH/NUMBER."""

import pickletools
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from core.errors import FoolprintError
from core.images.pixels import Pixels

CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
BATCH_NAME = re.compile(r"(data_batch_[1-5]|test_batch)(\.bin)?")
SIDE = 32
_PICTURE_BYTES = 3 * SIDE * SIDE


@dataclass(frozen=True)
class Batch:
    pictures: Pixels
    labels: list[int]


def is_batch(path: Path) -> bool:
    return bool(BATCH_NAME.fullmatch(path.name)) and path.is_file()


def read_batch(path: Path) -> Batch:
    return _read(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=6)
def _read(path: Path, _modified: int) -> Batch:
    try:
        planes, labels = (_binary if path.suffix else _pickled)(path.read_bytes())
        pictures = np.frombuffer(planes, np.uint8).reshape(len(labels), 3, SIDE, SIDE)
        if not labels or not all(0 <= label < len(CLASSES) for label in labels):
            raise ValueError
    except ValueError as error:
        raise FoolprintError(f"Cannot read {path}: it is not a whole CIFAR-10 batch.") from error
    return Batch(np.ascontiguousarray(pictures.transpose(0, 2, 3, 1)), labels)


def _binary(content: bytes) -> tuple[bytes, list[int]]:
    records = np.frombuffer(content, np.uint8).reshape(-1, 1 + _PICTURE_BYTES)
    return records[:, 1:].tobytes(), records[:, 0].tolist()


def _pickled(content: bytes) -> tuple[bytes, list[int]]:
    """The pickle's constants are listed, and none of its instructions is carried out."""
    planes, labels, last_text = b"", [], b""
    for opcode, constant, _ in pickletools.genops(content):
        if isinstance(constant, str | bytes):
            last_text = constant.encode("latin-1") if isinstance(constant, str) else constant
            planes = max(planes, last_text, key=len)
        elif opcode.name == "BININT1" and last_text == b"labels" and isinstance(constant, int):
            labels.append(constant)
    return planes, labels
