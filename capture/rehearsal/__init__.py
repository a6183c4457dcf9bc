"""A simulated printer and hand-held webcam.

It shares no code with the training distortions, so that it tests an attack instead of echoing it.
"""

from capture.rehearsal.camera import RehearsalCamera, photographs
from capture.rehearsal.conditions import RANGES, Conditions

__all__ = ["RANGES", "Conditions", "RehearsalCamera", "photographs"]
