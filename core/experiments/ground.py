"""What the AdvFoolGen experiments share: a classifier, its pictures, and ways to attack and defend it."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from core.advfoolgen.drawing import Artist, load_artist
from core.advfoolgen.material import Material, gather
from core.advfoolgen.settings import share_for
from core.baselines.rivals import Rival
from core.baselines.searching import attack_with
from core.classifiers.accuracy import Accuracy, batch_for, logits_of
from core.classifiers.installed import install
from core.classifiers.loading import Classifier, load_installed
from core.defences.catalogue import Defence
from core.defences.defending import Regimen, as_attacked, defend
from core.effects import Effect, effect_of
from core.errors import FoolprintError
from core.experiments.contest import PRESETS, Preset
from core.experiments.experiment import Context
from core.images.labelled import Labelled
from core.images.pixels import Logits, Pixels
from core.images.store import PictureStore
from core.jobs import Job, Progress
from core.metrics import Rate
from core.runs.run import GeneratorRun

T = TypeVar("T")
FEWEST_ATTACKED, FEWEST_TESTED = 500, 200


@dataclass(frozen=True)
class Defended:
    classifier: Classifier
    tested: Labelled
    clean_logits: Logits
    alarm: int | None

    @property
    def accuracy(self) -> Rate:
        return Accuracy.of(self.clean_logits, self.tested.labels).top1

    def effect_of(self, attacked: Pixels) -> Job[Effect]:
        return effect_of(attacked, self.tested, self.clean_logits, self.classifier.logits, self.alarm)


@dataclass(frozen=True)
class Ground:
    classifier: Classifier
    material: Material
    preset: Preset
    seed: int
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def tested(self) -> Labelled:
        return self.material.held_out[: max(FEWEST_TESTED, int(self.preset.tested * self._share))]

    @property
    def attacked(self) -> Labelled:
        """The training pictures that the defender gets attack images of."""
        return self.material.training[: max(FEWEST_ATTACKED, int(self.preset.attacked * self._share))]

    def once(self, key: Hashable, make: Callable[[], Job[T]]) -> Job[T]:
        if key not in self._kept:
            self._kept[key] = yield from make()
        return self._kept[key]

    def artist(self, run: GeneratorRun, epoch: int, *, control: bool = False) -> Artist:
        path, manifest = run.generator_path(epoch, control=control), run.manifest
        return load_artist(path, manifest.settings, manifest.classifier.side, self.classifier.device)

    def defended(self, defence: Defence, attack_images: Pixels | None) -> Job[Defended]:
        preset, clean = self.preset, self.material.training
        regimen = Regimen(
            preset.retraining_epochs, preset.adversarial_epochs, preset.adversarial_steps, self.seed
        )
        attacked = clean[:0]
        if attack_images is not None:  # one that the attack left as it was is a clean picture
            changed = (attack_images != self.attacked.pixels).any(axis=(1, 2, 3))
            attacked = self.attacked[changed].showing(attack_images[changed])
        classifier = yield from defend(self.classifier, defence, clean, attacked, regimen)
        logits = yield from logits_of(classifier.logits, self.tested, "Measuring clean accuracy")
        alarm = logits.shape[1] - 1 if defence is Defence.EXTRA_CLASS else None
        return Defended(classifier, self.tested, logits, alarm)

    def search(self, rival: Rival, pictures: Labelled, against: Defended | None = None) -> Job[Pixels]:
        classifier, found = as_attacked(against.classifier) if against else self.classifier, []
        size = batch_for(pictures.store.side) * (4 if classifier.device.type == "cuda" else 1)
        parts = pictures.parts(size)
        for done, part in enumerate(parts):
            yield Progress(f"Running {rival.words}", done, len(parts))
            seen = classifier
            if against and against.alarm is not None:
                seen = replace(
                    seen, network=_Evading(seen.network, torch.tensor(part.labels, device=seen.device))
                )
            found.append(attack_with(rival, seen, part.pixels, part.labels, self.preset.search_steps))
        return np.concatenate(found)

    @property
    def _share(self) -> float:
        return share_for(self.classifier.description.side)


class _Evading(nn.Module):
    """To an attack that knows of the extra class, being detected is as bad as being read rightly."""

    def __init__(self, network: nn.Module, labels: Tensor) -> None:
        super().__init__()
        self.network, self._labels = network, labels[:, None]

    def forward(self, pixels: Tensor) -> Tensor:
        logits = self.network(pixels)
        caught = torch.maximum(logits.gather(1, self._labels), logits[:, -1:])
        return logits[:, :-1].scatter(1, self._labels, caught)


def ground_for(context: Context, model: str, places: Sequence[str]) -> Job[Ground]:
    def prepare() -> Job[Ground]:
        classifier = load_installed((yield from install(model)), context.device)
        classes = classifier.description
        store = context.resources.enter_context(closing(PictureStore(classes.side)))
        material = yield from gather(places, classes, classifier.logits, store)
        if not material.has_labels:
            raise FoolprintError(
                f"Retraining needs true labels, but not every picture in {', '.join(places)} is in a folder "
                f"named after a class of {classes.identity.title}."
            )
        if not material.held_out:
            raise FoolprintError(f"{', '.join(places)} has too few pictures to hold any out.")
        context.require_unchanged("the pictures", material.sha256)
        return Ground(classifier, material, PRESETS[context.setup.effort], context.setup.seed)

    return context.shared("ground", prepare)
