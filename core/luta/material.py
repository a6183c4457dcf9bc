"""Choosing what a run trains on and what it is measured on."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.classifiers.description import Description, Label
from core.classifiers.verdicts import Aim, Guess, Predict, top_guesses
from core.errors import FoolprintError
from core.images.dataset import DistinctReader, Item, sample, split
from core.images.folders import find_class_pictures, find_pictures, no_pictures_in
from core.images.store import PictureStore
from core.jobs import Job, Progress
from core.luta.settings import Settings
from core.runs.manifest import Inputs

MAX_HELD_OUT_SOURCES, MAX_HELD_OUT_OTHERS = 100, 200
PICTURES_TO_NAME_THE_SOURCE = 60
MIN_SOURCE_LABEL_SHARE, CLOSE_RUNNER_UP = 0.04, 0.12


@dataclass(frozen=True)
class Material:
    aim: Aim
    sources: list[Item]
    others: list[Item]
    other_labels: list[int]
    held_out_sources: list[Item]
    held_out_others: list[Item]
    notes: tuple[str, ...]
    sha256: str  # of every picture and its role, to notice a folder that changed before resuming

    @property
    def fingerprints(self) -> np.ndarray:
        return np.stack([item.fingerprint for item in self.sources + self.others])


@dataclass(frozen=True)
class Gatherer:
    classes: Description
    predict: Predict
    batch: int
    store: PictureStore

    def gather(self, inputs: Inputs, target: Label, settings: Settings) -> Job[Material]:
        notes: list[str] = []
        reader = DistinctReader(self.classes.side)
        source_class = self.classes.find(inputs.source_class) if inputs.source_class else None
        other_files = sample(
            (
                file
                for file in find_pictures(inputs.others, self.classes)
                if file.label not in (target.index, source_class.index if source_class else -1)
            ),
            "non-source",
            notes,
        )
        candidate_files = find_pictures(inputs.sources, self.classes)
        if source_class:
            of_class = list(find_class_pictures(inputs.sources, self.classes, [source_class]))
            # Beside the class's own folder, one with an unknown name holds something else.
            candidate_files = iter(
                [file for file in of_class if file.label == source_class.index] or of_class
            )
        source_files = sample(candidate_files, "source", notes)
        found = yield from reader.load(source_files, self.store, "Reading source pictures")
        if not found:
            raise FoolprintError(reader.failures[0]) if reader.failures else no_pictures_in(inputs.sources)
        sources, held_out_sources = split(found, self.store, MAX_HELD_OUT_SOURCES)
        if any(item.file.for_testing for item in held_out_sources):
            notes.append("The source's own val or test folder gives the held-out pictures.")
        aim = Aim((yield from self._source_labels(sources, source_class, target)), target)

        other_files = [file for file in other_files if file.label not in aim.indices]
        found = yield from reader.load(other_files, self.store, "Reading other pictures")
        candidates, held_out_others = split(found, self.store, MAX_HELD_OUT_OTHERS)
        others: list[tuple[Item, int]] = []
        if source_class and inputs.others == inputs.sources and not other_files:
            notes.append("The dataset has no third class, so leakage is neither suppressed nor measured.")
        elif inputs.others and settings.suppress_leakage:
            others = yield from self._usable_others(candidates, aim, settings.min_confidence)
        return Material(
            aim,
            sources,
            [item for item, _ in others],
            [label for _, label in others],
            held_out_sources,
            held_out_others,
            (*notes, *reader.notes()),
            self._digest(sources, held_out_sources, candidates, held_out_others),
        )

    def _digest(self, *groups: list[Item]) -> str:
        joined = (b"".join(self.store.digests[item.row] for item in group) for group in groups)
        return hashlib.sha256(b"|".join(joined)).hexdigest()

    def _source_labels(self, items: list[Item], given: Label | None, target: Label) -> Job[tuple[Label, ...]]:
        named = Counter(given.index if given else item.file.label for item in items)
        answers = yield from self._guesses(items[:PICTURES_TO_NAME_THE_SOURCE], "Looking at the source")
        seen = Counter(best.label.index for best, *_ in answers)
        # A folder called "library" may hold cats, so its name counts only if the classifier ever agrees.
        if given or (None not in named and seen.keys() & named.keys()):
            indices = [index for index, _ in named.most_common() if index is not None]
        else:
            # Close runners-up count too: one photo of a tabby is an Egyptian cat in the next frame.
            seen.update(
                g.label.index for _, *rest in answers for g in rest if g.confidence >= CLOSE_RUNNER_UP
            )
            first = Counter(best.label.index for best, *_ in answers).most_common(1)[0][0]
            often = [
                index for index, count in seen.most_common() if count >= MIN_SOURCE_LABEL_SHARE * len(answers)
            ]
            indices = [first, *(index for index in often if index not in (first, target.index))]
        if target.index in indices:
            raise FoolprintError(f'The target equals the source: these pictures already are "{target.name}".')
        return tuple(map(self.classes.label, indices))

    def _usable_others(
        self, items: list[Item], aim: Aim, min_confidence: float
    ) -> Job[list[tuple[Item, int]]]:
        """Section 5.1's filter. A picture with no label has the classifier's clean prediction for one."""
        doubtful = [item for item in items if min_confidence or item.file.label is None]
        found = [best for best, *_ in (yield from self._guesses(doubtful, "Looking at the other pictures"))]
        guesses = {item.row: guess for item, guess in zip(doubtful, found, strict=True)}
        # As for the source, one folder's name counts only if the classifier ever agrees.
        named = {item.file.label for item in items}
        misnamed = len(named) == 1 and not named & {guess.label.index for guess in found}
        usable = []
        for item in items:
            guess = guesses.get(item.row) or Guess(self.classes.label(item.file.label or 0), 1.0)
            label = guess.label.index
            if (
                label not in aim.indices
                and (misnamed or item.file.label in (None, label))
                and guess.confidence >= min_confidence
            ):
                usable.append((item, label))
        if not usable:
            unsure = (
                f", or not classified correctly at {min_confidence:.0%} confidence" if min_confidence else ""
            )
            raise FoolprintError(
                "No non-source pictures are left: the folder is empty, or each picture is of the source or "
                f"target class, a copy of a source picture{unsure}."
            )
        return usable

    def _guesses(self, items: Sequence[Item], stage: str) -> Job[list[tuple[Guess, ...]]]:
        guesses: list[tuple[Guess, ...]] = []
        for start in range(0, len(items), self.batch):
            logits = self.predict(self.store.take([item.row for item in items[start : start + self.batch]]))
            if not np.isfinite(logits).all():
                raise FoolprintError(
                    "The classifier answers NaN for a clean picture: its weights are damaged."
                )
            guesses += [top_guesses(row, self.classes) for row in logits]
            yield Progress(stage, start, len(items))
        return guesses
