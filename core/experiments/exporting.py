"""A study's report as files, and as a picture for the window."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from core.errors import FoolprintError
from core.experiments.report import Report, Table
from core.experiments.study import open_study
from core.files import as_cell, write_bytes
from core.images.pixels import Pixels, enlarge

DOTS_PER_INCH, SCREEN_DOTS_PER_INCH = 300, 110
FILM_HEIGHT, FRAME_MILLISECONDS, LAST_FRAME_MILLISECONDS = 224, 150, 2000


def files_of(report: Report) -> dict[str, bytes]:
    from core.experiments.figures import drawn

    if not report.tables:
        raise FoolprintError("No part of this study is finished, so there is nothing to export.")
    files = {
        f"{'-'.join(re.findall(r'[a-z0-9]+', table.title.lower()))}.csv": _as_csv(table)
        for table in report.tables
    }
    files["notes.txt"] = "".join(f"{note}\n" for note in report.notes).encode()
    with drawn(report.charts) as figure:
        for kind in ("png", "pdf"):
            figure.savefig(content := io.BytesIO(), format=kind, dpi=DOTS_PER_INCH)
            files[f"figure.{kind}"] = content.getvalue()
    return files | ({"film.gif": _as_gif(report.film)} if report.film else {})


def export_study(folder: Path, out: Path) -> Path:
    for name, content in files_of(open_study(folder).report()).items():
        write_bytes(out / name, content)
    return out


def view_study(
    folder: Path, size: tuple[int, int], scale: float, ink: str, paper: str, only: int | None
) -> tuple[Report, list[str], Pixels | None]:
    """The report, its charts' titles, and all of them or `only` one in that many logical pixels."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from core.experiments.figures import drawn

    report = open_study(folder).report()
    if not report.charts:
        return report, [], None
    inches = size[0] / SCREEN_DOTS_PER_INCH, size[1] / SCREEN_DOTS_PER_INCH
    titles = [chart.title for chart in report.charts]
    charts = report.charts if only is None else report.charts[only : only + 1]
    shrink = {1: 1, 2: 0.8}.get(len(charts), 0.65 if len(charts) < 7 else 0.55)
    with drawn(charts, (inches[0] / shrink, inches[1] / shrink), ink, paper) as figure:
        figure.set_dpi(SCREEN_DOTS_PER_INCH * scale * shrink)
        (canvas := FigureCanvasAgg(figure)).draw()
        return replace(report, charts=()), titles, np.array(canvas.buffer_rgba())[..., :3]


def _as_csv(table: Table) -> bytes:
    writer = csv.DictWriter(text := io.StringIO(), table.columns)
    writer.writeheader()
    for row in table.rows:
        writer.writerow(
            {name: as_cell(value) if isinstance(value, str) else value for name, value in row.items()}
        )
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def _as_gif(film: Sequence[tuple[str, Pixels]]) -> bytes:
    frames = []
    for caption, pixels in film:
        pixels = enlarge(pixels, max(1, FILM_HEIGHT // len(pixels)))
        frames.append(Image.fromarray(np.pad(pixels, ((0, 24), (0, 0), (0, 0)), constant_values=255)))
        ImageDraw.Draw(frames[-1]).text((4, len(pixels) + 3), caption, "black", font_size=15)
    durations = [FRAME_MILLISECONDS] * (len(frames) - 1) + [LAST_FRAME_MILLISECONDS]
    frames[0].save(
        content := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    return content.getvalue()
