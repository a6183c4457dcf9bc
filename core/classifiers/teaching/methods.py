"""The three ways to teach: a head, every layer of a backbone, and a small network from nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from core.classifiers import small
from core.classifiers.accuracy import batch_for, logits_of
from core.classifiers.gradients import gradient_engine
from core.classifiers.installed import Installed
from core.classifiers.loading import Normalise, as_tensor, load_model, predicting_with
from core.classifiers.model_folder import configuration
from core.classifiers.preprocessing import IMAGENET_MEAN, IMAGENET_STD
from core.classifiers.teaching.lesson import LearningPoint, Lesson, Method
from core.classifiers.teaching.loop import Draw, Schedule, fit
from core.errors import FoolprintError
from core.images.labelled import Labelled
from core.images.views import taking_turns, varied
from core.jobs import Job, Progress, finish

SCHEDULES = {
    Method.HEAD: Schedule(epochs=20, batch=256, rate=2e-3, decay=2.0),
    Method.FULL: Schedule(epochs=3, batch=32, rate=5e-5, frozen_statistics=True),
    Method.SCRATCH: Schedule(epochs=18, batch=256, rate=2e-3, filter_rate=0.035, label_smoothing=0.2),
}
MIN_STEPS = 200  # however few the pictures
REDUCED_SIDE, REDUCED_SHARE = 0.75, 0.625  # from scratch, the first epochs see smaller pictures
MIN_BACKBONE_SIDE = 128  # below it, a pretrained backbone loses much of its accuracy
ENOUGH_VIEWS, MOST_VIEWS = 1200, 8  # in all, and of one picture
WATCHED_PIXELS = 300 * 32**2


@dataclass
class Pupil:
    model: nn.Module
    network: nn.Module  # the model behind its preprocessing
    config: dict[str, Any]
    epochs: int
    curve: tuple[LearningPoint, ...]


@dataclass(frozen=True)
class Classroom:
    lesson: Lesson
    labels: tuple[str, ...]
    training: Labelled
    held_out: Labelled
    device: torch.device

    def teach(self, backbone: Installed | None) -> Job[Pupil]:
        torch.manual_seed(self.lesson.seed)
        pupil = yield from self._on(backbone) if backbone else self._from_scratch()
        pupil.network.requires_grad_(False)
        return pupil

    @property
    def _side(self) -> int:
        return self.training.store.side

    def _from_scratch(self) -> Job[Pupil]:
        arguments: dict[str, Any] = {"widths": small.widths_for(self._side)}
        model: Any = timm.create_model(small.ARCHITECTURE, num_classes=len(self.labels), **arguments)
        normalise = Normalise(IMAGENET_MEAN, IMAGENET_STD)
        sample = self.training[: 10 * batch_for(self._side)].pixels
        model.whiten(normalise(as_tensor(sample, torch.device("cpu"))))
        network, schedule = self._placed(normalise, model), self._schedule(Method.SCRATCH, len(self.training))
        full_size = drawing(self.training, self.device, self.lesson.seed, mirror=self.lesson.mirror)

        def draw(places: NDArray[np.int64], epoch: float) -> tuple[Tensor, Tensor]:
            pixels, labels = full_size(places, epoch)
            if epoch < REDUCED_SHARE * schedule.epochs:
                pixels = functional.interpolate(pixels, round(REDUCED_SIDE * self._side), mode="bilinear")
            return pixels, labels

        curve = yield from self._fit(network, draw, schedule)
        sides = self._side, self._side
        config = configuration(model, arguments, self.labels, sides, IMAGENET_MEAN, IMAGENET_STD)
        return Pupil(model, network, config, round(schedule.epochs), curve)

    def _on(self, backbone: Installed) -> Job[Pupil]:
        yield Progress("Loading the backbone")
        model: Any = load_model(backbone)
        if not hasattr(model, "reset_classifier"):
            raise FoolprintError(f"{backbone.description.identity.title} cannot serve as a backbone.")
        fixed = model.pretrained_cfg.get("fixed_input_size")
        side = backbone.network_side if fixed else max(self._side, MIN_BACKBONE_SIDE)
        network = self._placed(Normalise(backbone.mean, backbone.std, side), model).requires_grad_(False)
        model.reset_classifier(0)
        head, epochs, curve = yield from self._head(network.eval())
        model.reset_classifier(len(self.labels))
        last = model.get_classifier()
        if not isinstance(last, nn.Linear | nn.Conv2d) or last.bias is None:
            raise FoolprintError(f"{backbone.description.identity.title} does not end in one plain layer.")
        last.weight.data, last.bias.data = head.weight.data.view(last.weight.shape), head.bias.data
        if self.lesson.method is Method.FULL:
            schedule = self._schedule(Method.FULL, len(self.training))
            draw = drawing(self.training, self.device, self.lesson.seed, mirror=self.lesson.mirror)
            curve = yield from self._fit(network.requires_grad_(), draw, schedule)
            epochs = round(schedule.epochs)
        sides = self._side, side
        config = configuration(model, backbone.model_args, self.labels, sides, backbone.mean, backbone.std)
        return Pupil(model, network.eval(), config, epochs, curve)

    def _head(self, backbone: nn.Module) -> Job[tuple[nn.Linear, int, tuple[LearningPoint, ...]]]:
        """The backbone sees each view once, and the loop then runs on its features."""
        embed = predicting_with(gradient_engine(backbone, self._side, self.device).logits, self.device)
        rng, shown = np.random.default_rng(self.lesson.seed), self.training
        mirrored = np.zeros(len(self.training), bool)
        for _ in range(1, min(MOST_VIEWS, ENOUGH_VIEWS // len(self.training))):
            shown += self.training.showing(varied(self.training.pixels, mirrored, rng))
        watched = self.held_out[: ENOUGH_VIEWS // 4]
        embedded = yield from logits_of(embed, shown + watched, "Looking at the pictures")
        features, unseen = torch.from_numpy(embedded).to(self.device).split([len(shown), len(watched)])
        labels, truths = (torch.from_numpy(each.labels).to(self.device) for each in (shown, watched))
        centre, spread = features.mean(dim=0), features.var(dim=0).mean().sqrt() + 1e-6
        features, unseen = (features - centre) / spread, (unseen - centre) / spread
        head = nn.Linear(features.shape[1], len(self.labels), device=self.device)
        nn.init.zeros_(head.weight)
        schedule = self._schedule(Method.HEAD, len(shown))
        curve = yield from fit(
            head,
            len(shown),
            lambda places, _: (features[places], labels[places]),
            schedule,
            self.lesson.seed,
            lambda: float((head(unseen).argmax(dim=1) == truths).float().mean()) if watched else None,
        )
        head.weight.data /= spread
        head.bias.data -= head.weight.data @ centre
        return head, round(schedule.epochs), curve

    def _schedule(self, method: Method, count: int) -> Schedule:
        usual = SCHEDULES[method]
        if method is Method.SCRATCH:
            usual = replace(usual, batch=max(16, min(usual.batch, 2 * batch_for(self._side), count // 4)))
        if self.lesson.epochs and method is self.lesson.method:
            return replace(usual, epochs=self.lesson.epochs)
        fewest = 0 if method is Method.FULL else MIN_STEPS // max(1, count // usual.batch)
        return replace(usual, epochs=max(usual.epochs, fewest))

    def _placed(self, normalise: Normalise, model: nn.Module) -> nn.Module:
        network = nn.Sequential(normalise, model).to(self.device)
        return network.to(memory_format=torch.channels_last)

    def _fit(self, network: nn.Module, draw: Draw, schedule: Schedule) -> Job[tuple[LearningPoint, ...]]:
        watched = self.held_out[: max(48, WATCHED_PIXELS // self._side**2)]
        predict = predicting_with(network, self.device)

        def check() -> float | None:
            if not watched:
                return None
            return float(np.mean(finish(logits_of(predict, watched, "")).argmax(axis=1) == watched.labels))

        return fit(network, len(self.training), draw, schedule, self.lesson.seed, check)


def drawing(
    pictures: Labelled,
    device: torch.device,
    seed: int,
    alter: Callable[[Tensor, Tensor], Tensor] = lambda pixels, _: pixels,
    *,
    vary: bool = True,
    mirror: bool = True,
) -> Draw:
    """Batches, shifted and mirrored if they `vary`. `alter` then gets their pixels and labels."""
    rng = np.random.default_rng([seed, 1])

    def draw(places: NDArray[np.int64], epoch: float) -> tuple[Tensor, Tensor]:
        batch = pictures[places]
        labels = torch.from_numpy(batch.labels).to(device)
        pixels = varied(batch.pixels, taking_turns(places, epoch) & mirror, rng) if vary else batch.pixels
        return alter(as_tensor(pixels, device), labels), labels

    return draw
