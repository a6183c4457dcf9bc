"""Results go to stdout; progress and remarks go to stderr."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from core.jobs import Countdown, Job, Progress, finish, spell_duration

T = TypeVar("T")
LOG_SECONDS = 10


def tell(remark: str) -> None:
    print(remark, file=sys.stderr, flush=True)


def print_json(value: object, *, indent: int | None = 2) -> None:
    print(json.dumps(value, indent=indent), flush=True)


def with_progress(job: Job[T], also: Callable[[Progress], object] = lambda _: None) -> T:
    with _bar() if sys.stderr.isatty() else nullcontext(_log()) as show:
        return finish(job, lambda step: (also(step), show(step)))


@contextmanager
def _bar() -> Iterator[Callable[[Progress], None]]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.fields[left]}"),
    )
    countdown = Countdown()
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as display:
        task = display.add_task("Starting", total=None, left="")

        def show(step: Progress) -> None:
            left = _time_left(countdown, step)
            display.update(
                task, description=step.stage, completed=step.done, total=step.total or 1, left=left
            )

        yield show


def _log() -> Callable[[Progress], None]:
    """For a log file or a pipe: a line now and then, and none for a short job."""
    countdown, last = Countdown(), time.monotonic()

    def show(step: Progress) -> None:
        nonlocal last
        left = _time_left(countdown, step)
        if time.monotonic() - last > LOG_SECONDS:
            last = time.monotonic()
            tell(f"{step.stage}: {step.done / step.total:.0%} {left}" if step.total else step.stage)

    return show


def _time_left(countdown: Countdown, step: Progress) -> str:
    seconds = countdown.seconds_left(step)
    return "" if seconds is None else f"({spell_duration(seconds)} left)"
