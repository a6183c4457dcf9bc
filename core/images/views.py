"""Changed copies of training pictures, so that what is learnt holds for others like them."""

import numpy as np
from numpy.typing import NDArray

from core.images.pixels import Pixels

SHIFT = 1 / 16  # of the side


def varied(pictures: Pixels, mirrored: NDArray[np.bool_], rng: np.random.Generator) -> Pixels:
    """Each is shifted at random, with its edges reflected."""
    count, side = pictures.shape[:2]
    reach = round(SHIFT * side)
    padded = np.pad(pictures, ((0, 0), (reach, reach), (reach, reach), (0, 0)), "reflect")
    tops, lefts = rng.integers(0, 2 * reach + 1, (2, count))
    return np.stack(
        [
            picture[top : top + side, left : left + side][:, :: -1 if mirror else 1]
            for picture, top, left, mirror in zip(padded, tops, lefts, mirrored, strict=True)
        ]
    )


def taking_turns(places: NDArray[np.int64], epoch: float) -> NDArray[np.bool_]:
    """Which pictures to mirror. Alternating by epoch wastes fewer passes than tossing a coin."""
    return (places + int(epoch)) % 2 == 1
