"""Choosing between CUDA, MPS and the CPU."""

from typing import TYPE_CHECKING

from core.errors import FoolprintError
from core.files import recall, remember

if TYPE_CHECKING:
    import torch

AUTOMATIC = "auto"


def available_devices() -> list[str]:
    """Fastest first."""
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    devices = [name for name, is_present in present.items() if is_present]
    if recall("best-device", str) != devices[0]:
        remember("best-device", devices[0])
    return devices


def choose_device(name: str) -> "torch.device":
    import torch

    available = available_devices()
    if name == AUTOMATIC:
        name = available[0]
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name not in available + gpus:
        raise FoolprintError(f'There is no device "{name}" here. Choose from: {", ".join(available + gpus)}.')
    if name.startswith("cuda"):
        # cuDNN would otherwise round fp32 convolutions to TF32, and pick kernels that differ from run to run.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.deterministic = True
    return torch.device(name)


def known_to_be_cpu(name: str) -> bool:
    """Answers from the last look at the hardware, which spares the seconds of importing torch."""
    return name == "cpu" or (name == AUTOMATIC and recall("best-device", str) == "cpu")
