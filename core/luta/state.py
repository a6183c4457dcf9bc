"""All that one iteration hands to the next."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class State:
    """Replaced whole at each step, so that an interruption never finds it half updated."""

    iteration: int
    perturbation: Tensor  # (3, side, side), in grey levels
    first_moment: Tensor
    second_moment: Tensor
    latent: Tensor  # the fast recipe's perturbation before its last projection

    @classmethod
    def initial(cls, side: int, device: torch.device) -> "State":
        zeros = torch.zeros(side, side, 3, device=device).permute(2, 0, 1)  # laid out like the pictures
        return cls(0, zeros, zeros, zeros, zeros)
