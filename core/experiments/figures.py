"""Charts as matplotlib figures: the same drawing for the window and for a paper."""

import itertools
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from core.experiments.report import MOST_CHARTS, MOST_PICTURES, Bars, Chart, Heat, Lines, Pictures, Series

# Okabe and Ito's colours and a brown, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c510a", "#888888")
DASHES = ("-", "--", ":", "-.")
MARKERS = "os^vDPX*"
PANEL_INCHES = (5.2, 3.9)
MOST_UPRIGHT_GROUPS, MOST_MARKERS, MOST_WRAPPED_ROWS, CAPTION_LETTERS = 4, 12, 6, 18


@contextmanager
def drawn(
    charts: Sequence[Chart],
    inches: tuple[float, float] | None = None,
    ink: str = "black",
    paper: str = "white",
) -> Iterator[Figure]:
    """Save or render the figure inside this context, which holds its style."""
    charts = charts[:MOST_CHARTS]
    columns = 1 if len(charts) == 1 else 2 if len(charts) in (2, 4) else 3
    rows = math.ceil(len(charts) / columns)
    inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
    style: dict[Any, Any] = dict.fromkeys(inked, ink) | dict.fromkeys(
        ("figure.facecolor", "axes.facecolor"), paper
    )
    style |= {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False, "font.size": 9}
    style |= {
        "text.parse_math": False,
        "pdf.fonttype": 42,
    }  # a class may be called $x$; journals refuse Type 3
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure = Figure(inches or (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")
        width, height = figure.get_size_inches() / (columns, rows)
        for chart, panel in zip(charts, figure.subfigures(rows, columns, squeeze=False).flat, strict=False):
            cut = isinstance(chart, Pictures) and len(chart.captioned) > MOST_PICTURES
            panel.suptitle(
                chart.title + f" (the first {MOST_PICTURES})" * cut, fontsize=10, fontweight="bold"
            )
            match chart:
                case Pictures():
                    _pictures(panel, chart, width / height)
                case Heat():
                    _heat(panel, chart)
                case Bars():
                    _bars(panel.subplots(), chart)
                case Lines():
                    _lines(panel.subplots(), chart)
        yield figure


def _numbers(values: Sequence[float | None]) -> Any:
    return np.array(values, float)


def _wrapped(caption: str) -> str:
    return "\n".join(fill(line, CAPTION_LETTERS) for line in caption.splitlines())


def _present(series: Sequence[Series]) -> list[Series]:
    return [each for each in series if any(value is not None for value in each.y)]


def _legend(axes: Axes, series: Sequence[Series], handles: Sequence[Any]) -> None:
    """Given explicitly, as matplotlib would drop a name that starts with an underscore."""
    if any(each.name for each in series):
        names = [each.name for each in series]
        axes.legend(
            handles,
            names,
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=2 + 2 * (len(names) > 6),
            borderaxespad=0.2,
        )


def _lines(axes: Axes, chart: Lines) -> None:
    series, handles = _present(chart.series), list[Any]()
    for each, colour, dashes in zip(series, itertools.cycle(COLOURS), itertools.cycle(DASHES)):
        marker = "o" if len(each.x) <= MOST_MARKERS or chart.y_names else ""
        style = "steps-post" if chart.y_names else "default"
        y = _numbers(each.y)
        if chart.dots:
            handles.append(
                axes.scatter(each.x, y, 9, colour, marker=MARKERS[len(handles) % 8], alpha=0.7, linewidths=0)
            )
            continue
        handles += axes.plot(each.x, y, color=colour, linestyle=dashes, marker=marker, ms=4, drawstyle=style)
        if each.deviations:
            spread = _numbers(each.deviations)
            axes.fill_between(each.x, y - spread, y + spread, color=colour, alpha=0.15, linewidth=0)
    for x, words in chart.marks:
        axes.axvline(x, color=COLOURS[-1], linestyle=":")
        backing = {"facecolor": axes.get_facecolor(), "edgecolor": COLOURS[-1], "boxstyle": "round"}
        axes.annotate(words, (x, 0.5), xycoords=("data", "axes fraction"), ha="center", bbox=backing)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    if chart.y_names:
        axes.set_yticks(range(len(chart.y_names)), chart.y_names)
    elif chart.logarithmic:
        axes.set(xscale="log", yscale="log")
        for axis in (axes.xaxis, axes.yaxis):  # the usual formatters write mathematics
            axis.set(major_formatter="{x:,.6g}", minor_formatter="")
    elif chart.y_label.startswith("%"):
        axes.set_ylim(-2, 102)
    axes.grid(alpha=0.25)
    _legend(axes, series, handles)


def _bars(axes: Axes, chart: Bars) -> None:
    series, handles = _present(chart.series), []
    upright = len(chart.groups) <= MOST_UPRIGHT_GROUPS and all(
        len(line) < 15 for g in chart.groups for line in g.splitlines()
    )
    width = 0.8 / max(1, len(series))
    for place, (each, colour) in enumerate(zip(series, itertools.cycle(COLOURS))):
        middles = np.array(each.x) + width * (place + 0.5) - 0.4
        errors = (
            {"yerr" if upright else "xerr": np.nan_to_num(_numbers(each.deviations))}
            if each.deviations
            else {}
        )
        draw: Any = axes.bar if upright else axes.barh
        bars = draw(
            middles, np.nan_to_num(_numbers(each.y)), width, color=colour, ecolor=COLOURS[-1], **errors
        )
        axes.bar_label(bars, ["" if value is None else f"{value:.0f}" for value in each.y], padding=2)
        handles.append(bars)
    along, across = (axes.xaxis, axes.yaxis) if upright else (axes.yaxis, axes.xaxis)
    along.set_ticks(range(len(chart.groups)), chart.groups)
    along.set_inverted(not upright)
    across.set_label_text(chart.y_label)
    across.set_ticks(range(0, 101, 25))
    (axes.set_ylim if upright else axes.set_xlim)(0, 112)
    _legend(axes, series, handles)


def _heat(panel: SubFigure, chart: Heat) -> None:
    axes, values = panel.subplots(), np.array(chart.values, float)
    known = values[np.isfinite(values)]
    low, high = (0, 100) if chart.unit.startswith("%") or not known.size else (known.min(), known.max())
    image = axes.imshow(values, cmap="viridis", vmin=low, vmax=high, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        if np.isfinite(value):
            colour = "black" if value > (low + high) / 2 else "white"
            axes.text(column, row, f"{value:,.0f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(chart.columns)), chart.columns, rotation=35, ha="right", rotation_mode="anchor")
    has_room = len(chart.rows) <= MOST_WRAPPED_ROWS
    axes.set_yticks(range(len(chart.rows)), list(map(_wrapped, chart.rows)) if has_room else chart.rows)
    axes.set(xlabel=chart.column_title, ylabel=chart.row_title)
    panel.colorbar(image, label=chart.unit)


def _pictures(panel: SubFigure, chart: Pictures, aspect: float) -> None:
    captioned = chart.captioned[:MOST_PICTURES]
    if not captioned:
        panel.text(0.5, 0.5, "None", ha="center")
        return
    count = len(captioned)
    columns = max(range(1, count + 1), key=lambda n: min(aspect / n, 0.85 / math.ceil(count / n)))
    for axes, shown in itertools.zip_longest(
        panel.subplots(math.ceil(count / columns), columns, squeeze=False).flat, captioned
    ):
        axes.set_axis_off()
        if shown:
            axes.imshow(shown[1], interpolation="nearest" if len(shown[1]) < 128 else "antialiased")
            axes.set_title(_wrapped(shown[0]), fontsize=8)
