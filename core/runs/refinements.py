"""Pictures refined one by one. They are kept with their run, so every output of one has the same pixels."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.attacks import Crafted, Example, complete
from core.classifiers.description import Identity
from core.classifiers.installed import install
from core.images.pixels import Pixels
from core.images.reading import read_picture, write_png
from core.jobs import Job, Progress, as_part
from core.runs.run import LutaRun
from core.runs.store import require_same_weights

STAGE = "Refining"


@dataclass(frozen=True, eq=False)
class Refining:
    run: LutaRun
    model: str | None = None  # where its classifier is now
    is_quick = False

    @property
    def classifier(self) -> Identity:
        return self.run.manifest.classifier

    def make(self, cleans: Sequence[Pixels], device: str) -> Job[list[Example]]:
        """Each picture is saved as soon as it is done, and never refined twice."""
        examples, side = [self.run.attack.example(clean) for clean in cleans], self.classifier.side
        missing = {self._path(each): each.clean for each in examples if not self._path(each).exists()}
        if missing:
            installed = yield from install(self.model or self.classifier.name)
            require_same_weights(self.run.manifest, installed.description.identity, "refine")
            yield Progress("Loading the classifier")
            from core.classifiers.gradients import gradient_engine
            from core.classifiers.loading import resident_classifier
            from core.luta.refine import SMOOTHING, refine

            classifier = resident_classifier(installed.description.identity, device)
            engine = gradient_engine(classifier.network, side, classifier.device, SMOOTHING)
            for number, (path, clean) in enumerate(missing.items()):
                job = refine(engine, classifier.device, clean, self.run.attack)
                write_png(path, (yield from as_part(number, len(missing), STAGE, job)))
        return [
            replace(
                each,
                adversarial=read_picture(self._path(each), side),
                made_by=f"{each.made_by}, refined (not universal)",
                refined=True,
            )
            for each in examples
        ]

    def _path(self, universal: Example) -> Path:
        """Covers the perturbation too, so that a run which trains further is refined afresh."""
        key = hashlib.sha256(universal.clean.tobytes() + universal.adversarial.tobytes()).hexdigest()[:24]
        return self.run.refinements_folder / f"{key}.png"


def refine_pictures(run: LutaRun, cleans: Sequence[Pixels], device: str) -> Job[Crafted]:
    return complete(Crafted(Refining(run)), cleans, device)
