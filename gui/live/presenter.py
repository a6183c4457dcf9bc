"""Presenter mode: what it adds around the video, and its keys."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal
from PyQt6.QtGui import QImage, QKeySequence, QShortcut
from PyQt6.QtWidgets import QFormLayout, QSizePolicy, QStackedWidget, QWidget

from capture.reading import Sighting
from core.classifiers.description import title_of
from core.classifiers.installed import classifiers_at_hand
from core.classifiers.verdicts import Aim
from core.files import atomically, data_folder
from gui.awake import stay_awake
from gui.live.headline import Headline
from gui.live.history import ConfidenceHistory
from gui.live.stream import Stream
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, card, label

REMARK_MILLISECONDS = 5000


class Presenter(QObject):
    toggled = pyqtSignal(bool)

    def __init__(
        self,
        page: QWidget,
        session: Session,
        stream: Stream,
        *,
        learn_the_room: Callable[[], None],
        turn_page: Callable[[], None],
    ) -> None:
        super().__init__(page)
        self._page, self._session, self._stream, self._learn_the_room = page, session, stream, learn_the_room
        self.active = False
        self.headline, self.history, self.footer = Headline(), ConfidenceHistory(), label(role="stage")
        self.footer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.side = QStackedWidget()
        self.side.addWidget(card(self.history))
        self._shortcuts: list[QShortcut] = []
        self.side.addWidget(self._bind_keys(turn_page))
        self.awake, self.saving, self._listing = Task(self), Task(self), Task(self)
        self.saving.succeeded.connect(lambda path: self._remark(f"Saved {path}"))
        self._listing.succeeded.connect(self._use_next_of)
        for task in (self.awake, self.saving, self._listing):
            task.failed.connect(self._remark)
        self._remarking = QTimer(self)
        self._remarking.setSingleShot(True)
        self._remarking.timeout.connect(self._show_footer)
        session.classifier_changed.connect(self._show_footer)
        self.present(False)

    def present(self, active: bool) -> None:
        self.active = active
        # Hidden first and shown last, or the window would grow to hold both arrangements.
        parts = (self.headline, self.side, self.footer)
        for part in parts:
            part.hide()
        self.toggled.emit(active)
        for part in parts:
            part.setVisible(active)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(active)
        if active:
            self.awake.run(stay_awake())
            self._stream.start()
        else:
            self.awake.abandon()
            self._stream.freeze(False)
        self._show_footer()

    def show_sighting(self, sighting: Sighting, aim: Aim | None) -> None:
        self.headline.show_guess(sighting.guesses[0], aim)
        self.history.add(sighting.guesses, aim)

    def show_waiting(self, reason: str) -> None:
        self.headline.show_waiting(reason)
        self.history.add((), None)

    def _bind_keys(self, turn_page: Callable[[], None]) -> QWidget:
        """Returns the card that lists them. A remote clicker sends the page keys."""
        stream, listing = self._stream, QFormLayout()
        keys: list[tuple[Sequence[str], str, Callable[[], object]]] = [
            (("Space", "F"), "Freeze", lambda: stream.freeze(stream.frozen is None)),
            (("S",), "Save a snapshot", self._snapshot),
            (("C",), "Next camera", self._next_camera),
            (("M",), "Next classifier", self._next_classifier),
            (("E",), "The room is empty now", self._room_is_empty),
            (("N", "Right", "PgDown"), "Next rehearsal page", turn_page),
            (("H", "?", "F1"), "This help", lambda: self.side.setCurrentIndex(1 - self.side.currentIndex())),
            (("Esc", "F5"), "Leave", partial(self.present, False)),
        ]
        for names, meaning, action in keys:
            shortcut = QShortcut(self._page)
            shortcut.setKeys([QKeySequence(name) for name in names])
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(action)
            self._shortcuts.append(shortcut)
            listing.addRow(label(names[0], "title"), label(meaning, "stage", wrap=True))
        listing.setSpacing(14)
        return card(STRETCH, listing, STRETCH)

    def _snapshot(self) -> None:
        self.saving.call(partial(_save_snapshot, self._page.grab().toImage()), keep_previous=True)

    def _next_camera(self) -> None:
        source = self._stream.watch_next()
        self._remark(source.name if source else "There is no other camera.")

    def _next_classifier(self) -> None:
        self._listing.call(classifiers_at_hand)

    def _use_next_of(self, names: list[str]) -> None:
        current = self._session.model
        place = names.index(current) + 1 if current in names else 0
        if following := [name for name in names[place:] + names[:place] if name != current]:
            self._session.use_classifier(following[0])
        else:
            self._remark("No other classifier has been fetched.")

    def _room_is_empty(self) -> None:
        self._learn_the_room()
        self._remark("This view now counts as nothing in view.")

    def _remark(self, text: str) -> None:
        self.footer.setText(text)
        self._remarking.start(REMARK_MILLISECONDS)

    def _show_footer(self) -> None:
        self.footer.setText(f"Classifier: {title_of(self._session.model)}   ·   H: keys")


def _save_snapshot(image: QImage) -> Path:
    path = data_folder() / "snapshots" / f"{datetime.now():%Y-%m-%d %H.%M.%S.%f}.png"
    with atomically(path) as draft:
        if not image.save(str(draft)):
            raise OSError("the disk may be full")
    return path
