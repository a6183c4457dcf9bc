"""GAP, from "Generative Adversarial Perturbations" (Poursaeed et al., 2018): its image-dependent form."""

import torch
from torch import Tensor, nn

from core.advfoolgen.networks import WIDTH, Body, Drawn, Patches


class Perturber(nn.Module):
    """An encoder-decoder whose bounded output is added to the picture."""

    def __init__(self, side: int, eta: float) -> None:
        super().__init__()
        self.patches, self._bound = (patches := Patches(side)), int(eta) / 127.5
        self.encoder = Body(3 * patches.area, WIDTH, patches.cells)
        self.decoder = Body(WIDTH, 3 * patches.area, patches.cells)

    def forward(self, pictures: Tensor, _noise: float, _source: torch.Generator) -> Drawn:
        pattern = self.patches.join(self.decoder(self.encoder(self.patches.cut(pictures))))
        # Scaled to a fixed size first, or it would grow until tanh passed no gradient.
        pattern = 3 * pattern * pattern.square().mean(dim=(1, 2, 3), keepdim=True).add(1e-8).rsqrt()
        return Drawn(pictures + self._bound * pattern.tanh())
