"""Finding a classifier on this machine. After the first time this needs neither torch nor the network."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from core.classifiers import hub, own_code
from core.classifiers.description import PAPER_CLASSIFIERS, Description, Identity
from core.classifiers.model_folder import PICTURE_SIZE
from core.classifiers.preprocessing import require_side
from core.errors import FoolprintError
from core.files import cache_folder, recall, remember
from core.images.classes import readable_names
from core.images.samples import existing
from core.jobs import Job, Progress


@dataclass(frozen=True)
class Installed:
    description: Description
    folder: str  # empty for the user's own function
    mean: tuple[float, ...]
    std: tuple[float, ...]
    file_stamp: tuple[int, ...]
    network_side: int  # small pictures are enlarged to it
    model_args: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """Names whatever is cached for these weights. The same weights may be configured in two ways."""
        config = Path(self.folder, hub.CONFIG).read_bytes()
        return f"{self.description.identity.weights_sha256[:24]}-{hashlib.sha256(config).hexdigest()[:8]}"


def install(name: str) -> Job[Installed]:
    """Locate a model folder or a timm classifier, downloading the latter if need be."""
    if own_code.is_function(name):
        yield Progress("Loading the classifier")
        return _examine_function(name)
    is_folder = Path(name, hub.CONFIG).is_file()
    if is_folder:
        name = existing(str(Path(name).resolve()))
    note = f"classifier-{hashlib.sha256(name.encode()).hexdigest()[:24]}"
    if known := _still_installed(note):
        return known
    yield Progress("Loading the classifier")
    folder = Path(name) if is_folder else (yield from hub.fetch(name))
    installed = _examine(name, folder)
    remember(note, installed)
    return installed


def is_local(name: str) -> bool:
    return Path(name).is_dir() or own_code.is_function(name)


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
        config, _, arguments = load_model_config_from_path(folder)
        channels, height, width = config["input_size"]
        side = int(json.loads((folder / hub.CONFIG).read_bytes()).get(PICTURE_SIZE, height))
        mean, std = tuple(config["mean"]), tuple(config["std"])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise FoolprintError(f"{folder / hub.CONFIG} is not a timm configuration: {error!r}.") from error
    if config.get("num_classes", 0) < 2:
        raise FoolprintError(f"{name} only extracts features: it has no classes to attack.")
    if channels != 3 or height != width:
        raise FoolprintError(f"{name} takes {channels} x {height} x {width}; Foolprint needs square RGB.")
    require_side(side)
    with (folder / hub.WEIGHTS).open("rb") as weights:
        identity = Identity(name, hashlib.file_digest(weights, "sha256").hexdigest(), side)
    return Installed(
        describe(identity, config), str(folder), mean, std, _file_stamp(folder), height, arguments
    )


def _examine_function(name: str) -> Installed:
    import torch

    built = own_code.build(name)
    stated, digest = built.preprocessing, hashlib.sha256(repr(built.preprocessing).encode())
    for values in built.module.state_dict().values():
        if isinstance(values, torch.Tensor):
            digest.update((values.dequantize() if values.is_quantized else values).float().numpy().tobytes())
    config: dict[str, Any] = {"label_names": built.labels, "num_classes": len(built.labels)}
    config["label_descriptions"] = readable_names(built.labels)
    classes = describe(Identity(name, digest.hexdigest(), stated.size), config)
    return Installed(classes, "", stated.for_rgb(stated.mean), stated.for_rgb(stated.std), (), stated.size)


def describe(identity: Identity, config: dict[str, Any]) -> Description:
    from timm.data import ImageNetInfo, infer_imagenet_subset

    if names := config.get("label_names"):
        if len(names) != config["num_classes"]:
            raise FoolprintError(
                f"{identity.name} has {config['num_classes']} classes and {len(names)} label_names."
            )
        names = [
            str(name)
            for name in (map(names.get, sorted(names, key=int)) if isinstance(names, dict) else names)
        ]
        longer = config.get("label_descriptions") or {}
        synonyms = tuple(
            tuple(str(longer[name]).split(", ")) if name in longer else (name,) for name in names
        )
        return Description(identity, synonyms, tuple(names) if longer else ())
    if subset := infer_imagenet_subset(config):
        imagenet = ImageNetInfo(subset)
        synonyms = tuple(tuple(text.split(", ")) for text in imagenet.label_descriptions())
        return Description(identity, synonyms, tuple(imagenet.label_names()))
    return Description(identity, tuple((f"class {index}",) for index in range(config["num_classes"])))
