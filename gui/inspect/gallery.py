"""The pictures at hand, each marked fooled or not."""

from collections.abc import Sequence
from dataclasses import dataclass

import qtawesome
from PyQt6.QtCore import QRect, QRectF, QSize, QTimer
from PyQt6.QtGui import QColor, QHideEvent, QImage, QPainter, QPixmap, QShowEvent
from PyQt6.QtWidgets import QFrame

from core.attacks import Attack
from core.classifiers.description import Label
from core.classifiers.verdicts import Aim, Verdict, top_guesses
from core.images.pixels import thumbnail_of
from core.jobs import Job, Progress
from gui.images import to_qimage
from gui.session import Picture, RemoteClassifier, Session
from gui.tasks import Task
from gui.theme import VERDICT_COLOURS, VERDICT_ICONS, VERDICT_WORDS
from gui.widgets.basics import STRETCH, button, column, label, plain_tooltip, row
from gui.widgets.grid import ThumbnailGrid, untinted
from gui.widgets.painted import fill_rounded

SIDE, DETAIL = 54, 2  # thumbnails hold twice their size, for sharp screens
ONE_ROW = 14
SETTLE_MILLISECONDS = 250


@dataclass(frozen=True, kw_only=True)
class Marked(Progress):
    thumbnail: QImage
    label: Label | None
    aim: Aim | None


def mark(
    pictures: Sequence[Picture], attack: Attack | None, strength: float, classifier: RemoteClassifier | None
) -> Job[None]:
    for place, picture in enumerate(pictures):
        example = attack.example(picture.pixels, strength) if attack and attack.has(picture.pixels) else None
        attacked, seen = example.adversarial if example else picture.pixels, None
        if classifier and example:
            seen = top_guesses(classifier.predict(attacked[None])[0], classifier.description, 1)[0].label
        thumbnail = to_qimage(thumbnail_of(attacked, SIDE * DETAIL))
        yield Marked(
            "Classifying",
            place,
            len(pictures),
            thumbnail=thumbnail,
            label=seen,
            aim=example.aim if example else None,
        )


class Gallery(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.verdicts: dict[int, Verdict] = {}
        self._marked_for: object = None
        self.heading, self.tally = label(role="heading"), label(role="muted")
        self.remove_button = button("Remove added pictures", session.remove_added_pictures, "link")
        self.grid = ThumbnailGrid(SIDE, QSize(SIDE + 10, SIDE + 10))
        self.grid.setAccessibleName("Pictures")
        self.grid.setAcceptDrops(False)
        self.grid.currentRowChanged.connect(self._choose)
        self._icons = {
            verdict: qtawesome.icon(name, color="white") for verdict, name in VERDICT_ICONS.items()
        }
        self.marking = Task(self)
        self.marking.progressed.connect(self._show_mark)
        self.marking.failed.connect(session.trouble)
        # While the strength slider moves, the classifier's time goes to the large picture.
        self._settled = QTimer(self)
        self._settled.setSingleShot(True)
        self._settled.setInterval(SETTLE_MILLISECONDS)
        self._settled.timeout.connect(self._mark_all)
        session.pictures_changed.connect(self._list)
        session.example_changed.connect(self._select_current)
        session.example_changed.connect(self._mark_if_outdated)
        session.judge_changed.connect(self._mark_if_outdated)
        self.setProperty("role", "card")
        self.setLayout(
            column(
                row(self.heading, self.remove_button, STRETCH, self.tally), self.grid, spacing=4, margin=10
            )
        )

    def showEvent(self, event: QShowEvent | None) -> None:
        self._mark_if_outdated()

    def hideEvent(self, event: QHideEvent | None) -> None:
        if self.marking.busy or self._settled.isActive():
            self._forget_marks()

    def _list(self) -> None:
        pictures = self._session.pictures
        self._forget_marks()
        self.grid.blockSignals(True)
        self.grid.clear()
        for picture in pictures:
            self.grid.add_cell().setToolTip(plain_tooltip(picture.name))
        self.grid.blockSignals(False)
        self.remove_button.setVisible(bool(self._session.added))
        self.grid.setFixedHeight((1 if len(pictures) <= ONE_ROW else 2) * (SIDE + 10) + 4)
        seen = sum(not picture.unseen for picture in pictures)
        self.heading.setText(
            f"Pictures ({seen} used in training)" if seen else "Pictures that training never saw"
        )

    def _select_current(self) -> None:
        if picture := self._session.picture:
            self.grid.setCurrentRow(self._session.pictures.index(picture))

    def _choose(self, place: int) -> None:
        if place >= 0 and self._session.pictures[place] is not self._session.picture:
            self._session.show_picture(self._session.pictures[place])

    def _forget_marks(self) -> None:
        self.marking.abandon()
        self._settled.stop()
        self._marked_for, self.verdicts = None, {}
        self.tally.setText("")

    def _mark_if_outdated(self) -> None:
        wanted = (self._session.strength, self._session.judge, self._session.attack)
        if self.isVisible() and wanted != self._marked_for:
            first = self._marked_for is None
            self._forget_marks()
            self._marked_for = wanted
            self._settled.start(0 if first else SETTLE_MILLISECONDS)

    def _mark_all(self) -> None:
        session = self._session
        self.marking.run(mark(session.pictures, session.attack, session.strength, session.judge))

    def _show_mark(self, marked: Marked) -> None:
        place, aim = int(marked.done), marked.aim and self._session.fitting(marked.aim)
        item, thumbnail = self.grid.entry(place), QPixmap.fromImage(marked.thumbnail)
        if marked.label and aim:
            verdict = self.verdicts[place] = aim.judge(marked.label)
            badge = QRect(0, 0, 20 * DETAIL, 20 * DETAIL)
            with QPainter(thumbnail) as painter:
                fill_rounded(
                    painter, QRectF(badge).adjusted(-20, -20, 0, 0), QColor(VERDICT_COLOURS[verdict]), 10
                )
                self._icons[verdict].paint(painter, badge.adjusted(3, 3, -3, -3))
            name = self._session.pictures[place].name
            item.setToolTip(plain_tooltip(f"{name}\n{VERDICT_WORDS[verdict]}: {marked.label.name}"))
            counts = list(self.verdicts.values())
            parts = [f"{words}: {counts.count(each)}" for each, words in VERDICT_WORDS.items()]
            parts = parts if aim.target else parts[:2]
            self.tally.setText(" · ".join(parts + ["some refined, not universal"] * self._session.refined))
        item.setIcon(untinted(thumbnail))
