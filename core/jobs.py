"""A long job is a generator: it yields progress, returns its result, and is stopped by closing it."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

T = TypeVar("T")
P = TypeVar("P", bound="Progress")


@dataclass(frozen=True)
class Progress:
    stage: str
    done: float = 0
    total: float = 0  # 0 where the end is unknown


Job: TypeAlias = Generator[Progress, None, T]


def finish(job: Job[T], report: Callable[[Progress], object] = lambda _: None) -> T:
    """Run a job to its end. If anything interrupts it, the job is closed and so saves what it has."""
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value
            report(progress)


def reported_as(progress: P, job: Job[T]) -> Generator[P, None, T]:
    """Run a job that is a small part of another, reporting the whole one's progress in place of its own."""
    return restated(job, lambda _: progress)


def as_part(number: int, count: int, stage: str, job: Job[T]) -> Job[T]:
    """Run a job as one of `count` equal parts of a stage."""
    return restated(job, lambda step: Progress(stage, number + step.done / (step.total or 1), count))


def restated(job: Job[T], restate: Callable[[Progress], P]) -> Generator[P, None, T]:
    with closing(job):
        while True:
            try:
                progress = next(job)
            except StopIteration as end:
                return end.value
            yield restate(progress)


class Countdown:
    """Time left in the current stage, from its pace so far."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._first: tuple[Progress, float] | None = None

    def seconds_left(self, progress: Progress) -> float | None:
        if self._first is None or self._first[0].stage != progress.stage:
            self._first = progress, self._clock()
        advance, elapsed = progress.done - self._first[0].done, self._clock() - self._first[1]
        if not progress.total or advance <= 0 or elapsed < 1:
            return None
        return (progress.total - progress.done) * elapsed / advance


def spell_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
