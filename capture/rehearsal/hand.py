"""Where a hand holds the page."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from capture.rehearsal.conditions import FOCAL_PIXELS, FRAME_HEIGHT, FRAME_WIDTH, Conditions

# Standard deviations: sideways, up and away as shares of the distance; pitch, yaw and roll in degrees.
UNSTEADINESS = np.array([0.012, 0.008, 0.02, 2.0, 2.0, 1.5])
# Hertz and share of the unsteadiness: slow drift, and a little tremor.
SWAYS = np.array([(0.11, 0.9), (0.29, 0.7), (0.83, 0.25), (7.3, 0.03)])


@dataclass(frozen=True)
class Grip:
    axis: float  # of the page's tilt, in radians from the vertical
    slip: NDArray[np.float64]  # in units of UNSTEADINESS

    @classmethod
    def at_random(cls, random: np.random.Generator) -> "Grip":
        return cls(random.uniform(0, 2 * np.pi), random.standard_normal(6).clip(-2, 2))

    @classmethod
    def at_time(cls, seconds: float) -> "Grip":
        random = np.random.default_rng(0)
        hertz = SWAYS[:, 0] * random.uniform(0.7, 1.3, (6, len(SWAYS)))
        return cls(0.3, np.sin(2 * np.pi * (hertz * seconds + random.random(hertz.shape))) @ SWAYS[:, 1])

    def projection(self, conditions: Conditions) -> NDArray[np.float64]:
        """From millimetres off the page's centre to the frame's pixels."""
        shift, turn = np.split(self.slip * UNSTEADINESS, 2)
        tilt = conditions.angle * np.array([np.sin(self.axis), np.cos(self.axis), 0])
        rotation = cv2.Rodrigues(np.radians(turn))[0] @ cv2.Rodrigues(np.radians(tilt))[0]
        position = 10 * conditions.distance * (shift + np.array([0, 0, 1]))
        lens = np.array([[FOCAL_PIXELS, 0, FRAME_WIDTH / 2], [0, FOCAL_PIXELS, FRAME_HEIGHT / 2], [0, 0, 1]])
        return lens @ np.column_stack([rotation[:, :2], position])
