"""A study's figure, tables, film and notes."""

from collections.abc import Sequence

from PyQt6.QtCore import QEvent, Qt, QTimer
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QTableWidget, QTableWidgetItem, QTabWidget, QWidget

from core.experiments.report import Report, Table
from core.experiments.study import Study
from core.images.pixels import Pixels
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import Choice, column, frame, label, plain_tooltip
from gui.widgets.painted import PictureView
from gui.widgets.sliders import NamedSlider

MOST_ROWS, MOST_NOTES = 2000, 3
SETTLE_MILLISECONDS = 150


class Film(QWidget):
    def __init__(self, frames: Sequence[tuple[str, Pixels]]) -> None:
        super().__init__()
        self._frames, last = frames, len(frames) - 1
        self.view = PictureView()
        self.scrubber = NamedSlider("Training", 0, last, last, lambda place: frames[place][0], "")
        self.scrubber.slider.valueChanged.connect(self._show_frame)
        self.setLayout(column((self.view, 1), self.scrubber, margin=8))
        self._show_frame(last)

    def _show_frame(self, place: int) -> None:
        self.view.show_pixels(self._frames[place][1])


class Results(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._study: Study | None = None
        self.report: Report | None = None
        self.film: Film | None = None
        self.figure, self.notes = PictureView("The results appear here"), label(role="small", wrap=True)
        self.tabs = QTabWidget()
        self.tabs.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.tabs.setTabBarAutoHide(True)
        # Otherwise Tab is handed to the bar even while that is hidden, and goes no further.
        self.tabs.setFocusProxy(None)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.chart = Choice[int | None]({None: ""})
        self.chart.setAccessibleName("Chart")
        self.chart.hide()
        self.chart.activated.connect(self._draw)
        self.tabs.addTab(frame(column((self.figure, 1), self.chart, spacing=2)), "Figure")
        self.drawing = Task(self)
        self.drawing.succeeded.connect(self._show)
        self.drawing.failed.connect(session.trouble)
        self._settled = QTimer(self)
        self._settled.setSingleShot(True)
        self._settled.timeout.connect(self._draw)
        self.setLayout(column((self.tabs, 1), self.notes))

    def show_study(self, study: Study | None) -> None:
        if study is None or self._study is None or study.folder != self._study.folder:
            self.drawing.abandon()
            self._show((None, [], None))
        self._study = study
        self._settled.start(0)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._settled.start(SETTLE_MILLISECONDS)

    def changeEvent(self, event: QEvent | None) -> None:
        if event and event.type() is QEvent.Type.PaletteChange and "_settled" in vars(self):
            self._settled.start(SETTLE_MILLISECONDS)

    def _draw(self) -> None:
        if self._study:
            size = max(300, self.width()), max(200, self.height() - 120)
            colours = self.palette().text().color().name(), self.palette().base().color().name()
            arguments = self._study.folder, size, self.devicePixelRatioF(), *colours, self.chart.value
            # Never stopped: that would kill the worker, which is slow to start again.
            self.drawing.call(
                lambda: self._session.errands.run("core.experiments.exporting:view_study", *arguments),
                keep_previous=True,
            )

    def _show(self, view: tuple[Report | None, list[str], Pixels | None]) -> None:
        (report, titles, pixels), shown = view, self.tabs.currentIndex()
        self.report, self.film = report, Film(report.film) if report and report.film else None
        self.figure.show_pixels(pixels)
        self.chart.offer({None: "Every chart", **dict(enumerate(titles))})
        self.chart.setVisible(len(titles) > 1)
        while page := self.tabs.widget(1):
            self.tabs.removeTab(1)
            page.deleteLater()
        if self.film:
            self.tabs.addTab(self.film, "Film")
        for table in report.tables if report else ():
            self.tabs.addTab(_grid(table), table.title)
        self.tabs.setCurrentIndex(min(shown, self.tabs.count() - 1))
        notes = report.notes if report else ()
        self.notes.setText(
            " ".join(notes[:MOST_NOTES]) + " (Point here for more.)" * bool(notes[MOST_NOTES:])
        )
        self.notes.setToolTip(plain_tooltip("\n".join(notes)))


def _grid(table: Table) -> QTableWidget:
    rows = table.rows[:MOST_ROWS]
    columns = [name for name in table.columns if any(row.get(name) is not None for row in rows)]
    grid = QTableWidget(len(rows), len(columns))
    grid.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    grid.setTabKeyNavigation(False)
    grid.setHorizontalHeaderLabels(columns)
    for y, row in enumerate(rows):
        for x, name in enumerate(columns):
            grid.setItem(y, x, QTableWidgetItem("" if row.get(name) is None else str(row[name])))
    grid.resizeColumnsToContents()
    return grid
