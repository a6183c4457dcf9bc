"""The rehearsal camera's sliders."""

from dataclasses import dataclass

from core.errors import FoolprintError

FRAME_WIDTH, FRAME_HEIGHT = 1280, 720
FOCAL_PIXELS = 1000.0  # 65 degrees across, as in a laptop's webcam
RANGES = {"distance": (20.0, 100.0), "angle": (0.0, 60.0), "light": (0.1, 2.0), "blur": (0.0, 8.0)}


@dataclass(frozen=True)
class Conditions:
    distance: float = 28.0  # cm; an A4 page is as high as the frame at 29, and 45% of that at 65
    angle: float = 5.0  # degrees by which the page is turned away from the camera
    light: float = 1.0  # 1 is a lit room; less is dark and noisy, more brings glare
    blur: float = 1.0  # radius of the lens's blur disc, in pixels

    def __post_init__(self) -> None:
        for name, (lowest, highest) in RANGES.items():
            if not lowest <= (value := getattr(self, name)) <= highest:
                raise FoolprintError(f"The {name} must be from {lowest:g} to {highest:g}, not {value:g}.")
