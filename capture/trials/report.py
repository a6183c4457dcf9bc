"""A trial's results as a table, and as pages for a PDF."""

import csv
import io
from collections.abc import Iterator

from capture.trials.results import METRICS, PrintResult, TrialResults
from core.files import as_cell
from core.sheets.layout import Box, Caption, Page, Paper, PlacedPicture

CSV, PDF = "results.csv", "report.pdf"
MARGIN, ROW_HEIGHT = 14.0, 36.0
DEFINITIONS = (
    "Clean accuracy: frames of the clean print given a source label. "
    "Fooling: frames of the adversarial print given the target label. "
    "Untargeted error: those given any wrong label, for prints mostly right when clean. "
    "Destruction rate (Kurakin et al.): those given a source label again, for attacks that work on screen. "
    "Overall figures are means over prints."
)


def as_csv(results: TrialResults) -> bytes:
    text = io.StringIO()
    columns = [f"{metric}{part}" for metric in METRICS for part in ("", "_count", "_low", "_high")]
    conditions = {
        "classifier": as_cell(results.classifier),
        "mode": results.mode,
        "colour_corrected": results.colour_corrected,
        "simulated": results.simulated,
    }
    table = csv.DictWriter(
        text, ["scope", "name", "aim", "attack", "refined", *conditions, *columns, "notes"]
    )
    table.writeheader()
    for result in results.prints:
        cells: dict[str, object] = {
            "name": as_cell(result.print.name),
            "aim": as_cell(str(result.print.aim)),
            "attack": as_cell(result.print.made_by),
        }
        for metric, found in result.rates.items():
            if found:
                cells |= {metric: round(found.value, 4), f"{metric}_count": found.count}
        table.writerow({"scope": "print", "refined": result.print.refined, **conditions, **cells})
    cells = {"notes": as_cell(" ".join(results.notes))}
    for metric in METRICS:
        if overall := results.overall(metric):
            low, high = (round(end, 4) for end in overall.interval)
            cells |= {metric: round(overall.share, 4), f"{metric}_count": overall.prints}
            cells |= {f"{metric}_low": low, f"{metric}_high": high}
    table.writerow({"scope": "overall", "refined": results.refined > 0, **conditions, **cells})
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def report_pages(results: TrialResults, paper: Paper = Paper.A4) -> list[Page]:
    width, height = paper.landscape_mm
    wide = width - 2 * MARGIN
    pictures: list[PlacedPicture] = []
    captions, top, pages = list(_summary(results, wide)), 86.0, []
    for result in results.prints:
        if top + ROW_HEIGHT > height - 10:
            pages.append(Page(paper, tuple(pictures), tuple(captions)))
            pictures, captions, top = [], [Caption(results.conditions, Box(MARGIN, MARGIN, wide, 6))], 24.0
        for item in _row(result, top, wide):
            pictures.append(item) if isinstance(item, PlacedPicture) else captions.append(item)
        top += ROW_HEIGHT
    return [*pages, Page(paper, tuple(pictures), tuple(captions))]


def _summary(results: TrialResults, wide: float) -> Iterator[Caption]:
    yield Caption("Foolprint trial" + " (simulated)" * results.simulated, Box(MARGIN, 11, wide, 11), 7)
    yield Caption(results.conditions, Box(MARGIN, 22, wide, 10), 3.6)
    for place, (metric, name) in enumerate(METRICS.items()):
        left, overall = MARGIN + place * wide / len(METRICS), results.overall(metric)
        yield Caption(name, Box(left, 33, 62, 6), 3.6)
        yield Caption(f"{overall.share:.0%}" if overall else "–", Box(left, 38, 62, 13), 9)
        yield Caption(overall.detail if overall else "nothing to measure", Box(left, 51, 62, 8))
    yield Caption(DEFINITIONS, Box(MARGIN, 60, wide, 13), 2.6)
    yield Caption(" ".join(results.notes), Box(MARGIN, 73, wide, 11), 2.6)


def _row(result: PrintResult, top: float, wide: float) -> Iterator[Caption | PlacedPicture]:
    refined = " (refined, not universal)" * result.print.refined
    yield Caption(f"{result.print.name}\n{result.print.aim}{refined}", Box(MARGIN, top, 62, 30), 3.2)
    lines = (
        f"{METRICS[metric]}: " + (f"{found.hits} of {found.count} frames" if found else "–")
        for metric, found in result.rates.items()
    )
    yield Caption("\n".join(lines), Box(MARGIN + wide / 4, top, 64, 30), 3.2)
    for column, (role, showing) in enumerate(
        (("Clean", result.clean), ("Adversarial", result.adversarial)), 2
    ):
        if showing.snapshot:
            (pixels, guess), left = showing.snapshot, MARGIN + column * wide / 4
            scale = min(27 / pixels.shape[0], 60 / pixels.shape[1])
            yield PlacedPicture(pixels, Box(left, top, scale * pixels.shape[1], scale * pixels.shape[0]))
            yield Caption(f"{role}: {guess.label.name}, {guess.confidence:.0%}", Box(left, top + 28, 64, 5))
