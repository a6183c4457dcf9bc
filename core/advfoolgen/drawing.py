"""Saved generators, and making 8-bit pictures with them."""

import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn

from core.advfoolgen.networks import Drawn, Generator
from core.advfoolgen.settings import GeneratorSettings, Kind
from core.baselines.gap import Perturber
from core.classifiers.accuracy import batch_for
from core.classifiers.loading import as_tensor
from core.errors import FoolprintError
from core.files import write_bytes
from core.images.pixels import Pixels


def build(settings: GeneratorSettings, side: int) -> nn.Module:
    return Perturber(side, settings.eta) if settings.kind is Kind.GAP else Generator(side)


def save_generator(path: Path, generator: nn.Module) -> None:
    write_bytes(path, safetensors.torch.save({n: v.contiguous() for n, v in generator.state_dict().items()}))


@dataclass(frozen=True)
class Artist:
    generator: nn.Module
    noise: float
    device: torch.device

    def draw(self, cleans: Pixels, seed: int = 0) -> Pixels:
        """The pictures and the seed decide the random draws."""
        size, made = batch_for(cleans.shape[1]), []
        for start in range(0, len(cleans), size):
            pictures = self.raw(cleans[start : start + size], seed).pictures
            made.append(((pictures + 1) * 127.5).round().clamp(0, 255).byte().permute(0, 2, 3, 1).cpu())
        return np.ascontiguousarray(torch.cat(made).numpy())

    @torch.no_grad()
    def raw(self, cleans: Pixels, seed: int = 0) -> Drawn:
        source = torch.Generator().manual_seed(zlib.crc32(cleans.tobytes(), seed % 2**32))
        return self.generator(as_tensor(cleans, self.device) / 127.5 - 1, self.noise, source)


def load_artist(path: Path, settings: GeneratorSettings, side: int, device: torch.device) -> Artist:
    try:
        generator = _load(path, path.stat().st_mtime_ns, settings, side, device)
    except (OSError, RuntimeError, safetensors.SafetensorError) as error:
        raise FoolprintError(f"The generator {path} is missing or damaged.") from error
    return Artist(generator, settings.noise, device)


@lru_cache(maxsize=4)
def _load(
    path: Path, _modified: int, settings: GeneratorSettings, side: int, device: torch.device
) -> nn.Module:
    generator = build(settings, side)
    generator.load_state_dict(safetensors.torch.load(path.read_bytes()))
    return generator.to(device)
