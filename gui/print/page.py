"""The preview, the sheet's options, and the ways out: printer, PDF, second display and phone."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QLocale
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtPrintSupport import QPrintDialog
from PyQt6.QtWidgets import QCheckBox, QStackedWidget

from core.images.reading import write_png
from core.sheets.layout import MAX_PICTURES, Page, Paper
from core.sheets.options import Layout, SheetOptions
from core.sheets.raster import rasterise
from gui.print.forecast import ForecastCard
from gui.print.views import FullScreenPages, PageView
from gui.printing import print_pages, printer_for
from gui.session import Session
from gui.sheets import Sheets
from gui.tasks import Task
from gui.widgets.basics import STRETCH, Choice, button, card, column, frame, label, row, titled
from gui.widgets.files import ask_where_to_save
from gui.widgets.sliders import strength_slider
from gui.widgets.status import EmptyPage, TaskProgress

PHONE_DOTS_PER_MM = 8


class PrintPage(QStackedWidget):
    def __init__(
        self, session: Session, sheets: Sheets, go_to_attack: Callable[[], None], harden: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._sheets = session, sheets
        self._shown = 0
        self._when_sent = ""
        self.how_many = Choice(
            {1: "The one on Inspect", 4: "Four", 12: "Twelve", MAX_PICTURES: "All of them"}
        )
        self.arrangement = Choice(
            {
                (Layout.MARKED, 1): "Marked: the camera finds it",
                (Layout.MARKED, 2): "Marked, two to a page",
                (Layout.MARKED, 4): "Marked, four to a page",
                (Layout.PAPER, 1): "Full page, as in the paper",
            }
        )
        american = QLocale().measurementSystem() is QLocale.MeasurementSystem.ImperialUSSystem
        self.paper = Choice({Paper.A4: "A4", Paper.LETTER: "Letter"}, Paper.LETTER if american else Paper.A4)
        self.paper.setAccessibleName("Paper")
        self.with_clean, self.refine = QCheckBox("Clean control"), QCheckBox("Refine for this picture")
        self.with_clean.setChecked(True)
        self.refine.setToolTip("Survives printing far better, but then works on this picture alone.")
        self.strength = strength_slider(session)
        self.preview, self.page_number = PageView(), label(role="muted")
        self.forecast = ForecastCard(session, sheets, harden)
        self.outcome = label(role="muted", wrap=True)
        self.back = button("Previous", lambda: self._turn_to(self._shown - 1))
        self.forward = button("Next", lambda: self._turn_to(self._shown + 1))
        self.print_button = button("Print…", self.print, "primary", "mdi6.printer-outline")
        self.pdf_button = button("Save PDF…", self.save_pdf, icon="mdi6.tray-arrow-down")
        self.screen_button = button("Full screen", self.show_full_screen, "link", "mdi6.fullscreen")
        self.screen_button.setToolTip("On a second display, if there is one. Esc closes it.")
        self.phone_button = button("Save for a phone…", self.save_for_phone, "link", "mdi6.cellphone")
        self.sending = Task(self)
        self._lay_out(go_to_attack)

        self.sending.succeeded.connect(lambda: self.outcome.setText(self._when_sent))
        self.sending.failed.connect(session.trouble)
        for changed in (self.sending.began, self.sending.ended, session.crafting.ended):
            changed.connect(self._enable_buttons)
        for choice in (self.how_many, self.arrangement, self.paper):
            choice.currentIndexChanged.connect(self._choose)
        self.with_clean.toggled.connect(self._choose)
        self.refine.clicked.connect(session.set_refining)
        for changed in (sheets.changed, session.judge_changed):
            changed.connect(self._refresh)
        self._choose()

    def choose(self, options: SheetOptions, count: int) -> None:
        self.arrangement.choose((options.layout, options.per_page))
        self.paper.choose(options.paper)
        self.with_clean.setChecked(options.with_clean)
        self.how_many.choose(count)

    def save_pdf(self) -> None:
        if path := ask_where_to_save(self, "Save PDF", f"{self._stem}.pdf"):
            self._when_sent = f"Saved {path.name}."
            self.sending.run_in(self._session.errands, "gui.printing:write_pdf", self._sheets.pages, path)

    def save_for_phone(self) -> None:
        page = self._sheets.pages[self._shown]
        if path := ask_where_to_save(self, "Save for a phone", f"{self._stem}-{self._shown + 1}.png"):
            self._when_sent = f"Saved {path.name}. Send it as a file: messaging apps compress pictures."
            self.sending.call(lambda: _write_for_phone(page, path))

    def print(self) -> None:
        printer, pages = printer_for(self.paper.value), self._sheets.pages
        dialog = QPrintDialog(printer, self)
        dialog.setMinMax(1, len(pages))
        if dialog.exec():
            self._when_sent = f"Sent to {printer.printerName() or Path(printer.outputFileName()).name}."
            self.sending.run(print_pages(pages, printer))

    def show_full_screen(self) -> None:
        FullScreenPages(self, self._sheets.pages, self._shown)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._session.crafting.try_again()
        self._refresh()

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.forecast.cancel()
        if not self._session.refined:  # or a slow rival would go on making pictures that nobody looks at
            self._session.craft_for_printing(())

    @property
    def _stem(self) -> str:
        return Path(self._sheets.pictures[0].name).stem

    def _choose(self) -> None:
        layout, per_page = self.arrangement.value
        options = SheetOptions(layout, self.paper.value, self.with_clean.isChecked(), per_page)
        self._sheets.choose(options, self.how_many.value)
        # Each step of a drag would lay every page out again.
        self.strength.slider.setTracking(self.how_many.value != MAX_PICTURES)

    def _refresh(self) -> None:
        session = self._session
        self.setCurrentIndex(int(session.picture is not None))
        self.refine.setChecked(session.refined)
        self.refine.setVisible(session.can_refine)
        self.refine.setText(
            "Refine for this picture" if self.how_many.value == 1 else "Refine for each picture"
        )
        if not (self.isVisible() and session.picture):
            return
        self.outcome.setText("")
        if not self._sheets.have_made():
            self.forecast.cancel()
        else:
            self.forecast.renew()
        self._enable_buttons()
        with session.reporting_trouble():
            self._turn_to(max(0, min(self._shown, len(self._sheets.pages) - 1)))

    def _turn_to(self, index: int) -> None:
        pages, self._shown = self._sheets.pages, index
        self.preview.show_page(pages[index] if pages else Page(self.paper.value, (), ()))
        self.page_number.setText(f"Page {index + 1} of {len(pages)}" if pages else "")
        self.back.setEnabled(index > 0)
        self.forward.setEnabled(index < len(pages) - 1)

    def _enable_buttons(self) -> None:
        attack, cleans = self._session.crafting.attack, [each.pixels for each in self._sheets.pictures]
        is_ready = self._session.attack is not None and not (attack and attack.missing(cleans))
        for each in (self.print_button, self.pdf_button, self.screen_button, self.phone_button):
            each.setEnabled(is_ready and not self.sending.busy)

    def _lay_out(self, go_to_attack: Callable[[], None]) -> None:
        options = card(
            titled("Pictures", self.how_many),
            column(titled("Layout", self.arrangement), row((self.paper, 1), self.with_clean), spacing=6),
            self.strength,
            self.refine,
            TaskProgress(self._session.crafting, "Working"),
            STRETCH,
            self.outcome,
            TaskProgress(self.sending),
            label(
                "Print in colour, at actual size, on matt paper, with toner saving off.", "small", wrap=True
            ),
            column(self.pdf_button, self.print_button),
            spacing=14,
        )
        options.setFixedWidth(290)
        pager = row(self.back, self.page_number, self.forward, STRETCH, self.screen_button, self.phone_button)
        stage = column(self.forecast, (self.preview, 1), pager)
        empty = "Train or open an attack, and choose a picture on Inspect."
        self.addWidget(EmptyPage("mdi6.printer-outline", empty, "Go to Attack", go_to_attack))
        self.addWidget(frame(row((stage, 1), options, spacing=12, margin=12)))


def _write_for_phone(page: Page, path: Path) -> None:
    """A lone picture needs no page around it."""
    write_png(
        path, page.pictures[0].raster() if len(page.pictures) == 1 else rasterise(page, PHONE_DOTS_PER_MM)
    )
