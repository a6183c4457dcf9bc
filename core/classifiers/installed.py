"""Finding a classifier on this machine. After the first time this needs neither torch nor the network."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.classifiers import hub
from core.classifiers.description import PAPER_CLASSIFIERS, Description, Identity
from core.errors import FoolprintError
from core.files import cache_folder, recall, remember
from core.jobs import Job, Progress


@dataclass(frozen=True)
class Installed:
    description: Description
    folder: str
    mean: tuple[float, ...]
    std: tuple[float, ...]
    file_stamp: tuple[int, ...]

    @property
    def key(self) -> str:
        """Names whatever is cached for these weights. The same weights may be configured in two ways."""
        config = Path(self.folder, hub.CONFIG).read_bytes()
        return f"{self.description.identity.weights_sha256[:24]}-{hashlib.sha256(config).hexdigest()[:8]}"


def install(name: str) -> Job[Installed]:
    """Locate a model folder or a timm classifier, downloading the latter if need be."""
    is_folder = Path(name, hub.CONFIG).is_file()
    if is_folder:
        name = str(Path(name).resolve())
    note = f"classifier-{hashlib.sha256(name.encode()).hexdigest()[:24]}"
    if known := _still_installed(note):
        return known
    yield Progress("Loading the classifier")
    folder = Path(name) if is_folder else (yield from hub.fetch(name))
    installed = _examine(name, folder)
    remember(note, installed)
    return installed


def classifiers_at_hand() -> list[str]:
    """Those that load with no network: the paper's first, then any other that has been used here."""
    noted = (_still_installed(path.stem) for path in cache_folder().glob("classifier-*.json"))
    used = {each.description.identity.name for each in noted if each}
    papers = [name for name in PAPER_CLASSIFIERS if name in used or hub.is_fetched(name)]
    return papers + sorted(used - set(papers))


def _still_installed(note: str) -> Installed | None:
    known = recall(note, Installed)
    return known if known and known.file_stamp == _file_stamp(Path(known.folder)) else None


def _file_stamp(folder: Path) -> tuple[int, ...]:
    files = [path.stat() for path in (folder / hub.CONFIG, folder / hub.WEIGHTS) if path.exists()]
    return tuple(fact for file in files for fact in (file.st_size, file.st_mtime_ns))


def _examine(name: str, folder: Path) -> Installed:
    from timm.models._hub import load_model_config_from_path

    if not (folder / hub.WEIGHTS).is_file():
        raise FoolprintError(f"{folder} has no {hub.WEIGHTS}.")
    try:
        config = load_model_config_from_path(folder)[0]
        channels, height, width = config["input_size"]
        mean, std = tuple(config["mean"]), tuple(config["std"])
    except (KeyError, TypeError, ValueError) as error:
        raise FoolprintError(f"{folder / hub.CONFIG} is not a timm configuration: {error!r}.") from error
    if config.get("num_classes", 0) < 2:
        raise FoolprintError(f"{name} only extracts features: it has no classes to attack.")
    if channels != 3 or height != width:
        raise FoolprintError(f"{name} takes {channels} x {height} x {width}; Foolprint needs square RGB.")
    with (folder / hub.WEIGHTS).open("rb") as weights:
        identity = Identity(name, hashlib.file_digest(weights, "sha256").hexdigest(), height)
    return Installed(_describe(identity, config), str(folder), mean, std, _file_stamp(folder))


def _describe(identity: Identity, config: dict[str, Any]) -> Description:
    from timm.data import ImageNetInfo, infer_imagenet_subset

    if names := config.get("label_names"):
        if len(names) != config["num_classes"]:
            raise FoolprintError(
                f"{identity.name} has {config['num_classes']} classes and {len(names)} label_names."
            )
        return Description(identity, tuple((str(name),) for name in names))
    if subset := infer_imagenet_subset(config):
        imagenet = ImageNetInfo(subset)
        synonyms = tuple(tuple(text.split(", ")) for text in imagenet.label_descriptions())
        return Description(identity, synonyms, tuple(imagenet.label_names()))
    return Description(identity, tuple((f"class {index}",) for index in range(config["num_classes"])))
