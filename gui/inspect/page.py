"""Clean, perturbation and adversarial, side by side."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import QMimeData, Qt
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication, QImage, QKeySequence, QShortcut
from PyQt6.QtWidgets import QMenu, QSizePolicy, QStackedWidget

from core.attacks import PAPER_MAGNIFICATION, Example, magnify
from core.baselines.rivals import Rival
from core.classifiers.verdicts import Guess, top_guesses
from core.images.folders import find_pictures, no_pictures_in
from core.images.pixels import Pixels
from core.images.reading import read_pictures, write_png
from core.runs.run import LutaRun
from core.runs.summary import fooling_in_words
from gui.images import from_qimage
from gui.inspect.attack_bar import AttackBar
from gui.inspect.gallery import Gallery
from gui.inspect.zoom import ZoomView, link
from gui.session import Added, Session
from gui.tasks import Task
from gui.theme import VERDICT_WORDS
from gui.widgets.basics import STRETCH, button, card, column, frame, label, plain_tooltip, row
from gui.widgets.files import ask_for_pictures, ask_where_to_save, local_paths
from gui.widgets.painted import GuessBars
from gui.widgets.sliders import NamedSlider, strength_slider
from gui.widgets.status import EmptyPage

MAX_ADDED_AT_ONCE = 200
VIEWS = ("clean", "perturbation", "adversarial")
Dropped = tuple[list[Added], list[str]]  # the pictures, and remarks on the rest


def read_dropped(places: Sequence[str], side: int) -> Dropped:
    paths = [file.path for file in itertools.islice(find_pictures(places), MAX_ADDED_AT_ONCE + 1)]
    if not paths:
        raise no_pictures_in(places)
    remarks = (
        [f"Only the first {MAX_ADDED_AT_ONCE} pictures were added."] if paths[MAX_ADDED_AT_ONCE:] else []
    )
    read = read_pictures(paths[:MAX_ADDED_AT_ONCE], side, remarks)
    return [Added(paths[place].name, pixels, paths[place].absolute()) for place, pixels in read], remarks


class InspectPage(QStackedWidget):
    def __init__(self, session: Session, go_to: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self._example: Example | None = None
        self._classified: object = None
        self.views = {name: ZoomView() for name in VIEWS}
        link(list(self.views.values()))
        self.title, self.verdict = label(role="title"), label(role="heading")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.about = label(role="muted", wrap=True)
        self.read_out, self.size_of_change = label(role="small"), label(role="muted")
        self.read_out.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.clean_bars, self.adversarial_bars = GuessBars(14), GuessBars(14)
        self._adversarial_heading = label(role="heading")
        self.strength = strength_slider(session)
        self.magnification = NamedSlider(
            "Magnification", 1, 40, PAPER_MAGNIFICATION, lambda times: f"{times}×", "Only this view changes"
        )
        self.gallery, self.attack_bar = Gallery(session), AttackBar(session)
        self.classifying, self.reading = Task(self), Task(self)
        self._lay_out(go_to)

        self.setAcceptDrops(True)
        QShortcut(QKeySequence.StandardKey.Paste, self).activated.connect(self.paste)
        for name, view in self.views.items():
            view.setAccessibleName(f"The {name} picture")
            view.pointed.connect(self._read_pixel)
        self.magnification.slider.valueChanged.connect(self._draw)
        self.classifying.succeeded.connect(self._show_guesses)
        self.reading.succeeded.connect(self._show_added)
        for task in (self.classifying, self.reading):
            task.failed.connect(session.trouble)
        session.run_changed.connect(self._introduce_run)
        session.example_changed.connect(self._refresh)
        session.judge_changed.connect(self._refresh)
        self._read_pixel(-1, -1)

    def add_places(self, places: Sequence[str]) -> None:
        if places and (side := self._session.side):
            self.reading.call(lambda: read_dropped(places, side), keep_previous=True)

    def paste(self) -> None:
        if clipboard := QGuiApplication.clipboard():
            self._take(clipboard.mimeData())

    def export(self, view: str) -> None:
        if (picture := self._session.picture) is None or self._example is None:
            return
        pixels = self._pixels()[view]
        if path := ask_where_to_save(self, "Export PNG", f"{Path(picture.name).stem}-{view}.png"):
            with self._session.reporting_trouble():
                write_png(path, pixels)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if (
            event
            and (data := event.mimeData())
            and self._session.side
            and (local_paths(data) or data.hasImage())
        ):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            self._take(event.mimeData())

    def _take(self, data: QMimeData | None) -> None:
        if paths := local_paths(data):
            self.add_places(paths)
        elif data and data.hasImage() and (side := self._session.side):
            image = QImage(data.imageData())
            self.reading.call(
                lambda: ([Added("Pasted picture", from_qimage(image, side))], []), keep_previous=True
            )
        else:
            self._session.trouble.emit("There is no picture on the clipboard.")

    def _show_added(self, added: Dropped) -> None:
        pictures, remarks = added
        if pictures:
            self._session.add_pictures(pictures)
            if self._session.run is None and self._session.rival is None:
                self._session.set_rival(Rival.FGSM)
        self._session.trouble.emit(" ".join(remarks[:4]))

    def _introduce_run(self) -> None:
        if run := self._session.run:
            source = run.manifest.title.partition(" → ")[0] if run.is_ready_made else "source"
            figures = fooling_in_words(run.manifest) if isinstance(run, LutaRun) else ""
            self.no_picture.words.setText(f"Drop or paste any {source} photo to attack.")
            self.no_picture.detail.setText(figures)
            self.about.setText(f"Ready-made: {run.manifest.title}. {figures} Drop in your own {source}.")
        self._refresh()

    def _refresh(self) -> None:
        session = self._session
        self._example = example = session.example
        self.setCurrentIndex(2 if session.picture else 1 if session.run else 0)
        self.about.setVisible(bool(session.run and session.run.is_ready_made and not session.rival))
        subject = (session.picture, session.judge, session.rival)
        only_strength_changed, self._classified = subject == self._classified, subject
        if not only_strength_changed:
            self.classifying.abandon()
            self._show_guesses(((), ()))
        if session.picture is None:
            return
        self.title.setText(session.picture.name + ("" if session.picture.unseen else " (used in training)"))
        if example is None:
            self.classifying.abandon()
            given_up = session.crafting.has_given_up
            self._show_guesses((self.clean_bars.guesses, ()))
            self._adversarial_heading.setText("Not made" if given_up else "Being made…")
            if (
                given_up or not only_strength_changed
            ):  # else the last one stays, so that a slider does not flicker
                blank = np.full_like(session.picture.pixels, 128)
                for view, pixels in zip(
                    self.views.values(), (session.picture.pixels, blank, blank), strict=True
                ):
                    view.show_pixels(pixels)
                self.size_of_change.setText("")
            return
        self._adversarial_heading.setText("Refined, not universal" if example.refined else "Adversarial")
        self._draw()
        if judge := session.judge:
            known = self.clean_bars.guesses

            def guess(pixels: Pixels) -> Sequence[Guess]:
                return top_guesses(judge.predict(pixels[None])[0], judge.description)

            self.classifying.call(
                lambda: (known or guess(example.clean), guess(example.adversarial)), keep_previous=True
            )

    def _pixels(self) -> dict[str, Pixels]:
        assert self._example
        magnified = magnify(self._example.change, self.magnification.slider.value())
        return dict(zip(VIEWS, (self._example.clean, magnified, self._example.adversarial), strict=True))

    def _draw(self) -> None:
        if self._example:
            for name, pixels in self._pixels().items():
                self.views[name].show_pixels(pixels)
            change = self._example.change.astype(np.float32)
            self.size_of_change.setText(
                f"l-inf {np.abs(change).max():.0f} · l2 {np.sqrt((change**2).sum()):,.0f}"
            )
            self.size_of_change.setToolTip(plain_tooltip(self._example.made_by))

    def _show_guesses(self, guesses: tuple[Sequence[Guess], Sequence[Guess]]) -> None:
        (clean, adversarial), aim = guesses, self._session.aim
        self.clean_bars.show_guesses(clean, aim)
        self.adversarial_bars.show_guesses(adversarial, aim)
        self.verdict.setText(VERDICT_WORDS[aim.judge(adversarial[0].label)] if aim and adversarial else "")

    def _read_pixel(self, x: int, y: int) -> None:
        if self._example is None or x < 0:
            self.read_out.setText("Point at a picture to read a pixel.\n")
            return
        clean, adversarial = self._example.clean[y, x].tolist(), self._example.adversarial[y, x].tolist()
        parts = (
            f"{c} {old}{new - old:+d}={new}" for c, old, new in zip("RGB", clean, adversarial, strict=True)
        )
        self.read_out.setText(f"Pixel {x}, {y}\n" + "   ".join(parts))

    def _lay_out(self, go_to: Callable[[str], None]) -> None:
        def add() -> None:
            self.add_places(ask_for_pictures(self))

        self.export_menu = QMenu(self)
        for view, text in zip(
            VIEWS, ("Clean crop", "Magnified perturbation", "Adversarial picture"), strict=True
        ):
            self.export_menu.addAction(f"{text}…", partial(self.export, view))
        export = button("Export PNG  ", icon="mdi6.tray-arrow-down")
        export.setMenu(self.export_menu)
        add_button = button("Add pictures…", add, icon="mdi6.image-plus-outline")
        add_button.setToolTip("Or drop or paste them anywhere on this page")
        controls = frame(column(self.strength, self.magnification, self.read_out, spacing=4))
        controls.setFixedHeight(self.clean_bars.height())
        panels = (
            card(label("Clean", "heading"), (self.views["clean"], 1), self.clean_bars),
            card(
                row(label("Perturbation", "heading"), STRETCH, self.size_of_change),
                (self.views["perturbation"], 1),
                controls,
            ),
            card(
                row(self._adversarial_heading, STRETCH, self.verdict),
                (self.views["adversarial"], 1),
                self.adversarial_bars,
            ),
        )
        for panel in panels:  # equal widths, whatever their text
            panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        sides = row(*((panel, 1) for panel in panels), spacing=10)
        words = "Train or open an attack to see what it changes."
        no_run = EmptyPage("mdi6.magnify", words, "Go to Attack", partial(go_to, "Attack"))
        no_run.detail.setText("Or drop a photo here, to try the attacks that need no training.")
        self.addWidget(no_run)
        self.no_picture = EmptyPage("mdi6.image-plus-outline", "", "Add pictures…", add)
        self.addWidget(self.no_picture)
        self.print_button = button("Print it", partial(go_to, "Print"), icon="mdi6.printer-outline")
        self.live_button = button("Try it live", partial(go_to, "Live"), "primary", "mdi6.webcam")
        top = row((self.title, 1), add_button, export, self.print_button, self.live_button)
        self.addWidget(frame(column(top, self.about, self.attack_bar, (sides, 1), self.gallery, margin=12)))
