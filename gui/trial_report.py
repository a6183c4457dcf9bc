"""Saving a trial's results."""

from pathlib import Path

from capture.trials.report import CSV, PDF, as_csv, report_pages
from capture.trials.results import TrialResults
from core.files import write_bytes
from core.jobs import Job
from gui.printing import write_pdf


def save_report(results: TrialResults, folder: Path) -> Job[None]:
    write_bytes(folder / CSV, as_csv(results))
    yield from write_pdf(report_pages(results), folder / PDF)
