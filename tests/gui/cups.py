"""A CUPS server of our own with cups-pdf queues, and a Qt process that knows no other server."""

import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from PyQt6.QtGui import QPageSize
from PyQt6.QtPrintSupport import QPrintDialog
from PyQt6.QtWidgets import QApplication, QComboBox, QLineEdit, QRadioButton, QSpinBox

from core.jobs import finish
from gui.printing import print_pages, printer_for

PATIENCE = 30
DRIVER = Path("/usr/share/ppd/cups-pdf/CUPS-PDF_opt.ppd")
SEARCH_PATH = f"{os.defpath}:/usr/sbin:/sbin"

SERVER = """\
Listen {folder}/socket
Browsing No
BrowseLocalProtocols none
DefaultShared No
WebInterface No
PreserveJobFiles Yes
<Policy default>
<Limit All>
Order deny,allow
</Limit>
</Policy>
"""
FILES = """\
ServerRoot {folder}
StateDir {folder}/state
CacheDir {folder}/cache
RequestRoot {folder}/spool
TempDir {folder}/spool/tmp
ErrorLog {folder}/errors
AccessLog {folder}/access
PageLog {folder}/pages
Printcap {folder}/printcap
"""
BACKEND = """\
Out {folder}/out
AnonDirName {folder}/out
Spool {folder}/backend
GSTmp {folder}/backend
Log {folder}
Grp lp
"""


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            "CUPS_SERVER": f"{folder}/socket",
            "CUPS_SERVERROOT": str(folder),
            "HOME": str(folder),
            "TMPDIR": str(folder),
            # Leads nowhere, or libcups would ask Avahi for the printers on the network.
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/no-bus",
        }
        self._options = {"env": {"PATH": SEARCH_PATH, **self.environment}, "text": True}

    def command(self, *words):
        return subprocess.check_output(words, timeout=PATIENCE, **self._options)

    def start(self):
        files = ["-c", self.folder / "cupsd.conf", "-s", self.folder / "cups-files.conf"]
        self._process = subprocess.Popen(["cupsd", "-f", *files], **self._options)
        _wait(lambda: self._process.poll() is not None or (self.folder / "socket").exists())
        if self._process.poll() is not None:
            log = self.folder / "errors"
            check = subprocess.run(["cupsd", "-t", *files], capture_output=True, **self._options)
            pytest.skip(f"cupsd cannot run here: {log.read_text()[-300:] if log.exists() else check.stderr}")

    def stop(self):
        self._process.terminate()
        self._process.wait(PATIENCE)
        (self.folder / "socket").unlink(missing_ok=True)

    def collect(self):
        """Every job since the last call: the PDF that CUPS was handed, and the one that came out."""
        try:
            _wait(lambda: not self.command("lpstat", "-o"))
        finally:
            self.command("cancel", "-a")  # a job whose filter failed stays queued for ever
        handed, printed = sorted(self.folder.glob("spool/d*")), sorted(self.folder.glob("out/*.pdf"))
        jobs = SimpleNamespace(
            handed=[path.read_bytes() for path in handed], printed=[path.read_bytes() for path in printed]
        )
        for path in handed + printed:
            path.unlink()
        return jobs


def _wait(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "CUPS is stuck"
        time.sleep(0.05)


@contextmanager
def serving():
    if not (shutil.which("cupsd", path=SEARCH_PATH) and DRIVER.exists()):
        pytest.skip("needs Debian's cups and printer-driver-cups-pdf")
    if os.geteuid():
        pytest.skip("cups-pdf runs only as root")
    with ExitStack() as stack:
        # Not pytest's folder: the filters run as lp, and a socket's path must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="foolprint-cups-")))
        folder.chmod(0o755)
        for name in ("state", "cache", "spool", "spool/tmp", "out", "backend"):
            (folder / name).mkdir()
        for name, text in {"cupsd.conf": SERVER, "cups-files.conf": FILES, "pdf.conf": BACKEND}.items():
            (folder / name).write_text(text.format(folder=folder))
        # cups-pdf looks only in /etc/cups, for a file named after the queue's address.
        link = Path(f"/etc/cups/cups-pdf-{folder.name}.conf")
        try:
            link.symlink_to(folder / "pdf.conf")
        except OSError as error:
            pytest.skip(f"cups-pdf cannot be configured: {error}")
        stack.callback(link.unlink)

        server = Server(folder)
        stack.callback(server.stop)
        server.start()
        for queue, paper in {"a4": "A4", "letter": "Letter"}.items():
            device = ["-v", f"cups-pdf:/{folder.name}", "-P", DRIVER, "-o", f"PageSize={paper}"]
            server.command("lpadmin", "-p", queue, "-E", *device)
        server.command("lpadmin", "-d", "a4")
        yield server


# The rest runs in the Qt process, since libcups remembers the first server that it sees.
_state = SimpleNamespace()


def start_qt(environment):
    os.environ.update(environment)
    _state.application = QApplication(["foolprint", "-platform", "offscreen"])


def choose(paper, queue="a4", *, from_to=None, pages=None, loaded=None, copies=1):
    """Goes through the real dialog, which leaves settings of its own on the printer."""
    printer = _state.printer = printer_for(paper)
    dialog = QPrintDialog(printer)
    dialog.setMinMax(1, 9)
    dialog.findChild(QComboBox, "printers").setCurrentText(queue)
    dialog.findChild(QSpinBox, "copies").setValue(copies)
    if from_to:
        dialog.findChild(QRadioButton, "printRange").setChecked(True)
        dialog.findChild(QSpinBox, "from").setValue(from_to[0])
        dialog.findChild(QSpinBox, "to").setValue(from_to[1])
    if pages:
        dialog.findChild(QRadioButton, "pagesRadioButton").setChecked(True)
        dialog.findChild(QLineEdit, "pagesLineEdit").setText(pages)
    dialog.accept()
    if loaded:
        printer.setPageSize(QPageSize(QPageSize.PageSizeId[loaded]))
    assert (printer.printerName(), printer.copyCount()) == (queue, copies)


def choose_nothing(paper):
    _state.printer = printer_for(paper)


def send(pages, stop_after=None):
    def work():
        job = print_pages(pages, _state.printer)
        if stop_after is None:
            return finish(job)
        for _ in range(stop_after):
            next(job)
        return job.close()

    with ThreadPoolExecutor(1) as background:  # as the window does
        background.submit(work).result()
