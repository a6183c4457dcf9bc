"""Photos that come with scikit-image (CC0 or public domain), for people who have none to hand."""

from importlib.util import find_spec
from pathlib import Path

from core.errors import FoolprintError

SAMPLES = {"cat": "chelsea.png", "coffee": "coffee.png", "rocket": "rocket.jpg", "astronaut": "astronaut.png"}
PREFIX = "sample:"


def sample_path(name: str) -> Path:
    package = find_spec("skimage")  # located, not imported: importing it takes a second
    if name not in SAMPLES or package is None or package.origin is None:
        raise FoolprintError(f'There is no sample photo "{name}". Choose from: {", ".join(SAMPLES)}.')
    return Path(package.origin).parent / "data" / SAMPLES[name]


def resolve(text: str | Path) -> Path:
    """A path, or a sample photo written as "sample:cat"."""
    return sample_path(str(text).removeprefix(PREFIX)) if str(text).startswith(PREFIX) else Path(text)
