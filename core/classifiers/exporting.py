"""Converting a classifier to ONNX. Run as a program, so that it never holds up a prediction."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from core.classifiers.installed import Installed, install
from core.errors import FoolprintError
from core.files import atomically, cache_folder
from core.jobs import finish

LOGIT_TOLERANCE = 1e-3


def export_path(installed: Installed) -> Path:
    return cache_folder() / f"onnx-{installed.key}" / "model.onnx"


def export_in_background(installed: Installed) -> None:
    """The process outlives a short command, so that the next one finds the result."""
    if not export_path(installed).parent.with_suffix(".failed").exists():
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, installed.description.identity.name],
            # Found beside this file, never in the user's current folder.
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )


def export(installed: Installed) -> None:
    """Write the ONNX model, but only if it gives the plain model's logits."""
    import torch

    from core.classifiers.loading import as_tensor, load_installed
    from core.classifiers.onnx_model import OnnxModel

    classifier = load_installed(installed, "cpu")
    side, path = installed.description.side, export_path(installed)
    probe = np.random.default_rng(0).integers(0, 256, (1, side, side, 3), np.uint8)
    expected = classifier.logits(probe)
    network = classifier.network.to(memory_format=torch.contiguous_format)
    with atomically(path.parent) as draft:
        draft.mkdir()
        example = as_tensor(probe, classifier.device).contiguous()
        torch.onnx.export(network, (example,), draft / path.name, dynamo=True, verbose=False)
        np.testing.assert_allclose(OnnxModel(draft / path.name)(probe), expected, atol=LOGIT_TOLERANCE)


def export_once(installed: Installed, *, wait: bool = False) -> None:
    """With `wait`, it sees out an export that another process has begun."""
    folder = export_path(installed).parent
    try:
        with FileLock(folder.with_suffix(".lock"), timeout=-1 if wait else 0):
            if not (folder.exists() or folder.with_suffix(".failed").exists()):
                export(installed)
    except (Timeout, FoolprintError):
        pass  # another process is at it, or the disk is full and the next start may do better
    except Exception as error:  # not every architecture converts; those keep running in torch
        folder.with_suffix(".failed").write_text(repr(error), "utf-8")


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(15)
    export_once(finish(install(sys.argv[1])))
