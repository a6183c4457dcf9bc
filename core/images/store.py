"""Prepared pictures kept in a temporary file, so that memory does not grow with their number."""

import hashlib
import tempfile
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from core.errors import FoolprintError
from core.files import cache_folder
from core.images.pixels import Pixels


class PictureStore:
    def __init__(self, side: int) -> None:
        self.side = side
        self.digests: list[bytes] = []
        # Not the system's temporary folder, which is often held in memory.
        self._file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115

    def __len__(self) -> int:
        return len(self.digests)

    def add(self, picture: Pixels) -> int:
        """Returns the picture's row."""
        self._file.seek(len(self) * picture.nbytes)
        try:
            self._file.write(picture.data)
            self._file.flush()
        except OSError as error:
            raise FoolprintError(
                f"Cannot keep the pictures in {cache_folder()}: {error.strerror}."
            ) from error
        self.digests.append(hashlib.sha256(picture.data).digest())
        return len(self) - 1

    def take(self, rows: Sequence[int]) -> Pixels:
        pictures = np.empty((len(rows), self.side, self.side, 3), np.uint8)
        for picture, row in zip(pictures, rows, strict=True):
            self._file.seek(int(row) * picture.nbytes)
            self._file.readinto(picture.data)
        return pictures

    def close(self) -> None:
        with suppress(OSError):  # it tries once more to write what did not fit
            self._file.close()
