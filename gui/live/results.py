"""A trial's results, to read and to save."""

from datetime import datetime
from pathlib import Path

from PyQt6.QtWidgets import QDialog, QFileDialog, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from capture.trials.report import DEFINITIONS
from capture.trials.results import METRICS, TrialResults
from core.files import unused_path
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import button, card, column, label, row


class ResultsDialog(QDialog):
    def __init__(self, parent: QWidget, session: Session, results: TrialResults) -> None:
        super().__init__(parent)
        self._session, self.results = session, results
        self.setWindowTitle("Trial results" + " (simulated)" * results.simulated)
        self.resize(900, 560)
        self.saving = Task(self)
        self._folder = Path()
        self.outcome = label("The report is saved only if you ask.", "muted", wrap=True)
        self.save_button = button("Save CSV and PDF…", self._save, "primary")
        self.saving.succeeded.connect(self._saved)
        self.saving.failed.connect(self.outcome.setText)
        figures = []
        for metric, name in METRICS.items():
            overall = results.overall(metric)
            share, detail = (
                (f"{overall.share:.0%}", overall.detail) if overall else ("–", "nothing to measure")
            )
            figures.append(
                (card(label(name), label(share, "figure"), label(detail, "small", wrap=True), spacing=2), 1)
            )
        self.setLayout(
            column(
                label(results.conditions, "heading", wrap=True),
                row(*figures),
                (self._table(), 1),
                label("\n".join((*results.notes, DEFINITIONS)), "small", wrap=True),
                row((self.outcome, 1), button("Close", self.close), self.save_button),
                spacing=12,
                margin=16,
            )
        )

    def _table(self) -> QTableWidget:
        table = QTableWidget(len(self.results.prints), 1 + len(METRICS))
        table.setHorizontalHeaderLabels(["Print", *METRICS.values()])
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setTabKeyNavigation(False)
        across, down = table.horizontalHeader(), table.verticalHeader()
        assert across and down
        across.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        down.hide()
        for line, result in enumerate(self.results.prints):
            cells = [result.print.name + " (refined)" * result.print.refined]
            cells += [
                f"{found.hits} of {found.count} frames" if found else "–" for found in result.rates.values()
            ]
            for place, text in enumerate(cells):
                table.setItem(line, place, QTableWidgetItem(text))
        return table

    def _save(self) -> None:
        if parent := QFileDialog.getExistingDirectory(self, "Save the report in"):
            self._folder = unused_path(Path(parent), f"trial-{datetime.now():%Y-%m-%d}")
            self.outcome.setText("Saving…")
            self.saving.run_in(
                self._session.errands, "gui.trial_report:save_report", self.results, self._folder
            )

    def _saved(self) -> None:
        self.outcome.setText(f"Saved in {self._folder}")
