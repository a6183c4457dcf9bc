"""Five ways to train one MobileNetV2 perturbation, side by side on the CPU, scored on `val` and plotted."""

import copy
import json
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import Tensor

from benchmarks import rivals
from benchmarks.pairs import PAIRS, Pair, percent, score
from core.classifiers.description import DEFAULT_CLASSIFIER
from core.classifiers.gradients import GradientEngine
from core.classifiers.gradients.engine import Loss
from core.classifiers.loading import load_classifier
from core.errors import FoolprintError
from core.jobs import finish
from core.luta.algorithm import paper_step
from core.luta.settings import Choices, Recipe
from core.luta.state import State
from core.luta.workbench import Workbench
from core.runs.store import open_run

PAPER_GRADIENTS = 19_200
POINTS_PER_CURVE = 8
FAST, PAPER, UNTUNED, BENZ, ART = "fast recipe", "paper recipe", "untuned Algorithm 1", "Benz et al.", "ART"

Snapshots = list[tuple[float, rivals.Values]]  # seconds, and the perturbation by then


@dataclass(frozen=True)
class Outcome:
    method: str
    pair: str
    fooling: float
    leakage: float
    curve: list[tuple[float, float]]  # seconds and fooling

    @property
    def seconds(self) -> float:
        return self.curve[-1][0]


def by_command(pair: Pair, recipe: Recipe) -> Snapshots:
    """The whole `train` command, from starting Python to its exit. Its checkpoints give the curve."""
    snapshots: Snapshots = []
    with tempfile.TemporaryDirectory() as scratch:
        out, start = Path(scratch, "run"), time.monotonic()
        command = pair.train_command(DEFAULT_CLASSIFIER, out, "--recipe", recipe, "--device", "cpu")
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(10)
                with suppress(FoolprintError):  # nothing is saved yet
                    snapshots.append((time.monotonic() - start, open_run(out).tensors["perturbation"]))
        assert process.returncode == 0
    return snapshots


def by_rival(rival: rivals.Rival, bench: Workbench, seconds: float) -> Snapshots:
    """Their time starts with the classifier loaded and the pictures read, which the command pays for."""
    snapshots: Snapshots = []
    start = time.monotonic()
    for values in rival(bench, seconds):
        if len(snapshots) > 1 and snapshots[-1][0] - snapshots[-2][0] < seconds / POINTS_PER_CURVE:
            snapshots.pop()
        snapshots.append((time.monotonic() - start, values))
    return snapshots


def untuned_seconds_per_gradient(bench: Workbench) -> float:
    """Algorithm 1 in PyTorch as it comes: whole batches, the default layout, trainable weights."""
    network = load_classifier(DEFAULT_CLASSIFIER, "cpu").network.requires_grad_()
    network.to(memory_format=torch.contiguous_format)

    class Untuned(GradientEngine):
        def gradients(self, pixels: Tensor, loss: Loss, *per_picture: Tensor) -> tuple[Tensor, Tensor]:
            pixels = pixels.contiguous().requires_grad_()
            logits = network(pixels)
            loss(logits, *per_picture).sum().backward()
            assert pixels.grad is not None
            return logits.detach(), pixels.grad

    probe = copy.copy(bench.probe)
    probe.engine = Untuned(network, micro_batch=64)
    side = bench.gatherer.store.side
    settings = replace(Choices(recipe=Recipe.PAPER).settings(side), warm_up_iterations=0)
    times = []
    for _ in range(2):
        start = time.monotonic()
        finish(paper_step(State.initial(side, probe.device), probe, settings, np.random.default_rng(0)))
        times.append(time.monotonic() - start)
    return min(times) / settings.batch


def judge(method: str, name: str, snapshots: Snapshots, bench: Workbench) -> Outcome:
    def rates(values: rivals.Values, *, leakage: bool) -> tuple[float, float]:
        attack, gatherer = rivals.as_attack(values, bench), bench.gatherer
        return percent(score(attack, PAIRS[name], gatherer.classes, gatherer.predict, leakage=leakage))

    shown = snapshots[:: -max(1, len(snapshots) // POINTS_PER_CURVE)][::-1]
    curve = [(seconds, rates(values, leakage=False)[0]) for seconds, values in shown]
    outcome = Outcome(method, name, *rates(snapshots[-1][1], leakage=True), curve)
    print(
        f"{name} {method}: {outcome.fooling:.0f} / {outcome.leakage:.1f} in {outcome.seconds:.0f} s",
        flush=True,
    )
    return outcome


def plot(outcomes: list[Outcome], destination: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.4), layout="constrained")
    trade_off, pace = figure.subplots(1, 2)
    styles = {
        FAST: ("o", "C3"),
        PAPER: ("s", "C0"),
        UNTUNED: ("x", "C7"),
        BENZ: ("^", "C2"),
        ART: ("D", "C1"),
    }
    for method, (marker, colour) in styles.items():
        own = [outcome for outcome in outcomes if outcome.method == method]
        look = {"marker": marker, "color": colour}
        for number, outcome in enumerate(own):
            pace.plot(
                *zip(*outcome.curve, strict=True), markersize=3, label=None if number else method, **look
            )
            if method != UNTUNED:
                trade_off.scatter(outcome.leakage, outcome.fooling, **look)
                trade_off.annotate(f" {outcome.pair}", (outcome.leakage, outcome.fooling), fontsize=8)
    trade_off.set(xlabel="Leakage (%)", ylabel="Fooling (%)", xlim=(0, 100), ylim=(0, 102))
    pace.set(xlabel="Seconds (untuned: projected)", ylabel="Fooling (%)", xscale="log", ylim=(0, 102))
    pace.set_xlim(left=min(outcome.seconds for outcome in outcomes) / 10)
    figure.legend(loc="outside upper center", ncols=len(styles), frameon=False)
    figure.savefig(destination, dpi=110)


def main(
    out: Annotated[Path, typer.Option(help="The plot. The figures go beside it as JSON.")],
    all_methods_on: Annotated[str, typer.Option(help="Pairs for the slow methods too.")] = ",".join(PAIRS),
) -> None:
    outcomes: list[Outcome] = []
    per_gradient = 0.0
    for name, pair in PAIRS.items():
        with rivals.workbench(pair, "cpu") as bench:
            per_gradient = per_gradient or untuned_seconds_per_gradient(bench)
            outcomes.append(fast := judge(FAST, name, by_command(pair, Recipe.FAST), bench))
            if name in all_methods_on.split(","):
                for method, rival in ((BENZ, rivals.benz), (ART, rivals.art)):
                    outcomes.append(judge(method, name, by_rival(rival, bench, fast.seconds), bench))
                outcomes.append(paper := judge(PAPER, name, by_command(pair, Recipe.PAPER), bench))
                # The same arithmetic, so the same curve, at its own pace. Longer schedules would take longer.
                slower = per_gradient * PAPER_GRADIENTS / paper.seconds
                curve = [(seconds * slower, fooling) for seconds, fooling in paper.curve]
                outcomes.append(replace(paper, method=UNTUNED, curve=curve))
        out.with_suffix(".json").write_text(json.dumps([asdict(outcome) for outcome in outcomes]))
    plot(outcomes, out)

    untuned = per_gradient * PAPER_GRADIENTS
    print(f"Untuned: {1000 * per_gradient:.0f} ms a gradient, so {untuned:.0f} s for {PAPER_GRADIENTS:,}")
    for method in (FAST, PAPER, BENZ, ART):
        if own := [(each.fooling, each.leakage, each.seconds) for each in outcomes if each.method == method]:
            fooling, leakage, seconds = np.mean(own, axis=0)
            pace = f"{seconds:.0f} s ({untuned / seconds:.1f}x)"
            print(f"{method}, {len(own)} pairs: {fooling:.1f} / {leakage:.1f}, {pace}")


if __name__ == "__main__":
    typer.run(main)
