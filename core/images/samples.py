"""Photos that come with scikit-image (CC0 or public domain), for people who have none to hand."""

from importlib.util import find_spec
from pathlib import Path

from core.errors import FoolprintError
from core.files import as_text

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


def existing(text: str) -> str:
    """The full path of a file, folder or sample photo, fit to be recorded."""
    place = str(resolve(text).absolute())
    if not Path(place).exists():
        raise FoolprintError(f"There is no file or folder {place}.")
    if as_text(place) != place:
        raise FoolprintError(f"Rename {as_text(place)}: its name is not UTF-8, so it cannot be recorded.")
    return place
