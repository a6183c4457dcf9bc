"""A run's results in words, the same in the window and on the command line."""

from dataclasses import dataclass

from core.effects import Effect
from core.images.dataset import MIN_PICTURES_TO_HOLD_OUT
from core.luta.records import Status
from core.metrics import Rate, Results
from core.runs.manifest import GeneratorManifest, LutaManifest


@dataclass(frozen=True)
class Figure:
    name: str
    rate: Rate | None
    detail: str  # the count, interval and clean rate, or why there is no number

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.rate.value:.0%} ({self.detail})"
            if self.rate
            else f"{self.name}: {self.detail}"
        )


def figures(results: Results | None, why_no_fooling: str, why_no_leakage: str) -> tuple[Figure, Figure]:
    def figure(name: str, attacked: Rate | None, clean: Rate | None, why_not: str) -> Figure:
        if attacked is None or clean is None:
            return Figure(name, None, why_not)
        return Figure(name, attacked, f"{attacked.detail}; {clean.value:.0%} when clean")

    results = results or Results(None, None, None, None, None, None)
    return (
        figure("Fooling", results.fooling, results.clean_fooling, why_no_fooling),
        figure("Leakage", results.leakage, results.clean_leakage, why_no_leakage),
    )


def run_figures(manifest: LutaManifest) -> tuple[Figure, Figure]:
    too_few = f"not measured, as it takes {MIN_PICTURES_TO_HOLD_OUT} separate {{}} photos to hold some out"
    why_no_fooling, why_no_leakage = too_few.format("source"), too_few.format("non-source")
    if manifest.results is None:
        why_no_fooling = why_no_leakage = "not measured until training finishes"
    if not manifest.inputs.others:
        why_no_leakage = "neither suppressed nor measured, as there were no non-source pictures"
    return figures(manifest.results, why_no_fooling, why_no_leakage)


def fooling_in_words(manifest: LutaManifest) -> str:
    if not (manifest.results and manifest.results.fooling):
        return ""
    fooling, leakage = manifest.results.fooling, manifest.results.leakage
    printed = "".join(f" and {each.fooling:.0%} in a simulated print" for each in manifest.rehearsed[:1])
    leaks = f" So are {leakage.value:.0%} of photos of other things." if leakage else ""
    return f"{fooling.value:.0%} of unseen photos are fooled on screen{printed}.{leaks}"


def rehearsed_in_words(manifest: LutaManifest) -> list[str]:
    return [
        f"Simulated print, {'marked sheet' if each.mode == 'marked' else 'central square'}: "
        f"{each.fooling:.0%} of frames of {each.photos} unseen photos fooled, {each.leakage:.0%} leakage, "
        f"clean control right in {each.clean_accuracy:.0%}."
        for each in manifest.rehearsed
    ]


def outcome(manifest: LutaManifest) -> str:
    settings, ratio = manifest.settings, manifest.best_fooling_ratio
    if manifest.status is Status.UNFINISHED or manifest.results is None:
        return f"Stopped at iteration {manifest.iteration:,}. It can be resumed."
    if settings.goal is None or ratio is None:
        return f"Finished {manifest.iteration:,} iterations."
    goal = f"The goal of fooling {settings.goal:.0%} of the training pictures"
    if manifest.status is Status.FINISHED:
        return f"{goal} was reached after {manifest.iteration:,} iterations."
    return f"{goal} was not reached in {manifest.iteration:,} iterations. The best, {ratio:.0%}, was kept."


def generator_outcome(manifest: GeneratorManifest) -> str:
    queries = f" It asked the classifier {manifest.queries:,} times." * bool(manifest.queries)
    if manifest.status is Status.UNFINISHED:
        done = f"{manifest.epochs} of {manifest.settings.epochs} epochs"
        return f"Stopped after {done}. It can be resumed.{queries}"
    return f"Finished {manifest.epochs} epochs.{queries}"


def effects_in_words(effects: dict[str, Effect]) -> list[str]:
    if not effects:
        return [f"Not measured, as it takes {MIN_PICTURES_TO_HOLD_OUT} distinct photos to hold some out."]
    lines = ["Fooled, of the held-out pictures that were right when clean:"]
    for name, effect in effects.items():
        top5 = f", top-5 {effect.top5_error.value:.0%}" if effect.top5_error else ""
        lines.append(f"  {name}: {effect.error or 'none was right'}{top5}; {effect.likeness}")
    return lines
