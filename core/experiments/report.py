"""What an experiment found, as tables and as descriptions of charts."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from core.images.pixels import Pixels
from core.metrics import Rate

MOST_CHARTS, MOST_PICTURES = 12, 24  # in one figure, and in one chart

Value: TypeAlias = str | int | float | None


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[dict[str, Value]]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float | None]
    deviations: Sequence[float | None] = ()


@dataclass(frozen=True)
class Lines:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    marks: Sequence[tuple[float, str]] = ()  # labelled places along x
    y_names: Sequence[str] = ()  # if y counts through these, not along a scale
    logarithmic: bool = False
    dots: bool = False  # unjoined


@dataclass(frozen=True)
class Bars:
    """Each series' x counts through the groups."""

    title: str
    y_label: str
    groups: Sequence[str]
    series: Sequence[Series]


@dataclass(frozen=True)
class Heat:
    title: str
    unit: str
    row_title: str
    rows: Sequence[str]
    column_title: str
    columns: Sequence[str]
    values: Sequence[Sequence[float | None]]


@dataclass(frozen=True)
class Pictures:
    title: str
    captioned: Sequence[tuple[str, Pixels]]


Chart: TypeAlias = Lines | Bars | Heat | Pictures


@dataclass(frozen=True)
class Report:
    tables: Sequence[Table]
    charts: Sequence[Chart]
    notes: Sequence[str] = ()
    film: Sequence[tuple[str, Pixels]] = ()


def percent(rate: Rate | None) -> float | None:
    return round(100 * rate.value, 1) if rate else None


def rate_columns(name: str, rate: Rate | None) -> dict[str, Value]:
    low, high = (round(100 * end, 1) for end in rate.interval) if rate else (None, None)
    count = rate.count if rate else None
    return {f"{name} %": percent(rate), f"{name} low": low, f"{name} high": high, f"{name} photos": count}


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(statistics.fmean(known), 1) if known else None


def deviation(values: Iterable[float | None]) -> float | None:
    """The sample's, as in the paper."""
    known = [value for value in values if value is not None]
    return round(statistics.stdev(known), 1) if len(known) > 1 else None


def difference(value: float | None, base: float | None) -> float | None:
    return None if value is None or base is None else round(value - base, 1)
