"""A drop zone for folders and photos, with thumbnails of what it found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PyQt6.QtCore import QRectF, pyqtSignal
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QFileDialog, QFrame, QMenu, QSizePolicy, QWidget

from core.classifiers.description import Description, Label
from core.images.folders import find_pictures, no_pictures_in
from core.images.reading import read_pictures
from core.jobs import Job, Progress
from gui.images import to_qimage
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, Choice, button, column, label, plain_tooltip, row
from gui.widgets.files import ask_for_pictures, local_paths

THUMBNAILS, THUMBNAIL_SIDE = 7, 44


@dataclass(frozen=True)
class Survey:
    count: int
    classes: dict[Label, int]
    thumbnails: list[QImage]


def survey(places: Sequence[str], classes: Description | None, only: Label | None) -> Job[Survey]:
    labels: Counter[int | None] = Counter()
    shown: list[Path] = []
    for place in places:
        if not any(find_pictures([place])):
            raise no_pictures_in([place])
    for file in find_pictures(places, classes):
        labels[file.label] += 1
        if len(shown) < THUMBNAILS and (only is None or file.label == only.index):
            shown.append(file.path)
        if labels[file.label] % 500 == 0:
            yield Progress("Counting pictures")
    named = {classes.label(index): count for index, count in labels.items() if classes and index is not None}
    thumbnails = [to_qimage(pixels) for _, pixels in read_pictures(shown, 2 * THUMBNAIL_SIDE, [])]
    return Survey(labels[only.index] if only else labels.total(), named, thumbnails)


class PhotoZone(QFrame):
    changed = pyqtSignal()

    def __init__(self, session: Session, invitation: str, *, picks_a_class: bool = False) -> None:
        super().__init__()
        self._session, self._invitation, self._picks_a_class = session, invitation, picks_a_class
        self.places: list[str] = []
        self.count = 0
        self.setProperty("role", "drop")
        self.setAcceptDrops(True)
        self._thumbnails = _Thumbnails()
        self.summary = label(invitation, "muted")
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.class_choice = Choice[Label | None]({None: ""})
        self.class_choice.setAccessibleName("Source class")
        self._picked: list[Label | None] = []  # what the user chose, which outlasts a change of classifier
        self.class_choice.activated.connect(self._pick)
        self.samples = QMenu(self)
        sample_button = button("Samples", role="link")
        sample_button.setMenu(self.samples)
        self._clear = button("Clear", lambda: self.set_places([]), "link")
        self.links = row(
            button("Folder…", self._add_folder, "link"),
            button("Photos…", lambda: self.add_places(ask_for_pictures(self)), "link"),
            sample_button,
            STRETCH,
            self._clear,
            spacing=0,
        )
        self.setLayout(
            column(self._thumbnails, self.class_choice, self.summary, self.links, spacing=4, margin=8)
        )
        self.surveying = Task(self)
        self.surveying.succeeded.connect(self._show)
        self.surveying.failed.connect(self._refuse)
        self._accepted: list[str] = []
        session.classifier_changed.connect(self._start_afresh)
        self._start_afresh()

    @property
    def chosen_class(self) -> Label | None:
        return self.class_choice.value

    def offer_classes(self, offered: bool) -> None:
        """Whether a dataset stands for one of its classes, or for all."""
        if offered != self._picks_a_class:
            self._picks_a_class = offered
            self._start_afresh()

    def add_places(self, places: Sequence[str]) -> None:
        if places:
            self.set_places(list(dict.fromkeys([*self.places, *places])))

    def set_places(self, places: Sequence[str]) -> None:
        self.places, self._picked = list(places), []
        self._start_afresh()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and local_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            self.add_places(local_paths(event.mimeData()))

    def _add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder of photos"):
            self.add_places([folder])

    def _pick(self) -> None:
        self._picked = [self.chosen_class]
        self._survey()

    def _start_afresh(self) -> None:
        self.class_choice.offer({None: ""})
        self.class_choice.hide()
        self._survey()

    def _survey(self) -> None:
        self._clear.setVisible(bool(self.places))
        self.setToolTip(plain_tooltip("\n".join(self.places[:12])) if self.places else "")
        if self.places:
            classifier = self._session.classifier
            self.summary.setText("Looking for pictures…")
            self.surveying.run(
                survey(self.places, classifier.description if classifier else None, self.chosen_class)
            )
        else:
            self.surveying.abandon()
            self._accepted, self.count = [], 0
            self.summary.setText(self._invitation)
            self._thumbnails.show_images([])
        self.changed.emit()

    def _show(self, found: Survey) -> None:
        self._accepted, self.count = self.places, found.count
        if self._picks_a_class and len(found.classes) > 1 and self.class_choice.isHidden():
            names: dict[Label | None, str] = {
                each: each.name for each in sorted(found.classes, key=lambda each: each.name.casefold())
            }
            self.class_choice.offer({**names, None: f"All {len(names)} classes"})
            self.class_choice.choose(
                next(each for each in (*self._picked, *names) if each is None or each in names)
            )
            self.class_choice.show()
            self._survey()
            return
        self._thumbnails.show_images(found.thumbnails)
        where = Path(self.places[0]).name + (f" and {len(self.places) - 1} more" if self.places[1:] else "")
        what = f" of {next(iter(found.classes)).name}" if len(found.classes) == 1 else ""
        self.summary.setText(f"{found.count:,} {'photo' if found.count == 1 else 'photos'}{what} · {where}")

    def _refuse(self, reason: str) -> None:
        self._session.trouble.emit(reason)
        self.set_places([] if self.places == self._accepted else self._accepted)


class _Thumbnails(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self.setFixedHeight(THUMBNAIL_SIDE)

    def show_images(self, images: list[QImage]) -> None:
        self.images = images
        self.setVisible(bool(images))
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        side = min(THUMBNAIL_SIDE, (self.width() + 2) / THUMBNAILS - 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for place, image in enumerate(self.images):
                painter.drawImage(QRectF(place * (side + 2), 0, side, side), image)
