"""Will it survive printing? A short trial on the rehearsal camera, before any paper is spent."""

from collections.abc import Sequence
from dataclasses import dataclass

from capture.reading import Mode
from capture.trials.results import TrialResults, conclude
from capture.trials.scoring import Judge, rehearse
from capture.trials.trial import Trial, prints_of
from core.attacks import Attack, Example
from core.classifiers.verdicts import Verdict
from core.jobs import Job
from core.metrics import Rate, rate
from core.sheets.code import Role
from core.sheets.options import SheetOptions

MAX_PRINTS, FRAMES = 8, 16
GOOD_ENOUGH = 0.7


@dataclass(frozen=True)
class Forecast:
    on_screen: Rate | None  # of the pictures tried
    on_paper: float  # simulated, like the next
    clean_on_paper: float | None
    results: TrialResults

    @property
    def is_doubtful(self) -> bool:
        return self.on_paper < GOOD_ENOUGH

    @property
    def on_screen_in_words(self) -> str:
        if self.on_screen is None:
            return "not measured"
        if self.on_screen.count == 1:
            return "fooled" if self.on_screen.hits else "not fooled"
        return f"{self.on_screen.hits} of {self.on_screen.count} fooled"


def forecast(
    examples: Sequence[tuple[str, Example]], attack: Attack, options: SheetOptions, judge: Judge
) -> Job[Forecast]:
    prints = prints_of(examples[:MAX_PRINTS])
    trial = Trial(judge.reader(Mode.suiting(options.layout)), prints, simulated=True)
    takes = max(3, FRAMES // len(prints))
    results = conclude((yield from rehearse(trial, attack, options, takes)))
    on_screen = rate(bool(result.fooled_on_screen) for result in results.prints)
    clean = trial.share_of_takes(Role.CLEAN, Verdict.SOURCE, takes) if options.with_clean else None
    return Forecast(on_screen, trial.share_of_takes(Role.ADVERSARIAL, Verdict.TARGET, takes), clean, results)
