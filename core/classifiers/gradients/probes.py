"""Fixed pictures, so that an engine depends on its network alone and a resumed run gets the same one."""

from importlib.resources import files

import numpy as np
import torch
from PIL import Image
from torch import Tensor

_PHOTOGRAPHS = ("astronaut.png", "chelsea.png")


def probe_pictures(count: int, side: int, device: torch.device) -> Tensor:
    """Two photographs by turns. Noise would excite a network's late layers only a third as much."""
    squares = [np.asarray(_read(name, side)) for name in _PHOTOGRAPHS]
    pictures = np.stack([squares[row % len(squares)] for row in range(count)])
    return torch.from_numpy(pictures).to(device).permute(0, 3, 1, 2).float()


def _read(name: str, side: int) -> Image.Image:
    # scikit-image's own readers take half a second to import.
    with (files("skimage") / "data" / name).open("rb") as file:
        return Image.open(file).resize((side, side))
