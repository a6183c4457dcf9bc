"""What the classifier makes of one frame."""

from dataclasses import dataclass

import numpy as np

from capture.sources import Frame
from core.classifiers.description import Description
from core.classifiers.verdicts import Guess, Predict, top_guesses
from core.images.pixels import Pixels, prepare


@dataclass(frozen=True)
class Sighting:
    crop: Pixels  # exactly what the classifier saw
    guesses: tuple[Guess, ...]


@dataclass(frozen=True)
class Reading:
    frame: Frame
    sightings: tuple[Sighting, ...]


@dataclass(frozen=True)
class FrameReader:
    classes: Description
    predict: Predict

    def __call__(self, frame: Frame) -> Reading:
        crop = prepare(frame.pixels, self.classes.side)
        guesses = top_guesses(self.predict(crop[np.newaxis])[0], self.classes)
        return Reading(frame, (Sighting(crop, guesses),))
