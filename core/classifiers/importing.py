"""Turning a plain checkpoint into a model folder."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.classifiers.accuracy import Accuracy, accuracy_on
from core.classifiers.description import Identity
from core.classifiers.installed import describe
from core.classifiers.model_folder import configuration, write_model_folder
from core.classifiers.preprocessing import Preprocessing
from core.errors import FoolprintError
from core.files import require_writable_folder
from core.jobs import Job, Progress

if TYPE_CHECKING:
    from torch import Tensor, nn

LUMA = (0.299, 0.587, 0.114)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    architecture: str
    preprocessing: Preprocessing
    labels: Path | None = None


@dataclass(frozen=True)
class Imported:
    classes: int
    accuracy: Accuracy | None
    notes: tuple[str, ...]
    folder: Path | None


def architectures() -> list[str]:
    import timm

    return timm.list_models()


def import_checkpoint(
    checkpoint: Checkpoint, check_on: Sequence[str], out: Path | None, device: str
) -> Job[Imported]:
    """With no `out`, nothing is saved."""
    if out:
        require_writable_folder(out := out.resolve())
    yield Progress("Reading the checkpoint")
    from core.classifiers.checkpoints import read_labels
    from core.classifiers.loading import Normalise, assemble

    stated, accuracy, notes = checkpoint.preprocessing, None, list[str]()
    model, arguments = _build(checkpoint)
    count: Any = model.num_classes
    labels = read_labels(checkpoint.labels, count) if checkpoint.labels else []
    mean, std = stated.for_rgb(stated.mean), stated.for_rgb(stated.std)
    config = configuration(model, arguments, labels, (stated.size, stated.size), mean, std)
    classes = describe(Identity(checkpoint.path.name, "", stated.size), config)
    if check_on:
        classifier = assemble(classes, Normalise(mean, std), model, device)
        accuracy, notes = yield from accuracy_on(check_on, classes, classifier.logits)
    if not labels:
        notes.append(f'No labels were given, so the first class is called "{classes.label(0).name}".')
    if out:
        write_model_folder(out, model, config)
    return Imported(count, accuracy, tuple(notes), out)


def _build(checkpoint: Checkpoint) -> tuple["nn.Module", dict[str, Any]]:
    import timm
    import torch

    from core.classifiers.checkpoints import read_weights

    name, side = checkpoint.architecture, checkpoint.preprocessing.size
    if name.partition(".")[0] not in (known := architectures()):
        hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, n=1))
        raise FoolprintError(f'timm has no architecture "{name}".{hint} Bring any other as file.py:function.')
    name = name.partition(".")[0]
    weights, usual = read_weights(checkpoint.path), timm.get_pretrained_cfg(name)
    if usual is None:
        raise FoolprintError(f"timm does not say how {name} is laid out. Bring it as file.py:function.")
    if name.startswith("vgg") and "classifier.6.weight" in weights:  # as torchvision names its layers
        weights = timm.models.vgg._filter_fn(weights)
    head = f"{_names(usual.classifier)[0]}.weight"
    if head not in weights:
        raise FoolprintError(
            f"This is not timm's {name}: it lacks {head}, and ends with {list(weights)[-1]}. "
            "If its layers are named otherwise, bring it as file.py:function."
        )
    for stem in (f"{layer}.weight" for layer in _names(usual.first_conv)):
        if stem in weights and weights[stem].dim() == 4:
            weights[stem] = _for_rgb(weights[stem], checkpoint.preprocessing)
        elif checkpoint.preprocessing.channels == "bgr":
            raise FoolprintError(f"This {name} cannot be turned from BGR to RGB: it has no filters {stem}.")
    arguments: dict[str, Any] = {"img_size": side} if usual.fixed_input_size else {}
    try:
        model = timm.create_model(name, num_classes=len(weights[head]), **arguments).eval()
        _require_same_layers(name, model.state_dict(), weights)
        model.load_state_dict(weights, strict=False)
        with torch.no_grad():
            answers = model(torch.zeros(1, 3, side, side))
    except (RuntimeError, AssertionError, TypeError) as error:
        raise FoolprintError(f"{name} does not run at {side} px: {' '.join(str(error).split())}") from error
    if answers.shape[1] < 2 or not answers.isfinite().all():
        raise FoolprintError("These weights do not give a finite score to each of two classes or more.")
    return model, arguments


def _names(layers: str | Sequence[str] | None) -> Sequence[str]:
    return [layers or ""] if isinstance(layers, str | None) else layers


def _for_rgb(filters: "Tensor", stated: Preprocessing) -> "Tensor":
    """The first layer takes up BGR and grey, so that the folder is an ordinary RGB model."""
    if filters.shape[1] == 1:
        if len({*stated.mean}) + len({*stated.std}) > 2:
            raise FoolprintError("These weights take grey pictures, so give one mean and one deviation.")
        return filters * filters.new_tensor(LUMA).view(1, 3, 1, 1)
    return filters.flip(1) if stated.channels == "bgr" else filters


def _require_same_layers(name: str, expected: dict[str, "Tensor"], found: dict[str, "Tensor"]) -> None:
    faults = []
    for layer, wanted in expected.items():
        if layer in found and found[layer].shape != wanted.shape:
            faults.append(f"{layer} has shape {tuple(found[layer].shape)}, not {tuple(wanted.shape)}")
        elif layer not in found and not layer.endswith("num_batches_tracked"):
            faults.append(f"it lacks {layer}")
    # Auxiliary heads serve only in training.
    faults += [
        f"it also has {layer}" for layer in found if layer not in expected and "aux" not in layer.lower()
    ]
    if faults:
        more = f", and {len(faults) - 1} more differ" * bool(faults[1:])
        raise FoolprintError(f"This is not a {name}: {faults[0]}{more}.")
