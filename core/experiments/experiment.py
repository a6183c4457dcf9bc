"""An experiment plans cells from a set-up, and reports on those that are finished. Neither needs torch."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from core.classifiers.description import Description
from core.errors import FoolprintError
from core.experiments.report import Report
from core.experiments.setup import Setup
from core.jobs import Job
from core.runs.run import Tensors

PICTURE, WORK = "picture.png", "work"
T = TypeVar("T")


@dataclass(frozen=True)
class Cost:
    """In pictures. Gradients are a range where training may stop early."""

    forwards: float
    least_gradients: float = 0
    most_gradients: float = 0
    _: KW_ONLY
    for_side: int = 0  # if set, larger pictures come in fewer, by their area
    others: tuple[str, ...] = ()  # folders, whose photos only an estimate takes the time to count
    forwards_per_other: float = 0


@dataclass
class Context:
    setup: Setup
    folder: Path
    device: str
    digests: dict[str, str]
    resources: ExitStack = field(default_factory=ExitStack)  # closed when the sweep ends
    _shared: tuple[Hashable, Any] = (None, None)

    def shared(self, key: Hashable, make: Callable[[], Job[T]]) -> Job[T]:
        """What neighbouring cells have in common. Only the latest is kept."""
        if self._shared[0] != key:
            self._shared = None, None
            self.resources.close()
            self._shared = key, (yield from make())
        return self._shared[1]

    def require_unchanged(self, what: str, digest: str) -> None:
        """Cells that were measured on different weights or photos must not share a table."""
        if self.digests.setdefault(what, digest) != digest:
            raise FoolprintError(f"Cannot resume: {what} changed since the first results. Start afresh.")


class Cell(Protocol):
    """The unit of work that is saved. It returns facts, a dataclass, and arrays."""

    @property
    def name(self) -> str: ...

    @property
    def model(self) -> str: ...

    @property
    def cost(self) -> Cost: ...

    def check(self, classes: Description, setup: Setup) -> None:
        """Refuse now what would fail hours into the sweep."""

    def run(self, context: Context) -> Job[tuple[Any, Tensors]]: ...


C = TypeVar("C", bound=Cell)
F = TypeVar("F")
K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Finished(Generic[C, F]):
    cell: C
    facts: F
    arrays: Tensors


@dataclass(frozen=True, kw_only=True)
class Experiment(Generic[C, F]):
    name: str
    title: str
    origin: str  # the place in the paper, if any
    section: str = ""  # the paper, unless it is LUTA's
    question: str
    asks: tuple[str, ...]  # the fields of a set-up that it reads, and "picture"
    needs_data: bool = False
    needs_others: bool = False
    takes_one_attack: bool = False  # and one classifier
    defaults: Setup = field(default_factory=Setup)
    facts: type[F]
    plan: Callable[[Setup], Sequence[C]]
    report: Callable[[Setup, Sequence[Finished[C, F]]], Report]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
