"""The AdvFoolGen paper's analysis: how a generator's epochs differ, and what that does to a defence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.advfoolgen.material import MOST_TRAINING
from core.advfoolgen.settings import SMALL_SIDE
from core.classifiers.description import Description
from core.defences.catalogue import Defence
from core.effects import Effect
from core.errors import FoolprintError
from core.experiments.arena import RETRAINING
from core.experiments.contest import PRESETS, SECTION, Preset, effect_columns
from core.experiments.experiment import Context, Cost, Experiment, Finished, grouped
from core.experiments.report import Chart, Heat, Lines, Report, Series, Table, Value, percent, rate_columns
from core.experiments.setup import Setup
from core.jobs import Job
from core.luta.records import Status
from core.luta.settings import Effort
from core.metrics import Rate
from core.runs.run import Tensors
from core.runs.store import open_generator_run

SLOTS = 4  # epochs, evenly spread, that are compared
DEFENCES = (Defence.RETRAINING, Defence.EXTRA_CLASS)


@dataclass(frozen=True)
class Latents:
    epoch: int
    mu: tuple[float, float]  # the mean and the deviation
    sigma: tuple[float, float]


@dataclass(frozen=True)
class Cloud:
    name: str
    effect: Effect
    spread: float  # against the clean pictures'
    overlaps: tuple[float, ...]  # with each cloud


@dataclass(frozen=True, kw_only=True)
class Found:
    """The analysis has the arrays `mu` and `log_sigma`, a row of bin centres over each epoch's shares of the
    values, and `points`, each cloud projected. A defence has the rest.
    """

    latents: tuple[Latents, ...] = ()
    clouds: tuple[Cloud, ...] = ()
    defended_epoch: int = 0
    accuracy: Rate | None = None
    attacks: tuple[tuple[str, Effect], ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inquiry:
    model: str
    folder: str
    preset: Preset
    defence: Defence = Defence.NONE  # with none, it is the analysis
    slot: int = 0

    @property
    def name(self) -> str:
        return (
            "latents and clouds"
            if self.defence is Defence.NONE
            else f"{self.defence.lower()}, {self.slot + 1}"
        )

    @property
    def cost(self) -> Cost:
        work = 2 * MOST_TRAINING * self.preset.retraining_epochs * RETRAINING
        return Cost(10 * self.preset.tested, work, work, for_side=SMALL_SIDE)

    def check(self, classes: Description, setup: Setup) -> None:
        manifest = open_generator_run(Path(self.folder)).manifest
        if not manifest.settings.has_control or manifest.status is Status.UNFINISHED:
            raise FoolprintError("This experiment takes a finished AdvFoolGen run.")
        if manifest.classifier.side != classes.side:
            raise FoolprintError(
                f"{classes.identity.title} does not take this run's {manifest.classifier.side} px."
            )

    def run(self, context: Context) -> Job[tuple[Found, Tensors]]:
        from core.experiments.inquiries import inquire

        return inquire(self, context)


def compared_epochs(epochs: int) -> list[int]:
    return [max(1, math.ceil(epochs * slot / (SLOTS - 1))) for slot in range(SLOTS)]


def _plan(setup: Setup) -> list[Inquiry]:
    subject = setup.models[0], setup.runs[0], PRESETS[setup.effort]
    return [
        Inquiry(*subject),
        *(Inquiry(*subject, defence, slot) for defence in DEFENCES for slot in range(SLOTS)),
    ]


def _analysis(facts: Found, arrays: Tensors) -> tuple[list[Table], list[Chart]]:
    shown = compared_epochs(len(facts.latents))

    def histograms(symbol: str, name: str) -> Lines:
        bins, *shares = arrays[name].tolist()
        series = [Series(f"Epoch {epoch}", bins, shares[epoch - 1]) for epoch in dict.fromkeys(shown)]
        return Lines(f"{symbol} by epoch", symbol, "Share of values", series)

    names = [cloud.name for cloud in facts.clouds]
    dots = [Series(name, *points.T.tolist()) for name, points in zip(names, arrays["points"], strict=True)]
    charts: list[Chart] = [
        histograms("μ", "mu"),
        histograms("log σ", "log_sigma"),
        Lines("The classifier's features", "First principal component", "Second", dots, dots=True),
        Heat("Overlap", "% (100: not told apart)", "", names, "", names, [c.overlaps for c in facts.clouds]),
    ]
    columns = "μ mean", "μ deviation", "σ mean", "σ deviation"
    latents: list[dict[str, Value]] = [
        {"Epoch": e.epoch, **dict(zip(columns, e.mu + e.sigma, strict=True))} for e in facts.latents
    ]
    clouds: list[dict[str, Value]] = [
        {
            "Images": cloud.name,
            "Spread": cloud.spread,
            **effect_columns(cloud.effect),
            **{f"Overlap % with {name}": share for name, share in zip(names, cloud.overlaps, strict=True)},
        }
        for cloud in facts.clouds
    ]
    return [Table("Clouds", clouds), Table("Latents", latents)], charts


def _report(setup: Setup, done: Sequence[Finished[Inquiry, Found]]) -> Report:
    tables: list[Table] = []
    charts: list[Chart] = []
    rows: list[dict[str, Value]] = []
    for defence, group in grouped(done, lambda each: each.cell.defence).items():
        if defence is Defence.NONE:
            tables, charts = _analysis(group[0].facts, group[0].arrays)
            continue
        by_epoch = {f"Epoch {each.facts.defended_epoch}": each.facts for each in group}
        values = [[percent(effect.error) for _, effect in facts.attacks] for facts in by_epoch.values()]
        attackers = [name for name, _ in group[0].facts.attacks]
        charts.append(
            Heat(defence, "% fooled", "Defended against", list(by_epoch), "Attacking", attackers, values)
        )
        rows += [
            {"Defence": defence, "Defended against": epoch, "Attacking": name}
            | effect_columns(effect)
            | rate_columns("Clean accuracy", facts.accuracy)
            for epoch, facts in by_epoch.items()
            for name, effect in facts.attacks
        ]
    notes = [
        "Spread is a set's root mean square distance from its centre, in the classifier's last features, "
        "against the clean pictures'.",
        "Overlap is twice the share of images whose nearest neighbour is of the other set, made from other "
        "pictures. 100 means that two sets cannot be told apart.",
        "Fooling is on held-out pictures that were right when clean. The extra class counts as detected.",
        *dict.fromkeys(note for each in done for note in each.facts.notes),
    ]
    return Report([*[Table("Epochs", rows)] * bool(rows), *tables], charts, notes)


EXPERIMENT = Experiment(
    name="persistence",
    title="Why it persists",
    origin="Section 5",
    section=SECTION,
    question="Does a defence against one epoch stop the next?",
    asks=("runs", "models", "data", "effort", "seed"),
    takes_one_attack=True,
    defaults=Setup(effort=Effort.QUICK),
    facts=Found,
    plan=_plan,
    report=_report,
)
