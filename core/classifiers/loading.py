"""A classifier as a frozen torch network that takes RGB in 0..255."""

from dataclasses import dataclass

import numpy as np
import timm
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from core.classifiers.description import Description
from core.classifiers.devices import choose_device
from core.classifiers.installed import Installed, install
from core.errors import FoolprintError
from core.images.pixels import Logits, Pixels
from core.jobs import finish


class Normalise(nn.Module):
    scale: Tensor
    shift: Tensor

    def __init__(self, mean: tuple[float, ...], std: tuple[float, ...]) -> None:
        super().__init__()
        centre, spread = (torch.tensor(values).view(1, 3, 1, 1) for values in (mean, std))
        self.register_buffer("scale", 1 / (255 * spread))
        self.register_buffer("shift", -centre / spread)

    def forward(self, pixels: Tensor) -> Tensor:
        return pixels * self.scale + self.shift


@dataclass(frozen=True)
class Classifier:
    description: Description
    network: nn.Module
    device: torch.device

    @torch.inference_mode()
    def logits(self, pictures: Pixels) -> Logits:
        """The plain forward pass, which every faster one is tested against."""
        return self.network(as_tensor(pictures, self.device)).cpu().numpy()


def as_tensor(pictures: Pixels | Tensor, device: torch.device) -> Tensor:
    """8-bit (N, side, side, 3) as float (N, 3, side, side), which leaves it channels-last."""
    if isinstance(pictures, np.ndarray):
        pictures = torch.tensor(pictures)
    return pictures.to(device).permute(0, 3, 1, 2).float()


def load_classifier(name: str, device: str) -> Classifier:
    return load_installed(finish(install(name)), device)


def load_installed(installed: Installed, device: str) -> Classifier:
    place = choose_device(device)
    try:
        model = timm.create_model(
            f"local-dir:{installed.folder}", pretrained=True, pretrained_cfg_overlay={"custom_load": False}
        )
    except (RuntimeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:300]
        raise FoolprintError(f"Cannot load the classifier in {installed.folder}: {reason}") from error
    network = nn.Sequential(Normalise(installed.mean, installed.std), model).eval().requires_grad_(False)
    network.to(place, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Classifier(installed.description, network, place)
