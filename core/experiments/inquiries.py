"""Carrying out the parts of the analysis of why AdvFoolGen persists."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from core.baselines.rivals import Rival
from core.classifiers.accuracy import batch_for
from core.classifiers.loading import Classifier
from core.defences.catalogue import Defence
from core.errors import FoolprintError
from core.experiments.experiment import Context
from core.experiments.ground import Ground, ground_for
from core.experiments.persistence import Cloud, Found, Inquiry, Latents, compared_epochs
from core.images.pixels import Pixels
from core.jobs import Job, Progress
from core.runs.run import GeneratorRun, Tensors
from core.runs.store import open_generator_run

BINS, MOST_DOTS, FEWEST_TESTED = 40, 150, 4


def inquire(cell: Inquiry, context: Context) -> Job[tuple[Found, Tensors]]:
    run = open_generator_run(Path(cell.folder))
    context.require_unchanged(f"the run in {cell.folder}", run.manifest.created)
    ground = yield from ground_for(context, cell.model, context.setup.data or run.manifest.inputs.sources)
    material = ground.material
    seen = run.trained_on.contain(np.stack([item.fingerprint for item in material.held_out_items]))
    ground = replace(ground, material=replace(material, held_out=material.held_out[~seen]))
    if len(ground.tested) < FEWEST_TESTED:
        raise FoolprintError("Too few held-out pictures are left that the run did not train on.")
    cleans, epochs = ground.tested.pixels, compared_epochs(run.manifest.epochs)
    made = {f"Epoch {epoch}": ground.artist(run, epoch).draw(cleans) for epoch in dict.fromkeys(epochs)}
    made["Control"] = ground.artist(run, epochs[-1], control=True).draw(cleans)
    if cell.defence is Defence.NONE:
        return (yield from _analyse(run, ground, made))
    known = epochs[cell.slot]
    defended = yield from ground.defended(
        cell.defence, ground.artist(run, known).draw(ground.attacked.pixels)
    )
    attacks = []
    for name, pictures in made.items():
        attacks.append((name, (yield from defended.effect_of(pictures))))
    return Found(defended_epoch=known, accuracy=defended.accuracy, attacks=tuple(attacks)), {}


def _analyse(run: GeneratorRun, ground: Ground, made: dict[str, Pixels]) -> Job[tuple[Found, Tensors]]:
    cleans, mus, log_sigmas = ground.tested.pixels, [], []
    for epoch in range(1, run.manifest.epochs + 1):
        _, mu, log_sigma = ground.artist(run, epoch).raw(cleans[: batch_for(cleans.shape[1])])
        assert mu is not None and log_sigma is not None
        mus.append(mu.flatten().cpu())
        log_sigmas.append(log_sigma.flatten().cpu())
        yield Progress("Encoding", epoch, run.manifest.epochs)
    latents = tuple(
        Latents(epoch, _moments(mu), _moments(log_sigma.exp()))
        for epoch, (mu, log_sigma) in enumerate(zip(mus, log_sigmas, strict=True), 1)
    )
    sets = {"Clean": cleans}
    for rival in (Rival.FGSM, Rival.I_FGSM):
        sets[rival.words] = yield from ground.search(rival, ground.tested)
    sets |= made
    features = [_features(ground.classifier, pictures) for pictures in sets.values()]
    plain, clouds = (yield from ground.defended(Defence.NONE, None)), []
    for (name, pictures), own in zip(sets.items(), features, strict=True):
        spread = round(float((own.var(dim=0).sum() / features[0].var(dim=0).sum()).sqrt()), 2)
        overlaps = tuple(overlap(own, other) for other in features)
        clouds.append(Cloud(name, (yield from plain.effect_of(pictures)), spread, overlaps))
    centred = torch.stack(features) - torch.cat(features).mean(dim=0)
    axes = torch.linalg.svd(centred.flatten(0, 1), full_matrices=False).Vh[:2]
    arrays: Tensors = {"mu": _histograms(mus), "log_sigma": _histograms(log_sigmas)}
    arrays["points"] = (centred[:, :MOST_DOTS] @ axes.T).contiguous().numpy()
    return Found(latents=latents, clouds=tuple(clouds), notes=ground.material.notes), arrays


def overlap(first: Tensor, second: Tensor) -> float:
    """In percent. Each set gives half of the pictures, or an image would lie nearest to its own original."""
    half, crossed = len(first) // 2, []
    for one, other in ((first, second), (second, first)):
        points = torch.cat([one[:half], other[half : 2 * half]])
        nearest = torch.cdist(points, points).fill_diagonal_(torch.inf).argmin(dim=1)
        crossed.append((nearest < half) != (torch.arange(2 * half) < half))
    return round(min(100.0, 200 * float(torch.cat(crossed).float().mean())), 1)


def _features(classifier: Classifier, pictures: Pixels) -> Tensor:
    """What goes into the last linear layer, or the logits of a network that has none."""
    size, parts = batch_for(pictures.shape[1]), []
    inputs: list[Tensor] = []
    with ExitStack() as hooks:
        for layer in classifier.network.modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0])))
        for start in range(0, len(pictures), size):
            logits = classifier.logits(pictures[start : start + size])
            parts.append(inputs[-1].flatten(1).cpu() if inputs else torch.from_numpy(logits))
            inputs.clear()
    return torch.cat(parts)


def _moments(values: Tensor) -> tuple[float, float]:
    return round(float(values.mean()), 4), round(float(values.std()), 4)


def _histograms(epochs: list[Tensor]) -> NDArray[np.float64]:
    ends = np.quantile(torch.cat(epochs).numpy(), [0.002, 0.998])
    edges = np.linspace(ends[0], ends[1] + 1e-6, BINS + 1)
    shares = [np.histogram(values.numpy(), edges)[0] / len(values) for values in epochs]
    return np.stack([(edges[1:] + edges[:-1]) / 2, *shares])
