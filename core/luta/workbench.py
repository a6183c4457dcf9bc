"""A loaded classifier with its training and held-out pictures: all that a recipe works with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.classifiers.description import Label
from core.classifiers.gradients import gradient_engine
from core.classifiers.installed import Installed
from core.classifiers.loading import load_installed, predicting_with
from core.images.dataset import Item
from core.images.store import PictureStore
from core.jobs import Job, Progress
from core.luta.material import Gatherer, Material
from core.luta.perturbation import Perturbation
from core.luta.probe import Pool, Probe
from core.luta.settings import Settings
from core.metrics import Results, Scorer
from core.runs.manifest import Inputs


@dataclass(frozen=True)
class Workbench:
    gatherer: Gatherer
    material: Material
    probe: Probe

    def measure(self, attack: Perturbation) -> Job[Results]:
        """On the held-out pictures."""
        scorer = yield from self.score(attack, self.material.held_out_sources, self.material.held_out_others)
        return scorer.results()

    def score(self, attack: Perturbation, sources: Sequence[Item], others: Sequence[Item]) -> Job[Scorer]:
        scorer, done = Scorer(attack, self.gatherer.predict), 0
        for items in (sources, others):
            for part in self.probe.micro_batches(len(items)):
                pictures = self.gatherer.store.take([item.row for item in items[part]])
                if items is sources:
                    scorer.add_sources(pictures)
                else:
                    scorer.add_others(pictures, [item.file.label for item in items[part]])
                done += len(pictures)
                yield Progress("Measuring on held-out pictures", done, len(sources) + len(others))
        return scorer


def set_up(
    installed: Installed, device: str, store: PictureStore, inputs: Inputs, target: Label, settings: Settings
) -> Job[Workbench]:
    yield Progress("Loading the classifier")
    classifier = load_installed(installed, device)
    engine = gradient_engine(classifier.network, store.side, classifier.device, settings.smoothing)
    predict = predicting_with(engine.logits, classifier.device)
    gatherer = Gatherer(classifier.description, predict, engine.micro_batch, store)
    material = yield from gatherer.gather(inputs, target, settings)
    source_rows = np.array([item.row for item in material.sources], np.int64)
    other_rows = np.array([item.row for item in material.others], np.int64)
    sources = Pool(source_rows, np.full_like(source_rows, target.index), is_source=True)
    others = Pool(other_rows, np.array(material.other_labels, np.int64), is_source=False)
    return Workbench(gatherer, material, Probe(engine, classifier.device, store, sources, others))
