"""A long job is a generator: it yields progress, returns its result, and is stopped by closing it."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

T = TypeVar("T")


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
