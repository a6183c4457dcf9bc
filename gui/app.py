"""Starting the application."""

import os
import signal
import sys

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QIcon
from PyQt6.QtWidgets import QApplication

import assets
from core.errors import FoolprintError
from gui.tasks import describe
from gui.window import Window


def open_window() -> int:
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise FoolprintError(
            "There is no display to open the window on. --help lists what works without one."
        )
    application = QApplication(["foolprint"])
    application.setApplicationName("Foolprint")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(assets.FOLDER / "icon.svg")))
    window = Window()
    # With no hook, PyQt aborts on an exception in a slot.
    sys.excepthook = lambda _kind, error, _trace: window.session.trouble.emit(describe(error))
    signal.signal(signal.SIGINT, lambda *_: window.close())
    heartbeat = QTimer(window)  # Python sees a signal only when some Python runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start(250)
    window.show()
    return application.exec()
