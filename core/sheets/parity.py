"""A message spread over black and white cells, so that any well-seen half of them gives it back.

Each cell is the parity of a fixed pseudo-random choice of the message's bits: a random linear code.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from core.sheets.bands import CELL_COUNT
from core.sheets.code import MESSAGE_BYTES

_MESSAGE_BITS = 8 * MESSAGE_BYTES
_CHOICES = [
    int.from_bytes(hashlib.sha256(f"foolprint {cell}".encode()).digest()[:MESSAGE_BYTES])
    for cell in range(CELL_COUNT)
]


def to_cells(message: bytes) -> NDArray[np.bool_]:
    """True is white."""
    bits = int.from_bytes(message)
    return np.array([(bits & choice).bit_count() & 1 for choice in _CHOICES], bool)


def from_cells(whiteness: NDArray[np.float32]) -> bytes | None:
    """Solves for the message from the surest cells. The sign is a cell's colour, and 0 means unseen.

    None if too few were seen. One wrong cell among the surest gives nonsense, which the checksum catches.
    """
    surest_first = np.argsort(-np.abs(whiteness))[: np.count_nonzero(whiteness)].tolist()
    white = (whiteness > 0).tolist()
    # Gaussian elimination on integers: bit 0 holds an equation's result, and its top bit is its pivot.
    equations = [0] * (_MESSAGE_BITS + 2)
    unknowns = _MESSAGE_BITS
    for cell in surest_first:
        equation = _CHOICES[cell] << 1 | white[cell]
        while known := equations[equation.bit_length()]:
            equation ^= known
        if equation > 1:
            equations[equation.bit_length()] = equation
            if not (unknowns := unknowns - 1):
                break
    else:
        return None
    solution = 1
    for bit, equation in enumerate(equations[2:], 1):
        solution |= ((equation & solution).bit_count() & 1) << bit
    return (solution >> 1).to_bytes(MESSAGE_BYTES)
