"""The Print page: what goes on paper."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QLocale, QSizeF, Qt
from PyQt6.QtGui import QPainter, QPaintEvent, QShowEvent
from PyQt6.QtPrintSupport import QPrintDialog
from PyQt6.QtWidgets import QCheckBox, QStackedWidget, QWidget

from core.sheets.layout import Page, Paper, paper_layout, require_printable
from gui.printing import draw_page, print_pages, printer_for
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, Choice, button, card, column, frame, label, row
from gui.widgets.files import ask_where_to_save
from gui.widgets.painted import fitted
from gui.widgets.sliders import strength_slider
from gui.widgets.status import EmptyPage, TaskProgress


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.page: Page | None = None

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.page is None:
            return
        size = QSizeF(*self.page.paper.landscape_mm)
        sheet = fitted(size, self.rect().adjusted(1, 1, -2, -2))
        with QPainter(self) as painter:
            painter.setPen(self.palette().mid().color())
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawRect(sheet)
            painter.translate(sheet.topLeft())
            draw_page(painter, self.page, sheet.width() / size.width(), for_paper=False)


class PrintPage(QStackedWidget):
    def __init__(self, session: Session, go_to_attack: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self.sheets: list[Page] = []
        self._shown = 0
        self._when_sent = ""
        self.every_picture = Choice({False: "The one on Inspect", True: "All of them"})
        american = QLocale().measurementSystem() is QLocale.MeasurementSystem.ImperialUSSystem
        self.paper = Choice({Paper.A4: "A4", Paper.LETTER: "Letter"}, Paper.LETTER if american else Paper.A4)
        self.with_clean = QCheckBox("Add the clean control")
        self.with_clean.setChecked(True)
        self.preview, self.page_number, self.outcome = (
            Preview(),
            label(role="muted"),
            label(role="muted", wrap=True),
        )
        self.back = button("Previous", lambda: self._turn_to(self._shown - 1))
        self.forward = button("Next", lambda: self._turn_to(self._shown + 1))
        self.print_button = button("Print…", self.print, "primary", "mdi6.printer-outline")
        self.pdf_button = button("Save PDF…", self.save_pdf, icon="mdi6.tray-arrow-down")
        self.sending = Task(self)
        self._lay_out(go_to_attack)

        self.sending.succeeded.connect(lambda: self.outcome.setText(self._when_sent))
        self.sending.failed.connect(session.trouble)
        for changed in (self.sending.began, self.sending.ended):
            changed.connect(self._enable_buttons)
        for changed in (
            self.every_picture.currentIndexChanged,
            self.paper.currentIndexChanged,
            self.with_clean.toggled,
        ):
            changed.connect(self._refresh)
        session.example_changed.connect(self._refresh)

    def save_pdf(self) -> None:
        name = Path(self._session.picture.name).stem if self._session.picture else "foolprint"
        if path := ask_where_to_save(self, "Save PDF", f"{name}.pdf"):
            self._when_sent = f"Saved {path.name}."
            self.sending.run_in(self._session.errands, "gui.printing:write_pdf", self.sheets, path)

    def print(self) -> None:
        printer = printer_for(self.paper.value)
        dialog = QPrintDialog(printer, self)
        dialog.setMinMax(1, len(self.sheets))
        if dialog.exec():
            self._when_sent = f"Sent to {printer.printerName() or Path(printer.outputFileName()).name}."
            self.sending.run(print_pages(self.sheets, printer))

    def showEvent(self, event: QShowEvent | None) -> None:
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        self.setCurrentIndex(int(session.picture is not None))
        if not (self.isVisible() and session.run and session.picture):
            return
        attack, pictures = (
            session.run.attack,
            session.pictures if self.every_picture.value else [session.picture],
        )
        with session.reporting_trouble():
            require_printable(len(pictures))
            examples = (
                (picture.name, attack.example(picture.pixels, session.strength)) for picture in pictures
            )
            self.sheets = paper_layout(
                examples, attack, self.paper.value, with_clean=self.with_clean.isChecked()
            )
            self.outcome.setText("")
            self._turn_to(min(self._shown, len(self.sheets) - 1))

    def _turn_to(self, index: int) -> None:
        self._shown, self.preview.page = index, self.sheets[index]
        self.preview.update()
        self.page_number.setText(f"Page {index + 1} of {len(self.sheets)}")
        self.back.setEnabled(index > 0)
        self.forward.setEnabled(index < len(self.sheets) - 1)

    def _enable_buttons(self) -> None:
        for each in (self.print_button, self.pdf_button):
            each.setEnabled(not self.sending.busy)

    def _lay_out(self, go_to_attack: Callable[[], None]) -> None:
        advice = "Print in colour, at actual size, on matt paper, with toner saving off."
        options = card(
            column(label("Pictures", "heading"), self.every_picture, self.with_clean, spacing=6),
            column(label("Paper", "heading"), self.paper, spacing=6),
            strength_slider(self._session),
            label(advice, "muted", wrap=True),
            STRETCH,
            self.outcome,
            TaskProgress(self.sending),
            column(self.pdf_button, self.print_button),
            spacing=16,
        )
        options.setFixedWidth(280)
        pager = row(STRETCH, self.back, self.page_number, self.forward, STRETCH, spacing=16)
        empty = "Train or open an attack, and choose a picture on Inspect."
        self.addWidget(EmptyPage("mdi6.printer-outline", empty, "Go to Attack", go_to_attack))
        self.addWidget(frame(row((column((self.preview, 1), pager), 1), options, spacing=12, margin=12)))
