"""A network for small pictures that learns quickly from nothing, registered with timm as `foolprint_small`.

Its ideas are those of Keller Jordan's airbench (2024): a fixed whitening stem, convolutions that begin as the
identity, and pooling before normalising.
"""

from collections.abc import Sequence
from typing import Any

import torch
from timm.models import build_model_with_cfg, register_model
from torch import Tensor, nn
from torch.nn import functional

from core.classifiers.small_maps import Convolution

ARCHITECTURE = "foolprint_small"
WIDTHS = (32, 128, 256, 256, 256, 256, 256, 256)  # of each stage, which halves the side
PATCH = 2


class SmallNetwork(nn.Module):
    def __init__(self, widths: Sequence[int] = WIDTHS[:3], num_classes: int = 10, in_chans: int = 3) -> None:
        super().__init__()
        self.num_classes, channels = num_classes, 2 * in_chans * PATCH**2
        self.stem = nn.Conv2d(in_chans, channels, PATCH)
        layers: list[nn.Module] = [nn.ReLU()]
        for width in widths:
            layers += [
                _convolution(channels, width, before_pooling=True),
                nn.MaxPool2d(2),
                *_activation(width),
            ]
            layers += [_convolution(width, width), *_activation(width)]
            channels = width
        self.stages = nn.Sequential(*layers)
        self.head = nn.Linear(channels, num_classes)

    def forward_features(self, pixels: Tensor) -> Tensor:
        return self.stages(self.stem(pixels))

    def forward_head(self, features: Tensor) -> Tensor:
        return self.head(functional.max_pool2d(features, features.shape[2:]).flatten(1))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.forward_head(self.forward_features(pixels))

    @torch.no_grad()
    def whiten(self, normalised: Tensor) -> None:
        """Fixes the stem so that its outputs on these pictures are uncorrelated, each in both signs."""
        patches = functional.unfold(normalised.cpu(), PATCH, stride=PATCH).mT.flatten(0, 1)
        variances, directions = torch.linalg.eigh(patches.T @ patches / len(patches))
        filters = (directions * (variances + 5e-4).rsqrt()).T
        self.stem.weight.copy_(torch.cat([filters, -filters]).view(self.stem.weight.shape))
        assert self.stem.bias is not None
        self.stem.bias.zero_()
        self.stem.requires_grad_(False)


def widths_for(side: int) -> tuple[int, ...]:
    """Stages until about three pixels are left."""
    return WIDTHS[: (side - 1).bit_length() - 2]


def _convolution(inputs: int, outputs: int, *, before_pooling: bool = False) -> nn.Conv2d:
    layer = Convolution(inputs, outputs, before_pooling=before_pooling)
    nn.init.dirac_(layer.weight[:inputs])
    return layer


def _activation(width: int) -> tuple[nn.Module, nn.Module]:
    norm = nn.BatchNorm2d(width, momentum=0.2)
    norm.weight.requires_grad_(False)
    return norm, nn.ReLU(inplace=True)


@register_model
def foolprint_small(pretrained: bool = False, **arguments: Any) -> nn.Module:
    arguments["pretrained_cfg"] = arguments.get("pretrained_cfg") or {
        "first_conv": "stem",
        "classifier": "head",
    }
    return build_model_with_cfg(SmallNetwork, ARCHITECTURE, pretrained, **arguments)
