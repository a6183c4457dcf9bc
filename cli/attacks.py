"""The attack that a command line names: a saved run of any kind, or a rival that needs none."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cli.pictures import in_batches
from cli.terminal import tell, with_progress
from core.attacks import Attack, Crafted, Example, complete, misfit
from core.baselines import rivals
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.installed import install
from core.classifiers.prediction import Predictor, open_predictor
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.files import as_text
from core.images.folders import PictureFile
from core.images.pixels import Pixels
from core.runs.refinements import Refining
from core.runs.run import GeneratorRun, LutaRun, Run
from core.runs.store import open_run
from core.sheets.layout import require_printable


@dataclass(frozen=True)
class Chosen:
    attack: Attack
    run: Run | None
    model: str
    device: str

    @property
    def aim(self) -> Aim | None:
        """Only LUTA has one for all pictures."""
        return self.run.manifest.aim if isinstance(self.run, LutaRun) else None

    def predictor(self) -> Predictor:
        """Says so if it is not what the attack was made for."""
        predictor = with_progress(open_predictor(self.model, self.device))
        if problem := misfit(self.attack.classifier, predictor.description.identity):
            tell(problem.explanation)
        return predictor

    def examples(self, cleans: Sequence[Pixels], strength: float) -> list[Example]:
        attack = self.attack
        if isinstance(attack, Crafted):
            attack = with_progress(complete(attack, cleans, self.device))
        return [attack.example(clean, strength) for clean in cleans]

    def named_examples(self, files: Sequence[PictureFile], strength: float) -> list[tuple[str, Example]]:
        """With no files, of the pictures that are kept with the run."""
        require_printable(len(files))
        named: list[tuple[str, Pixels]] = []
        if files:

            def keep(read: Sequence[PictureFile], cleans: Sequence[Pixels]) -> None:
                named.extend(zip((as_text(file.relative.name) for file in read), cleans, strict=True))

            in_batches(files, self.attack.classifier.side, "Reading pictures", keep)
        elif self.run:
            named += zip(self.run.manifest.gallery.names, self.run.gallery, strict=False)
        else:
            raise FoolprintError("A rival keeps no pictures, so name some.")
        examples = self.examples([pixels for _, pixels in named], strength)
        return [(name, example) for (name, _), example in zip(named, examples, strict=True)]


def choose(
    name: Path,
    model: str | None,
    device: str,
    *,
    refine: bool = False,
    epoch: int | None = None,
    noise: float | None = None,
    draw: int | None = None,
) -> Chosen:
    run = None if str(name).startswith(rivals.PREFIX) else open_run(name)
    model = model or (run.manifest.classifier.name if run else DEFAULT_CLASSIFIER)
    if refine and not isinstance(run, LutaRun):
        raise FoolprintError("Only a LUTA run can be refined. The other attacks suit each picture already.")
    if isinstance(run, GeneratorRun):
        return Chosen(Crafted(run.craft(epoch, noise, draw or 0, model)), run, model, device)
    if (epoch, noise, draw) != (None, None, None):
        raise FoolprintError("Only a generator takes --epoch, --noise or --draw.")
    if run:
        return Chosen(Crafted(Refining(run, model)) if refine else run.attack, run, model, device)
    rival = rivals.Rival.called(str(name))
    identity = with_progress(install(model)).description.identity
    return Chosen(Crafted(rivals.Rivalry(rival, identity)), None, model, device)
