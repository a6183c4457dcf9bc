"""A classifier as a frozen torch network that takes RGB in 0..255."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import timm
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.nn import functional

from core.classifiers import own_code, small  # noqa: F401  (importing it tells timm of the architecture)
from core.classifiers.accuracy import batch_for
from core.classifiers.description import Description, Identity
from core.classifiers.devices import choose_device
from core.classifiers.installed import Installed, install
from core.classifiers.verdicts import Predict
from core.errors import FoolprintError
from core.images.pixels import Logits, Pixels
from core.jobs import finish


class Normalise(nn.Module):
    scale: Tensor
    shift: Tensor

    def __init__(
        self, mean: tuple[float, ...], std: tuple[float, ...], side: int = 0, *, bgr: bool = False
    ) -> None:
        """`mean` and `std` are for RGB from 0 to 1. With a `side`, pictures are resized to it."""
        super().__init__()
        self._side, self._bgr = side, bgr
        centre, spread = (torch.tensor(values).view(1, 3, 1, 1) for values in (mean, std))
        self.register_buffer("scale", 1 / (255 * spread))
        self.register_buffer("shift", -centre / spread)

    def forward(self, pixels: Tensor) -> Tensor:
        pixels = pixels * self.scale + self.shift
        if self._side not in (0, pixels.shape[-1]):
            pixels = functional.interpolate(pixels, self._side, mode="bilinear")
        return pixels.flip(1) if self._bgr else pixels


@dataclass(frozen=True)
class Classifier:
    description: Description
    network: nn.Module
    device: torch.device

    def logits(self, pictures: Pixels) -> Logits:
        """The plain forward pass, which every faster one is tested against."""
        size = batch_for(self.description.side)
        parts = np.split(pictures, range(size, len(pictures), size))
        return np.concatenate(list(map(predicting_with(self.network, self.device), parts)))


def predicting_with(network: Callable[[Tensor], Tensor], device: torch.device) -> Predict:
    @torch.no_grad()
    def predict(pictures: Pixels) -> Logits:
        return network(as_tensor(pictures, device)).cpu().numpy()

    return predict


def as_tensor(pictures: Pixels | Tensor, device: torch.device) -> Tensor:
    """8-bit (N, side, side, 3) as float (N, 3, side, side), which leaves it channels-last."""
    if isinstance(pictures, np.ndarray):
        pictures = torch.tensor(pictures)
    return pictures.to(device).permute(0, 3, 1, 2).float()


def load_classifier(name: str, device: str) -> Classifier:
    return load_installed(finish(install(name)), device)


@lru_cache(maxsize=1)
def resident_classifier(identity: Identity, device: str) -> Classifier:
    """It stays loaded between a worker's calls."""
    return load_classifier(identity.name, device)


def load_installed(installed: Installed, device: str) -> Classifier:
    name = installed.description.identity.name
    bgr = own_code.is_function(name) and own_code.build(name).preprocessing.channels == "bgr"
    normalise = Normalise(installed.mean, installed.std, installed.network_side, bgr=bgr)
    return assemble(installed.description, normalise, load_model(installed), device)


def assemble(description: Description, normalise: Normalise, model: nn.Module, device: str) -> Classifier:
    place = choose_device(device)
    network = nn.Sequential(normalise, model).eval().requires_grad_(False)
    network.to(place, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Classifier(description, network, place)


def load_model(installed: Installed) -> nn.Module:
    if not installed.folder:
        return copy.deepcopy(own_code.build(installed.description.identity.name).module)
    try:
        return timm.create_model(
            f"local-dir:{installed.folder}", pretrained=True, pretrained_cfg_overlay={"custom_load": False}
        )
    except (RuntimeError, TypeError, SafetensorError) as error:
        reason = " ".join(str(error).split())[:300]
        raise FoolprintError(f"Cannot load the classifier in {installed.folder}: {reason}") from error
