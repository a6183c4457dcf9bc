"""Pictures refined one by one. They are kept with their run, so every output of one has the same pixels."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from core.attacks import Attack, Example
from core.classifiers.description import Identity
from core.classifiers.installed import install
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.images.pixels import Pixels
from core.images.reading import read_picture, write_png
from core.jobs import Job, Progress, as_part
from core.runs.store import Run

STAGE = "Refining"


@dataclass(frozen=True, eq=False)
class Refined:
    """An attack with some pictures refined. Any other picture gets the universal attack."""

    universal: Attack
    pictures: Mapping[str, Pixels] = field(default_factory=dict)

    @property
    def classifier(self) -> Identity:
        return self.universal.classifier

    @property
    def aim(self) -> Aim:
        return self.universal.aim

    def key(self, clean: Pixels) -> str:
        """Covers the perturbation too, so that a run which trains further is refined afresh."""
        return hashlib.sha256(
            clean.tobytes() + self.universal.example(clean).adversarial.tobytes()
        ).hexdigest()[:24]

    def has(self, clean: Pixels) -> bool:
        return bool(self.pictures) and self.key(clean) in self.pictures

    def example(self, clean: Pixels, strength: float = 1.0) -> Example:
        example = self.universal.example(clean, strength)
        if not self.has(clean):
            return example
        change = self.pictures[self.key(clean)].astype(np.int16) - clean
        adversarial = np.clip(clean + np.rint(change * strength), 0, 255).astype(np.uint8)
        made_by = f"{example.made_by}, refined (not universal)"
        return replace(example, adversarial=adversarial, made_by=made_by, refined=True)


def refine_pictures(run: Run, cleans: Sequence[Pixels], device: str) -> Job[Refined]:
    """Each picture is saved as soon as it is done, and never refined twice."""
    refined, made_for = Refined(run.attack), run.manifest.classifier
    paths = {key: run.refinements_folder / f"{key}.png" for key in map(refined.key, cleans)}
    missing = {refined.key(clean): clean for clean in cleans if not paths[refined.key(clean)].exists()}
    if missing:
        installed = yield from install(made_for.name)
        if installed.description.identity.weights_sha256 != made_for.weights_sha256:
            raise FoolprintError(f"Cannot refine: the run was trained on other weights of {made_for.title}.")
        yield Progress("Loading the classifier")
        from core.classifiers.gradients import gradient_engine
        from core.classifiers.loading import load_installed
        from core.luta.refine import SMOOTHING, refine

        classifier = load_installed(installed, device)
        engine = gradient_engine(classifier.network, made_for.side, classifier.device, SMOOTHING)
        for number, (key, clean) in enumerate(missing.items()):
            job = refine(engine, classifier.device, clean, run.attack)
            write_png(paths[key], (yield from as_part(number, len(missing), STAGE, job)))
    return replace(refined, pictures={key: read_picture(path, made_for.side) for key, path in paths.items()})
