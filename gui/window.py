"""The window: a sidebar of pages in the order of the work."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtCore import QSettings, QSize, Qt
from PyQt6.QtGui import QCloseEvent, QGuiApplication, QIcon
from PyQt6.QtWidgets import QFrame, QPushButton, QSizePolicy, QStackedWidget, QWidget

import assets
from core.files import data_folder
from gui.attack.page import AttackPage
from gui.classifiers.page import ClassifiersPage
from gui.inspect.page import InspectPage
from gui.lab.page import LabPage
from gui.left_off import LeftOff, recall
from gui.live.page import LivePage
from gui.live.stream import Stream
from gui.print.page import PrintPage
from gui.reopening import Reopening
from gui.session import Session
from gui.sheets import Sheets
from gui.tasks import Task
from gui.theme import apply_theme
from gui.widgets.basics import STRETCH, button, column, confirm, frame, label, row
from gui.widgets.status import Notice, TaskProgress


class Window(QWidget):
    def __init__(self, model: str | None = None) -> None:
        """It reopens where it was left, unless it is given a classifier to start afresh with."""
        super().__init__()
        self.setWindowTitle("Foolprint")
        self.resize(1280, 720)
        self._preferences = QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)
        apply_theme(dark=self._is_dark())

        self.session = session = Session(self)
        self.attack = AttackPage(session, go_to_inspect=lambda: self.go_to(self.inspect))
        self.inspect = InspectPage(session, self.go_to_name)
        self.sheets = Sheets(session)
        self.print = PrintPage(session, self.sheets, lambda: self.go_to(self.attack), self._harden)
        self.live = LivePage(session, self.sheets)
        self.lab = LabPage(session)
        self.classifiers = ClassifiersPage(session, self._attack_dataset)
        self.pages = QStackedWidget()
        self.page_buttons: dict[QWidget, QPushButton] = {}
        self._add_page(self.attack, "Attack", "mdi6.bullseye-arrow")
        self._add_page(self.inspect, "Inspect", "mdi6.magnify")
        self._add_page(self.print, "Print", "mdi6.printer-outline")
        self._add_page(self.live, "Live", "mdi6.webcam")
        self._add_page(self.lab, "Lab", "mdi6.flask-outline")
        self._add_page(self.classifiers, "Classifiers", "mdi6.brain")

        self.trouble = Notice("Dismiss", lambda: self.trouble.say(""))
        self.misfit = Notice("Switch back", self._use_the_attacks_classifier)
        self._classifier_name, self._attack_name = label(wrap=True), label(wrap=True)
        content = column(self.trouble, self.misfit, (self.pages, 1), spacing=0)
        self.sidebar = self._sidebar()
        self.setLayout(row(self.sidebar, (content, 1), spacing=0))

        session.trouble.connect(self.trouble.say)
        for changed in (
            session.judge_changed,
            session.run_changed,
            session.example_changed,
            session.loading.ended,
        ):
            changed.connect(self._show_current)
        for began in (session.loading.began, self.attack.training.began, self.classifiers.teaching.began):
            began.connect(lambda: self.trouble.say(""))
        self.live.presenter.toggled.connect(self._present)
        self.setFocus()
        self.reopening = Reopening(self)
        self.reopening.reopen(LeftOff(model=model, run=None, page="Attack") if model else recall())

    def go_to(self, page: QWidget) -> None:
        self.pages.setCurrentWidget(page)
        self.page_buttons[page].setChecked(True)

    def go_to_name(self, name: str) -> None:
        self.go_to(next((page for page in self.page_buttons if page.accessibleName() == name), self.attack))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        """A training under way saves its progress, and can be resumed. A teaching or a trial cannot."""
        unsaved = {"a teaching": self.classifiers.teaching.busy, "a trial": self.live.trials.is_running}
        lost = " and ".join(name for name, is_under_way in unsaved.items() if is_under_way)
        if (
            lost
            and event
            and event.spontaneous()
            and not confirm(self, "Close", f"Close, and abandon {lost}?")
        ):
            event.ignore()
            return
        self.reopening.close()
        tasks = self.findChildren(Task)
        for task in tasks:
            task.shut_down()
        for stream in self.findChildren(Stream):
            stream.shut_down()
        self.session.close()
        for task in tasks:
            task.wait(2)

    def _add_page(self, page: QWidget, name: str, icon: str) -> None:
        page.setAccessibleName(name)
        link = button(f"  {name}", partial(self.go_to, page), "page", icon)
        link.setIconSize(QSize(20, 20))
        link.setCheckable(True)
        link.setAutoExclusive(True)
        link.setShortcut(f"Ctrl+{self.pages.addWidget(page) + 1}")
        self.page_buttons[page] = link

    def _sidebar(self) -> QFrame:
        logo = label()
        logo.setPixmap(QIcon(str(assets.FOLDER / "icon.svg")).pixmap(30, 30))
        for name in (self._classifier_name, self._attack_name):
            name.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.theme_button = button("Light or dark", self._switch_theme, "link", "mdi6.theme-light-dark")
        self.fetch_button = button("Fetch for a talk", self.session.fetch_for_a_talk, "link", "mdi6.download")
        self.fetch_button.setToolTip("Downloads the listed classifiers (760 MB), to work with no network.")
        layout = column(
            row(logo, label("Foolprint", "brand"), STRETCH, margin=4),
            column(*self.page_buttons.values(), spacing=2),
            STRETCH,
            TaskProgress(self.session.loading, "Loading the classifier", stacked=True),
            TaskProgress(self.session.fetching_for_a_talk, "Fetching", stacked=True),
            column(label("Classifier", "small"), self._classifier_name, spacing=0),
            column(label("Attack", "small"), self._attack_name, spacing=0),
            column(row(self.fetch_button, STRETCH), row(self.theme_button, STRETCH), spacing=2),
            spacing=14,
            margin=12,
        )
        sidebar = frame(layout, "sidebar")
        sidebar.setFixedWidth(176)
        return sidebar

    def _show_current(self) -> None:
        session, waiting = self.session, "…" if self.session.loading.busy else "None"
        classifier = session.classifier
        self._classifier_name.setText(
            classifier.description.identity.title + classifier.defences if classifier else waiting
        )
        own = session.run.manifest.title if session.run else "None yet"
        self._attack_name.setText(session.rival.words if session.rival else own)
        self.misfit.say(
            session.misfit.explanation if session.misfit and not self.live.presenter.active else ""
        )
        self.misfit.button.setVisible(
            bool(session.run and session.run.manifest.classifier.name != session.model)
        )

    def _present(self, presenting: bool) -> None:
        self.sidebar.setVisible(not presenting)
        state, full_screen = self.windowState(), Qt.WindowState.WindowFullScreen
        self.setWindowState(state | full_screen if presenting else state & ~full_screen)
        self._show_current()

    def _harden(self) -> None:
        self.go_to(self.attack)
        self.attack.harden()

    def _attack_dataset(self, places: Sequence[str]) -> None:
        self.attack.form.start_from(places)
        self.go_to(self.attack)

    def _use_the_attacks_classifier(self) -> None:
        if self.session.run:
            self.session.use_classifier(self.session.run.manifest.classifier.name)

    def _is_dark(self) -> bool:
        hints = QGuiApplication.styleHints()
        system = bool(hints and hints.colorScheme() == Qt.ColorScheme.Dark)
        return self._preferences.value("dark", system, bool)

    def _switch_theme(self) -> None:
        self._preferences.setValue("dark", not self._is_dark())
        apply_theme(dark=self._is_dark())
