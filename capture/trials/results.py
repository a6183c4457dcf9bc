"""A trial's figures. Frames of one print are correlated, so overall each print counts once."""

import statistics
from dataclasses import dataclass

from capture.reading import Mode
from capture.trials.trial import Held, Print, Showing, Trial
from core.classifiers.verdicts import Verdict
from core.metrics import Rate, rate, wilson_interval
from core.sheets.code import Role

METRICS = {
    "clean_accuracy": "Clean accuracy",
    "fooling": "Fooling",
    "error": "Untargeted error",
    "destruction": "Destruction rate",
}
MODE_WORDS = {Mode.SQUARE: "central square, not rectified", Mode.MARKED: "marked sheets, rectified"}


@dataclass(frozen=True)
class PrintResult:
    """Each rate is over this print's frames."""

    print: Print
    clean: Showing
    adversarial: Showing
    fooled_on_screen: bool | None  # None where the print's own pixels are not at hand
    rates: dict[str, Rate | None]


@dataclass(frozen=True)
class OverPrints:
    share: float
    prints: int

    @property
    def interval(self) -> tuple[float, float]:
        """As if each print were a single yes or no, which overstates the spread and never understates it."""
        return wilson_interval(self.share, self.prints)

    @property
    def detail(self) -> str:
        low, high = self.interval
        return (
            f"{self.prints} {'print' if self.prints == 1 else 'prints'}; 95% interval {low:.0%} to {high:.0%}"
        )


@dataclass(frozen=True)
class TrialResults:
    classifier: str
    mode: Mode
    colour_corrected: bool
    simulated: bool
    prints: tuple[PrintResult, ...]
    notes: tuple[str, ...]

    def overall(self, metric: str) -> OverPrints | None:
        shares = [found.value for result in self.prints if (found := result.rates[metric])]
        return OverPrints(statistics.fmean(shares), len(shares)) if shares else None

    @property
    def refined(self) -> int:
        return sum(result.print.refined for result in self.prints)

    @property
    def conditions(self) -> str:
        """What must stand beside any of these figures."""
        facts = ["Simulated printer and camera"] * self.simulated + [self.classifier, MODE_WORDS[self.mode]]
        facts += ["colour corrected"] * self.colour_corrected
        facts += sorted({result.print.made_by for result in self.prints} - {""})
        facts += [f"{self.refined} of {len(self.prints)} refined, not universal"] * bool(self.refined)
        return " · ".join(facts)


def conclude(trial: Trial) -> TrialResults:
    shown = [each for each in trial.prints.values() if any(trial.frames_of(Held(each.key, r)) for r in Role)]
    reader, results = trial.reader, tuple(_result(trial, each) for each in shown)
    return TrialResults(
        reader.title, reader.mode, reader.correct_colour, trial.simulated, results, tuple(trial.notes)
    )


def _result(trial: Trial, shown: Print) -> PrintResult:
    clean, adversarial = (trial.showings.get(Held(shown.key, role), Showing()) for role in Role)
    verdicts = [shown.aim.judge(label) for label in adversarial.labels]
    clean_accuracy = rate(shown.aim.judge(label) is Verdict.SOURCE for label in clean.labels)
    right_on_paper = clean_accuracy is not None and clean_accuracy.value > 0.5
    fooled_on_screen, worked_on_screen = None, False
    if shown.key in trial.on_screen:
        before, after = trial.on_screen[shown.key]
        fooled_on_screen = after is Verdict.TARGET
        worked_on_screen = before is Verdict.SOURCE and after is not Verdict.SOURCE
    rates = {
        "clean_accuracy": clean_accuracy,
        "fooling": rate(verdict is Verdict.TARGET for verdict in verdicts if shown.aim.target),
        "error": rate(verdict is not Verdict.SOURCE for verdict in verdicts if right_on_paper),
        # Kurakin et al. (2016): of the attacks that work on screen, those that printing undoes.
        "destruction": rate(verdict is Verdict.SOURCE for verdict in verdicts if worked_on_screen),
    }
    return PrintResult(shown, clean, adversarial, fooled_on_screen, rates)
