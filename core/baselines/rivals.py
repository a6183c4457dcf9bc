"""The four rivals that need no training, as makers of examples. Needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from core.attacks import Example, away_from
from core.classifiers.description import Identity
from core.errors import FoolprintError
from core.images.pixels import Pixels
from core.jobs import Job, Progress

PREFIX = "rival:"
ETA = 8  # grey levels, for the rivals with an l-inf bound


class Rival(StrEnum):
    FGSM = "fgsm"
    I_FGSM = "i-fgsm"
    DEEPFOOL = "deepfool"
    CARLINI_WAGNER = "carlini-wagner"

    @classmethod
    def called(cls, text: str) -> "Rival":
        if (name := text.removeprefix(PREFIX).lower()) not in tuple(cls):
            raise FoolprintError(f'There is no rival "{name}". Choose from: {", ".join(cls)}.')
        return cls(name)

    @property
    def words(self) -> str:
        return ("FGSM", "I-FGSM", "DeepFool", "Carlini-Wagner")[list(Rival).index(self)]

    @property
    def is_bounded(self) -> bool:
        """The others look for the smallest change that works."""
        return self in (Rival.FGSM, Rival.I_FGSM)


@dataclass(frozen=True)
class Rivalry:
    rival: Rival
    classifier: Identity
    is_quick = False

    def make(self, cleans: Sequence[Pixels], device: str) -> Job[list[Example]]:
        yield Progress("Loading the classifier")
        from core.baselines.searching import attack_with
        from core.classifiers.loading import resident_classifier

        classifier, examples = resident_classifier(self.classifier, device), list[Example]()
        made_by = self.rival.words + (f", l-inf {ETA}" if self.rival.is_bounded else ", least l2")
        for clean in cleans:
            yield Progress(f"Running {self.rival.words}", len(examples), len(cleans) * (len(cleans) > 1))
            logits = classifier.logits(clean[None])
            attacked = attack_with(self.rival, classifier, clean[None], logits.argmax(axis=1))
            examples.append(
                Example(clean, attacked[0], made_by, away_from(classifier.description, logits[0]))
            )
        return examples
