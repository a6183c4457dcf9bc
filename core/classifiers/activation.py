"""Class activation maps: Grad-CAM (Selvaraju et al., 2017) on a timm classifier's last features."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from core.classifiers.gradients.engine import require_gradients
from core.classifiers.loading import Classifier, as_tensor
from core.errors import FoolprintError
from core.images.pixels import Pixels

NO_GRID = "This classifier's features form no grid, so it has no activation map."


def activation_maps(classifier: Classifier, pictures: Pixels, labels: Sequence[int]) -> NDArray[np.float32]:
    """For each picture a coarse map, from 0 to 1, of the evidence for its label."""
    normalise, model = list[Any](classifier.network.children())
    watched: list[Tensor] = []
    if not hasattr(model, "forward_head"):
        model = _OwnModel(model)
    # A transformer may read only its class token, which leaves the last block's patches without a gradient.
    prefix = getattr(model, "num_prefix_tokens", None)
    with torch.enable_grad():
        pixels = normalise(as_tensor(pictures, classifier.device).requires_grad_())
        if prefix is None:
            watched.append(features := model.forward_features(pixels))
        else:
            with model.blocks[-1].norm1.register_forward_hook(lambda *call: watched.append(call[-1])):
                features = model.forward_features(pixels)
        scores = model.forward_head(features)[range(len(labels)), labels]
        (gradients,) = torch.autograd.grad(scores.sum(), watched[0])
    features, gradients = (_as_grid(each.detach(), prefix, model) for each in (watched[0], gradients))
    maps = (features * gradients.mean(dim=(1, 2), keepdim=True)).sum(dim=3).clamp(min=0)
    return (maps / maps.amax(dim=(1, 2), keepdim=True).clamp(min=1e-12)).contiguous().cpu().numpy()


class _OwnModel:
    """A module that is not timm's. Its features are the last grid that any of its layers gives."""

    def __init__(self, module: nn.Module) -> None:
        self._module = module

    def forward_features(self, pixels: Tensor) -> Tensor:
        outputs: list[Any] = []
        with ExitStack() as hooks:
            for layer in self._module.modules():
                hooks.enter_context(layer.register_forward_hook(lambda *call: outputs.append(call[-1])))
            self._logits = require_gradients(self._module(pixels))
        grids = [
            each for each in outputs if isinstance(each, Tensor) and each.dim() == 4 and each.shape[2] > 1
        ]
        if not grids:
            raise FoolprintError(NO_GRID)
        return grids[-1]

    def forward_head(self, _features: Tensor) -> Tensor:
        return self._logits


def _as_grid(features: Tensor, prefix: int | None, model: Any) -> Tensor:
    """(N, height, width, channels), whatever the architecture's own layout."""
    if features.dim() == 4:
        return features if getattr(model, "output_fmt", None) == "NHWC" else features.permute(0, 2, 3, 1)
    tokens = features[:, prefix or 0 :]
    side = math.isqrt(tokens.shape[1])
    if features.dim() != 3 or side**2 != tokens.shape[1]:
        raise FoolprintError(NO_GRID)
    return tokens.unflatten(1, (side, side))
