"""Drawing pages on a printer, in a PDF, or on screen: one routine, so the preview is what prints."""

import ctypes
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtCore import QBuffer, QMarginsF, QRectF, Qt
from PyQt6.QtGui import (
    QColor,
    QFont,
    QGuiApplication,
    QPagedPaintDevice,
    QPageLayout,
    QPageRanges,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextOption,
)
from PyQt6.QtPrintSupport import QPrintEngine, QPrinter

from core.errors import FoolprintError
from core.files import write_bytes
from core.jobs import Job, Progress
from core.sheets.layout import MM_PER_INCH, Box, Page, Paper
from gui.images import to_qimage

_PAGE_SIZES = {Paper.A4: QPageSize.PageSizeId.A4, Paper.LETTER: QPageSize.PageSizeId.Letter}
_UNITS_PER_MM = 20  # fonts take whole sizes only
_CUPS_OPTIONS = QPrintEngine.PrintEnginePropertyKey(0xFE00)  # Qt's PPK_CupsOptions: name, value, name, ...
_FIRST_IPP_ERROR = 0x0400


def draw_page(painter: QPainter, page: Page, dots_per_mm: float, *, for_paper: bool = True) -> None:
    def rectangle(box: Box) -> QRectF:
        return QRectF(*(mm * _UNITS_PER_MM for mm in (box.left, box.top, box.width, box.height)))

    painter.save()
    painter.scale(dots_per_mm / _UNITS_PER_MM, dots_per_mm / _UNITS_PER_MM)
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)  # or Qt embeds JPEG
    for picture in page.pictures:
        painter.drawImage(
            rectangle(picture.box), to_qimage(picture.raster() if for_paper else picture.pixels)
        )
    painter.setPen(QColor("#444444"))
    flow = QTextOption(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
    flow.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    for caption in page.captions:
        font = QFont()
        font.setPixelSize(round(caption.letter_height * _UNITS_PER_MM))
        painter.setFont(font)
        painter.drawText(rectangle(caption.box), caption.text, flow)
    painter.restore()


def write_pdf(pages: Sequence[Page], destination: Path) -> Job[None]:
    # Text needs an application, though not a display.
    _application = QGuiApplication.instance() or QGuiApplication(["foolprint", "-platform", "offscreen"])
    # Built in memory, because Qt says nothing when the disk is full.
    content = QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(content)
    writer.setCreator("Foolprint")
    writer.setPageLayout(_layout(pages[0].paper))
    yield from send(pages, writer)
    write_bytes(destination, content.data().data())


def printer_for(paper: Paper) -> QPrinter:
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName("Foolprint")
    printer.setColorMode(QPrinter.ColorMode.Color)
    printer.setDuplex(QPrinter.DuplexMode.DuplexNone)  # the control would be on the back of its picture
    printer.setPageSize(QPageSize(_PAGE_SIZES[paper]))
    printer.setPageOrientation(QPageLayout.Orientation.Landscape)
    return printer


def print_pages(pages: Sequence[Page], printer: QPrinter) -> Job[None]:
    """Honours the dialog's page range. Stopping withdraws the whole job."""
    options = _cups_options(printer)
    # On Linux the dialog has a second range, "Pages", which CUPS applies to whatever it is handed.
    left_to_cups = (options or {}).get("page-ranges")
    ranges = QPageRanges.fromString(left_to_cups) if left_to_cups else printer.pageRanges()
    chosen = [page for number, page in enumerate(pages, 1) if ranges.isEmpty() or ranges.contains(number)]
    if not chosen:
        raise FoolprintError(f"The page range holds none of the {len(pages)} pages.")
    if printer.outputFileName():  # Qt's own "Print to File" leaves a part behind if it is stopped or fails
        yield from write_pdf(chosen, Path(printer.outputFileName()))
        return
    printer.setFullPage(True)  # puts the origin at the paper's corner, not inside the margins
    printer.setPageOrientation(QPageLayout.Orientation.Landscape)
    yield from send(pages if left_to_cups else chosen, printer)
    if options is not None:
        _require_cups_took_it(printer)


def send(pages: Sequence[Page], device: QPagedPaintDevice) -> Job[None]:
    painter = QPainter()
    if not painter.begin(device):
        raise FoolprintError("The printer cannot be reached.")
    try:
        sheet = device.pageLayout().fullRect(QPageLayout.Unit.Millimeter)
        for number, page in enumerate(pages):
            if number:
                device.newPage()
            # The dialog may have chosen smaller paper than the page was laid out for.
            width, height = page.paper.landscape_mm
            shrink = min(1.0, (sheet.width() + 0.2) / width, (sheet.height() + 0.2) / height)
            draw_page(painter, page, shrink * device.logicalDpiX() / MM_PER_INCH)
            if threading.current_thread() is not threading.main_thread():
                time.sleep(0.03)  # drawing holds the GIL, and the window needs it between pages
            yield Progress("Drawing pages", number + 1, len(pages))
    except BaseException:
        if isinstance(device, QPrinter):
            _withdraw(device)
        raise
    finally:
        painter.end()


def _cups_options(printer: QPrinter) -> dict[str, str] | None:
    """None unless Qt hands this printer's jobs to CUPS itself."""
    engine = printer.printEngine()
    words = engine.property(_CUPS_OPTIONS) if engine and not printer.outputFileName() else None
    return None if words is None else dict(zip(words[::2], words[1::2], strict=False))


def _withdraw(printer: QPrinter) -> None:
    printer.abort()
    # With CUPS that does nothing, and Qt submits the pages drawn so far. CUPS refuses a job of no copies.
    if _cups_options(printer) is not None and (engine := printer.printEngine()):
        engine.setProperty(QPrintEngine.PrintEnginePropertyKey.PPK_CopyCount, 1)  # so Qt adds no count
        engine.setProperty(_CUPS_OPTIONS, ["copies", "0"])


def _require_cups_took_it(printer: QPrinter) -> None:
    """Qt ignores the server's answer, but libcups keeps the last one for each thread."""
    try:
        cups = ctypes.CDLL("libcups.so.2")
    except OSError:
        return
    cups.cupsLastErrorString.restype = ctypes.c_char_p
    if cups.cupsLastError() >= _FIRST_IPP_ERROR:
        reason = (cups.cupsLastErrorString() or b"no reason given").decode(errors="replace")
        raise FoolprintError(
            f"Nothing was sent to {printer.printerName()}. Check the printer, or save a PDF. "
            f"CUPS says: {reason}"
        )


def _layout(paper: Paper) -> QPageLayout:
    return QPageLayout(QPageSize(_PAGE_SIZES[paper]), QPageLayout.Orientation.Landscape, QMarginsF())
