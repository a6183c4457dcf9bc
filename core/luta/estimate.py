"""How long training will take on this machine, before it starts."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from core.classifiers.installed import install
from core.jobs import Job, Progress, spell_duration
from core.luta.settings import MIN_PRINT_DRAWS, Choices, Recipe, Settings

# Reading a usual folder, naming the source and measuring on held-out pictures, in forward passes.
WORK_AROUND_TRAINING = 1000
# What a step spends besides its gradients: mostly on distortions, where it has them.
STEP_OVERHEAD = {Recipe.PAPER: 1.05, Recipe.FAST: 1.1, Recipe.PRINT: 1.25, Recipe.MARKED: 1.25}
USUAL_PICTURES = 1600
TIMING_SECONDS = 0.4


@dataclass(frozen=True)
class Pace:
    gradient_seconds: float
    forward_seconds: float
    side: int

    def seconds(self, settings: Settings, iteration: int, pictures: int = USUAL_PICTURES) -> float:
        fewest = MIN_PRINT_DRAWS if settings.recipe.is_for_printing else 2
        filled = min(1, max(fewest, pictures) / settings.batch)  # a few photos do not fill a batch
        gradients = filled * settings.pictures_by(iteration) * STEP_OVERHEAD[settings.recipe]
        return gradients * self.gradient_seconds + min(pictures, WORK_AROUND_TRAINING) * self.forward_seconds

    def estimate(self, settings: Settings, pictures: int = USUAL_PICTURES) -> str:
        """A range where the recipe may reach its goal early."""
        ends = sorted({settings.next_possible_end(0), settings.iterations})
        return "about " + " to ".join(spell_duration(self.seconds(settings, end, pictures)) for end in ends)


def measure_pace(model: str, device: str) -> Job[Pace]:
    installed = yield from install(model)
    yield Progress("Timing this machine")
    import torch

    from core.classifiers.gradients import gradient_engine
    from core.classifiers.loading import as_tensor, load_installed
    from core.luta.probe import cross_entropy

    classifier, side = load_installed(installed, device), installed.description.side
    usual = Choices().settings(side)
    engine = gradient_engine(classifier.network, side, classifier.device, usual.smoothing)
    count = min(engine.micro_batch, usual.batch)
    pixels = as_tensor(torch.randint(0, 256, (count, side, side, 3), dtype=torch.uint8), classifier.device)
    labels = torch.zeros(count, dtype=torch.int64, device=classifier.device)

    def time_each(work: Callable[[], torch.Tensor]) -> Job[float]:
        """The best of several tries: the first includes set-up, and others may meet a busy moment."""
        tries: list[float] = []
        while len(tries) < 3 or sum(tries[1:]) < TIMING_SECONDS:
            start = time.perf_counter()
            work().sum().item()
            tries.append(time.perf_counter() - start)
            yield Progress("Timing this machine")
        return min(tries) / count

    gradient = yield from time_each(lambda: engine.gradients(pixels, cross_entropy, labels)[1])
    return Pace(gradient, (yield from time_each(lambda: engine.logits(pixels))), side)
