"""The generator and its critic. Pictures run from -1 to 1 in here."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

WIDTH, LATENT_CHANNELS = 96, 40
FIRST_LOG_SIGMA = -4.0
LARGEST_PLACE_MAP = 32


class Drawn(NamedTuple):
    pictures: Tensor
    mu: Tensor | None = None
    log_sigma: Tensor | None = None


def patch_for(side: int) -> int:
    return 4 if side <= 96 else 8 if side <= 384 else 16


class Body(nn.Module):
    """A grid of vectors in, another out. Each cell also learns of the whole grid, and of its own place."""

    def __init__(self, inputs: int, outputs: int, cells: int) -> None:
        super().__init__()
        self.enter, self.leave = nn.Conv2d(inputs, WIDTH, 1), nn.Conv2d(WIDTH, outputs, 1)
        self.first, self.second = (nn.Conv2d(WIDTH, WIDTH, 3, padding=1) for _ in range(2))
        self.whole = nn.Conv2d(WIDTH, WIDTH, 1)
        self.place = nn.Parameter(0.3 * torch.randn(1, WIDTH, *[min(cells, LARGEST_PLACE_MAP)] * 2))
        with torch.no_grad():
            for values in self.leave.parameters():
                values.mul_(0.1)

    def forward(self, grid: Tensor) -> Tensor:
        features = self.enter(grid) + functional.interpolate(self.place, grid.shape[2:])
        seen = functional.relu(self.first(features))
        features = features + seen + self.whole(seen.mean(dim=(2, 3), keepdim=True))
        return self.leave(features + functional.relu(self.second(features)))


class Patches:
    """A picture as a grid of patches, and back."""

    def __init__(self, side: int) -> None:
        self.side, self.patch = side, patch_for(side)
        self.cells, self.area = -(-side // self.patch), self.patch**2

    def cut(self, pictures: Tensor) -> Tensor:
        spare = self.cells * self.patch - self.side
        grid = functional.pixel_unshuffle(functional.pad(pictures, (0, spare, 0, spare)), self.patch)
        return grid.contiguous(memory_format=torch.channels_last)

    def join(self, grid: Tensor) -> Tensor:
        return functional.pixel_shuffle(grid, self.patch)[..., : self.side, : self.side]


class Generator(nn.Module):
    """RGB and grey noise → encoder → (μ, log σ) → resampling → decoder → RGB. Nothing bypasses the latent."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.patches = patches = Patches(side)
        self.encoder = Body(4 * patches.area, 2 * LATENT_CHANNELS, patches.cells)
        self.decoder = Body(LATENT_CHANNELS, 3 * patches.area, patches.cells)
        # Beside each body runs a linear path, which is what carries the picture at first.
        self.pack = nn.Conv2d(4 * patches.area, LATENT_CHANNELS, 1, bias=False)
        self.unpack = nn.Conv2d(LATENT_CHANNELS, 3 * patches.area, 1, bias=False)

    def forward(self, pictures: Tensor, noise: float, source: torch.Generator) -> Drawn:
        grey = _normal(pictures[:, :1], source) * (2 * noise)
        grid = self.patches.cut(torch.cat([pictures, grey], dim=1))
        mu, log_sigma = self.encoder(grid).chunk(2, dim=1)
        mu, log_sigma = mu + self.pack(grid), (FIRST_LOG_SIGMA + 4 * log_sigma).clamp(-8, 1)
        latent = mu + log_sigma.exp() * _normal(mu, source)
        return Drawn(self.patches.join(self.unpack(latent) + self.decoder(latent)), mu, log_sigma)

    @torch.no_grad()
    def start_from(self, pictures: Tensor) -> None:
        """The linear path begins as these pictures' principal components, so it can redraw from step one."""
        patches = self.patches.cut(pictures).permute(0, 2, 3, 1).flatten(0, 2)
        components = torch.linalg.eigh(patches.T @ patches)[1][:, -LATENT_CHANNELS:]
        self.unpack.weight.copy_(components[..., None, None])
        self.pack.weight.zero_()[:, : len(components)] = components.T[..., None, None]


class Critic(nn.Module):
    """Wasserstein's, kept Lipschitz by spectral normalisation. It scores each part of a picture."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.patches = Patches(side)
        self.layers = nn.Sequential(
            spectral_norm(nn.Conv2d(3 * self.patches.area, 32, 1)),
            nn.LeakyReLU(0.2),
            spectral_norm(nn.Conv2d(32, 32, 2, stride=2)),
            nn.LeakyReLU(0.2),
            spectral_norm(nn.Conv2d(32, 1, 1)),
        )

    def forward(self, pictures: Tensor) -> Tensor:
        scores = self.layers(self.patches.cut(pictures)).flatten(1)
        return scores.sum(dim=1) / scores.shape[1] ** 0.5


def _normal(like: Tensor, source: torch.Generator) -> Tensor:
    """Drawn on the CPU, so that a seed means the same on every device."""
    return torch.randn(like.shape, generator=source).to(like.device, non_blocking=like.is_cuda)
