"""AdvFoolGen and its five rivals against each defence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.advfoolgen.material import MOST_TRAINING
from core.advfoolgen.settings import QUERY_PAIRS, SMALL_EPOCH, SMALL_SIDE
from core.classifiers.description import Description
from core.defences.catalogue import Defence
from core.effects import Effect
from core.errors import FoolprintError
from core.experiments.contest import PRESETS, SECTION, Contender, Preset, effect_columns
from core.experiments.experiment import Context, Cost, Experiment, Finished
from core.experiments.report import Heat, Pictures, Report, Table, Value, percent, rate_columns
from core.experiments.setup import Setup
from core.jobs import Job
from core.luta.settings import Effort
from core.metrics import Rate
from core.runs.run import Tensors

# In gradients of the classifier: what a generator's own step takes for a picture, and a step of retraining.
DRAWING, RETRAINING = 1.5, 1.6


@dataclass(frozen=True)
class Fought:
    """With no defence its array, `pictures`, is one clean picture and what the attack makes of it."""

    accuracy: Rate  # of the defended classifier, on clean pictures
    fresh: Effect
    other: Effect | None  # a rival that adapts, or the very epoch that was defended against
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Bout:
    model: str
    contender: Contender
    defence: Defence
    preset: Preset

    @property
    def name(self) -> str:
        return f"{self.contender} against {self.defence.lower()}".removesuffix(" against none")

    @property
    def cost(self) -> Cost:
        preset, contender, defence = self.preset, self.contender, self.defence
        steps = preset.search_steps
        per_picture = {"FGSM": 2, "I_FGSM": 12, "DEEPFOOL": 2 * steps, "CARLINI_WAGNER": 3 * steps}.get(
            contender.name, 1
        )
        work: float = per_picture * (preset.tested + preset.attacked * (defence is Defence.RETRAINING))
        if defence is Defence.NONE and contender.rival is None and contender is not Contender.CONTROL:
            asking = QUERY_PAIRS if contender is Contender.QUERY_ONLY else 1
            work += preset.generator_epochs * SMALL_EPOCH * (asking + DRAWING * (1 + contender.has_epochs))
        elif contender is Contender.GAP:
            work += preset.adapting_epochs * SMALL_EPOCH * (1 + DRAWING)
        if defence.learns_from_the_attack:
            work += 2 * MOST_TRAINING * preset.retraining_epochs * RETRAINING
        if defence is Defence.ADVERSARIAL and contender is Contender.ADVFOOLGEN:
            work += MOST_TRAINING * preset.adversarial_epochs * (preset.adversarial_steps + 2) * RETRAINING
        return Cost(3 * preset.tested, work, work, for_side=SMALL_SIDE)

    def check(self, classes: Description, setup: Setup) -> None:
        """The first bout reads the pictures, and so refuses at once."""

    def run(self, context: Context) -> Job[tuple[Fought, Tensors]]:
        from core.experiments.bouts import fight

        return fight(self, context)


def _plan(setup: Setup) -> list[Bout]:
    if len(setup.models) > 1:
        raise FoolprintError("The arena takes one classifier.")
    return [
        Bout(setup.models[0], contender, defence, PRESETS[setup.effort])
        for contender in Contender
        for defence in Defence
        if contender is not Contender.QUERY_ONLY or setup.effort is not Effort.QUICK
    ]


def _images(bout: Bout, *, is_fresh: bool) -> str:
    if bout.defence is Defence.NONE:
        return "initial"
    if bout.contender.has_epochs:
        return "another epoch" if is_fresh else "the epoch defended against"
    return "made against the original" if is_fresh else "made against the defended"


def _report(setup: Setup, done: Sequence[Finished[Bout, Fought]]) -> Report:
    found = {(each.cell.contender, each.cell.defence): each.facts for each in done}
    contenders = list(dict.fromkeys(contender for contender, _ in found))

    def matrix(title: str, read: Callable[[Contender, Fought], Rate | None]) -> Heat:
        values = [
            [percent(read(c, found[c, d])) if (c, d) in found else None for d in Defence] for c in contenders
        ]
        return Heat(title, "% of pictures", "", contenders, "Defence", list(Defence), values)

    def adapted(contender: Contender, facts: Fought) -> Effect:
        return facts.fresh if contender.has_epochs else facts.other or facts.fresh

    heats = [
        matrix("Fooling, with fresh images", lambda _, facts: facts.fresh.error),
        matrix("Fooling, where the rivals adapt", lambda *both: adapted(*both).error),
        matrix("Clean accuracy", lambda _, facts: facts.accuracy),
    ]
    if done[0].facts.fresh.top5_error:
        heats += [
            matrix("Top-5 fooling, with fresh images", lambda _, facts: facts.fresh.top5_error),
            matrix("Top-5 fooling, where the rivals adapt", lambda *both: adapted(*both).top5_error),
        ]
    tables = []
    for heat in heats:
        rows: list[dict[str, Value]] = []
        for contender, values in zip(contenders, heat.values, strict=True):
            likeness = (
                found[contender, Defence.NONE].fresh.likeness if (contender, Defence.NONE) in found else None
            )
            looks = {"l2": likeness.l2, "PSNR dB": likeness.psnr, "SSIM": likeness.ssim} if likeness else {}
            rows.append({"Attack": contender, **dict(zip(Defence, values, strict=True)), **looks})
        tables.append(Table(heat.title, rows))
    every: list[dict[str, Value]] = [
        {"Attack": each.cell.contender, "Defence": each.cell.defence}
        | {"Images": _images(each.cell, is_fresh=effect is each.facts.fresh)}
        | effect_columns(effect)
        | rate_columns("Clean accuracy", each.facts.accuracy)
        for each in done
        for effect in (each.facts.fresh, each.facts.other)
        if effect
    ]
    shown = [(str(e.cell.contender).replace(": ", "\n"), e.arrays["pictures"]) for e in done if e.arrays]
    examples = [("Clean", both[0]) for _, both in shown[:1]] + [(name, both[1]) for name, both in shown]
    notes = [
        "Fooling is the share of held-out pictures that were right when clean and are now wrong.",
        "A picture that is given the extra class is detected, not fooled.",
        "AdvFoolGen and its control are defended against at the middle epoch, and come back with the last.",
        "Fresh images of a rival are made against the original classifier. Adapting, it attacks the defended "
        "one, through its transform and away from its extra class.",
        "The distortions beside a row are those of the initial attack. Our copy of the paper has no figures.",
        *dict.fromkeys(note for each in done for note in each.facts.notes),
    ]
    return Report([*tables, Table("Every bout", every)], [*heats, Pictures("One picture", examples)], notes)


EXPERIMENT = Experiment(
    name="arena",
    title="The defence arena",
    origin="Section 4",
    section=SECTION,
    question="Which attack outlasts which defence?",
    asks=("models", "data", "effort", "seed"),
    needs_data=True,
    defaults=Setup(effort=Effort.QUICK),
    facts=Fought,
    plan=_plan,
    report=_report,
)
