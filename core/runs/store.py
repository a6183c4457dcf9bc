"""Reading and writing run folders. Whenever a write is cut short, the folder is still the run it was."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from filelock import FileLock, Timeout

from core.classifiers.description import Identity
from core.errors import FoolprintError, explain
from core.files import (
    DRAFTS,
    atomically,
    cache_folder,
    data_folder,
    decode_versioned,
    require_empty,
    unused_path,
    write_bytes,
)
from core.images.pixels import thumbnail_of
from core.images.reading import read_picture, write_png
from core.images.samples import sample_path
from core.runs import ready_made
from core.runs.manifest import FORMAT_VERSION, LUTA, GeneratorManifest, Inputs, LutaManifest, Manifest, encode
from core.runs.run import GENERATORS, REFINED, GeneratorRun, LutaRun, Run

MANIFEST, GALLERY, THUMBNAIL = "manifest.json", "gallery.safetensors", "thumbnail.png"
CHECKPOINTS = "tensors-*.safetensors"
MAX_GALLERY = 50
WRITTEN_AGAIN = "The run's folder was deleted while it trained, and has been written again."

R = TypeVar("R", LutaRun, GeneratorRun)


def runs_folder() -> Path:
    return (data_folder() / "runs").resolve()


def unused_folder(title: str) -> Path:
    return unused_path(runs_folder(), "-".join(re.findall(r"\w+", title.lower()))[:60] or "run")


def require_free(folder: Path) -> None:
    if (folder / MANIFEST).exists():
        raise FoolprintError(
            f"{folder} already holds a run. Continue it with --resume, or choose another --out."
        )
    require_empty(folder)


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Keeps two trainings, or a training and a rename, from writing one run."""
    if ready_made.holds(ready_made.resolve(folder)):
        raise FoolprintError("A ready-made attack cannot be changed.")
    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:24]
    lock = FileLock(cache_folder() / "locks" / f"{name}.lock", timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise FoolprintError(
            f"{folder} is being trained, here or by another Foolprint. Stop that first."
        ) from error
    try:
        yield
    finally:
        lock.release()


def create_run(run: R) -> R:
    require_free(folder := run.folder)
    with atomically(folder) as draft:
        run = save_checkpoint(replace(run, folder=draft))
        if folder.exists():
            folder.rmdir()
    return replace(run, folder=folder)


def save_checkpoint(run: R) -> R:
    """The tensors get a new file, so replacing the manifest is the one step that changes the run."""
    manifest: Any = replace(run.manifest, checkpoint=run.manifest.checkpoint + 1)
    if not (run.folder / MANIFEST).exists():
        write_bytes(run.folder / GALLERY, safetensors.numpy.save({"pictures": run.gallery}))
        if run.manifest.checkpoint:
            manifest = replace(manifest, notes=(*manifest.notes, WRITTEN_AGAIN))
    current = _checkpoint_path(run.folder, manifest)
    write_bytes(current, safetensors.numpy.save(run.tensors))
    write_bytes(run.folder / MANIFEST, encode(manifest))
    with suppress(FoolprintError):  # the run is whole by now, and Windows cannot touch what another has open
        write_png(run.folder / THUMBNAIL, thumbnail_of(run.preview, 112))
    for path in (*run.folder.glob(CHECKPOINTS), *run.folder.glob(DRAFTS)):  # a killed save leaves a draft
        if path != current:
            with suppress(OSError):
                path.unlink()
    return replace(run, manifest=manifest)


def require_same_weights(manifest: Manifest, classifier: Identity, verb: str) -> None:
    if classifier.weights_sha256 != manifest.classifier.weights_sha256:
        raise FoolprintError(
            f"Cannot {verb}: the run began on other weights, of {manifest.classifier.title}."
        )


def require_same_pictures(manifest: Manifest, inputs: Inputs, sha256: str) -> None:
    if sha256 != manifest.pictures_sha256:
        places = ", ".join(inputs.sources + inputs.others)
        raise FoolprintError(f"Cannot resume: the pictures in {places} have changed since the run began.")


def read_manifest(folder: Path) -> LutaManifest | GeneratorManifest:
    path = ready_made.resolve(folder) / MANIFEST
    if not path.is_file():
        raise FoolprintError(f"{path.parent} is not a saved run: it has no {MANIFEST}.")
    if decode_versioned(path, Manifest, FORMAT_VERSION).method == LUTA:
        return decode_versioned(path, LutaManifest, FORMAT_VERSION)
    return decode_versioned(path, GeneratorManifest, FORMAT_VERSION)


def open_run(folder: Path) -> Run:
    folder = ready_made.resolve(folder.parent if folder.name == MANIFEST else folder)
    manifest = read_manifest(folder)
    shape = (manifest.classifier.side, manifest.classifier.side, 3)
    try:
        tensors = safetensors.numpy.load(_checkpoint_path(folder, manifest).read_bytes())
        gallery = np.empty((0, *shape), np.uint8)
        if manifest.gallery.samples:
            gallery = np.stack([read_picture(sample_path(name), shape[0]) for name in manifest.gallery.names])
        elif (folder / GALLERY).exists():  # it may be removed, to share a run without its photos
            gallery = safetensors.numpy.load((folder / GALLERY).read_bytes())["pictures"]
        if gallery.shape[1:] == shape:
            if isinstance(manifest, GeneratorManifest) and tensors["preview"].ndim == 3:
                return GeneratorRun(folder, manifest, tensors, gallery)
            values = tensors["perturbation"]
            if isinstance(manifest, LutaManifest) and values.shape == shape and np.isfinite(values).all():
                return LutaRun(folder, manifest, tensors, gallery)
        raise ValueError("its tensors do not fit its manifest")
    except (OSError, KeyError, ValueError, safetensors.SafetensorError) as error:
        if read_manifest(folder).checkpoint != manifest.checkpoint:  # a training has saved meanwhile
            return open_run(folder)
        raise FoolprintError(f"The run in {folder} is damaged: {error}.") from error


def open_luta_run(folder: Path) -> LutaRun:
    if isinstance(run := open_run(folder), GeneratorRun):
        raise FoolprintError(
            f"This takes a LUTA run, but {run.manifest.title} is a generator. See foolprint advfool."
        )
    return run


def open_generator_run(folder: Path) -> GeneratorRun:
    if isinstance(run := open_run(folder), LutaRun):
        raise FoolprintError(f"This takes a generator, but {run.manifest.title} is a LUTA run.")
    return run


def list_runs() -> list[tuple[Path, Manifest | FoolprintError]]:
    """Newest first. A run that does not open is listed last, with the reason."""
    runs: list[tuple[Path, Manifest | FoolprintError]] = []
    for path in runs_folder().glob(f"[!.]*/{MANIFEST}"):
        try:
            runs.append((path.parent, read_manifest(path.parent)))
        except (FoolprintError, OSError) as error:
            runs.append((path.parent, FoolprintError(explain(error))))
    return sorted(runs, key=lambda run: run[1].created if isinstance(run[1], Manifest) else "", reverse=True)


def list_ready_made() -> list[tuple[Path, Manifest]]:
    return [(folder, read_manifest(folder)) for folder in ready_made.folders()]


def rename_run(folder: Path, title: str) -> Manifest:
    if not title.strip():
        raise FoolprintError("A run needs a name.")
    with exclusively(folder):
        manifest = replace(read_manifest(folder), title=title.strip())
        write_bytes(folder / MANIFEST, encode(manifest))
    return manifest


def delete_run(folder: Path) -> None:
    """Anything else that the user put in the folder stays."""
    with exclusively(folder):
        for pattern in (
            MANIFEST,
            GALLERY,
            THUMBNAIL,
            CHECKPOINTS,
            GENERATORS,
            f"{REFINED}/{'[0-9a-f]' * 24}.png",
            DRAFTS,
        ):
            for path in folder.glob(pattern):
                path.unlink()
        for emptied in (folder / REFINED, folder):
            with suppress(OSError):
                emptied.rmdir()


def _checkpoint_path(folder: Path, manifest: Manifest) -> Path:
    return folder / CHECKPOINTS.replace("*", str(manifest.checkpoint))
