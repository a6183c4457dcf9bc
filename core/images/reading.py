"""Picture files as people have them, read as upright 8-bit sRGB."""

import io
import os
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

from core.errors import FoolprintError
from core.files import require_size, write_bytes
from core.images import cifar
from core.images.pixels import Pixels, prepare

MAX_MEGAPIXELS, MAX_MEGABYTES = 250, 2000
READ_AHEAD = 32

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6 // 2  # Pillow refuses at twice this
warnings.filterwarnings("ignore", module="PIL")  # of large pictures and odd metadata, which it still reads

# Named, so that a file is never handed to a plugin that starts another program (EPS runs Ghostscript).
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "GIF", "BMP", "PPM", "ICO")
_SRGB = ImageCms.createProfile("sRGB")


def read_picture(path: Path, side: int) -> Pixels:
    """The file as a classifier of this input size sees it."""
    return prepare(read_whole(path, 3 * side), side)


def read_whole(path: Path, enough: int) -> Pixels:
    """Uncropped. A large JPEG decodes several times faster at a fraction of its size, of `enough` or more."""
    if cifar.is_batch(path.parent):
        return cifar.read_batch(path.parent).pictures[int(path.name)]
    try:
        require_size(path, MAX_MEGABYTES)
        with Image.open(path, formats=_FORMATS) as image:
            image.draft(None, (enough, enough))
            image.load()
            with suppress(Exception):  # damaged metadata spoils no pixel
                ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(_as_srgb(image))
    except (FoolprintError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise FoolprintError(f"Cannot read {path}: it has over {MAX_MEGAPIXELS} megapixels.") from error
    except Image.UnidentifiedImageError as error:
        raise FoolprintError(f"Cannot read {path}: it is not a picture in a known format.") from error
    except Exception as error:  # each decoder fails in its own way
        cause = " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
        raise FoolprintError(f"Cannot read {path}: {cause}.") from error


def read_pictures(paths: Sequence[Path], side: int, skipped: list[str]) -> Iterator[tuple[int, Pixels]]:
    """Each readable file with its position in `paths`; why the others failed is added to `skipped`."""
    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    try:
        for start in range(0, len(paths), READ_AHEAD):
            reads = [pool.submit(read_picture, path, side) for path in paths[start : start + READ_AHEAD]]
            for position, read in enumerate(reads, start):
                try:
                    yield position, read.result()
                except FoolprintError as error:
                    skipped.append(str(error))
    finally:
        pool.shutdown(cancel_futures=True)


def write_png(destination: Path, picture: Pixels) -> None:
    _, content = cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))  # thrice as fast as Pillow
    write_bytes(destination, content.tobytes())


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    """Building it takes longer than reading a small photo, and a camera's photos all share one."""
    return ImageCms.buildTransform(io.BytesIO(profile), _SRGB, mode, "RGB")


def _as_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):  # deep grey, which convert() would clip to white or black
        levels = np.nan_to_num(np.asarray(image))
        white = 65535 if image.mode != "F" else 1 if levels.max() < 2 else 255
        image = Image.fromarray(np.rint(levels.clip(0, white) * (255 / white)).astype(np.uint8))
    alpha = None
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("L" if image.mode in ("1", "LA") else "RGB")
    if profile:
        # Viewers ignore a profile that is damaged or meant for another colour space.
        with suppress(ImageCms.PyCMSError):
            image = _to_srgb(profile, image.mode).apply(image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    return image if alpha is None else Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
