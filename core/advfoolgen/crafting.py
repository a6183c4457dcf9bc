"""One saved generator, as the maker of examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.advfoolgen.settings import GeneratorSettings, Kind
from core.attacks import Example, away_from, misfit
from core.classifiers.description import Identity
from core.errors import FoolprintError
from core.images.pixels import Pixels
from core.jobs import Job, Progress


@dataclass(frozen=True)
class Drawing:
    path: Path
    epoch: int
    settings: GeneratorSettings
    classifier: Identity
    model: str  # where that classifier is now
    noise: float
    draw: int
    is_quick = True

    def make(self, cleans: Sequence[Pixels], device: str) -> Job[list[Example]]:
        from core.advfoolgen.drawing import load_artist
        from core.classifiers.devices import choose_device
        from core.classifiers.prediction import resident

        predictor = yield from resident(self.model, device)
        if (problem := misfit(self.classifier, predictor.description.identity)) and not problem.usable:
            raise FoolprintError(problem.explanation)
        artist = load_artist(self.path, self.settings, self.classifier.side, choose_device(device))
        artist, examples = replace(artist, noise=self.noise), []
        # One at a time, so that a picture's pixels do not depend on its company.
        for clean in cleans:
            aim = away_from(predictor.description, predictor(clean[None])[0])
            examples.append(Example(clean, artist.draw(clean[None], self.draw)[0], self._made_by, aim))
            yield Progress("Drawing", len(examples), len(cleans))
        return examples

    @property
    def _made_by(self) -> str:
        name = f"{self.settings.title}, epoch {self.epoch}"
        if self.settings.kind is Kind.GAP:
            return f"{name}, {self.settings.budget}"
        return f"{name}, noise {self.noise:g}, draw {self.draw}"
