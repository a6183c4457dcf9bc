"""The current classifier, or the one being taught: its curves, its accuracy and its mistakes."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QSizePolicy

from core.classifiers.description import title_of
from core.classifiers.teaching.lesson import LearningPoint, Taught, TeachingProgress, read_report
from core.jobs import Progress, spell_duration
from gui.classifiers.confusion import ConfusionView
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import button, column, frame, label, plain_tooltip, row
from gui.widgets.curves import Curves
from gui.widgets.status import TaskProgress

MOST_NAMED = 120


class ReportCard(QFrame):
    def __init__(self, session: Session, teaching: Task, attack: Callable[[Sequence[str]], None]) -> None:
        super().__init__()
        self._session, self._teaching = session, teaching
        self.taught: Taught | None = None
        self.title, self.status = label(role="title"), label(role="muted", wrap=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.curves, self.confusion = Curves(), ConfusionView()
        self.curves.name_lines("Held-out", "Training")
        self.accuracy, self.notes = label(role="figure"), label(role="small", wrap=True)
        self._classes = label(role="muted", wrap=True)
        self._classes.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._classes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.attack_button = button("Attack it", lambda: attack(self._dataset), "primary")
        captions = label("Accuracy, by epoch", "small"), label("True class down, answer across", "small")
        for caption in captions:
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        plots = column((self.curves, 1), captions[0]), column((self.confusion, 1), captions[1])
        self._plots = frame(row(*((plot, 1) for plot in plots), spacing=12))
        top = row((column(self.title, self.status, spacing=2), 1), self.attack_button)
        parts = (self._plots, 1), (self._classes, 1), TaskProgress(teaching), self.accuracy, self.notes
        self.setProperty("role", "card")
        self.setLayout(column(top, *parts, margin=14))

        teaching.progressed.connect(self._show_progress)
        for changed in (teaching.began, teaching.ended, session.classifier_changed):
            changed.connect(self._refresh)

    @property
    def _dataset(self) -> list[str]:
        return [place for place in self.taught.places if Path(place).exists()] if self.taught else []

    def _refresh(self) -> None:
        session, busy, self.taught = self._session, self._teaching.busy, None
        if busy and self.title.text() == "Teaching":
            return
        classes = session.classifier.description if session.classifier and not busy else None
        if classes and Path(session.model).is_absolute():
            with session.reporting_trouble():
                self.taught = read_report(Path(session.model))
        taught, accuracy = self.taught, self.taught.accuracy if self.taught else None
        self.title.setText("Teaching" if busy else title_of(session.model))
        facts = f"{len(classes.synonyms):,} classes at {classes.side} px." if classes else ""
        if taught:
            facts += f" Taught on {taught.training_pictures:,} pictures in {spell_duration(taught.seconds)}."
        self.status.setText(facts)
        names = [each[0] for each in classes.synonyms] if classes else []
        self._classes.setText(", ".join(names[:MOST_NAMED]) + ", …" * (len(names) > MOST_NAMED))
        self._show_curve(taught.curve if taught else ())
        self.confusion.show_confusion(taught.classes if taught else (), accuracy)
        self.accuracy.setText(f"Accuracy {accuracy.top1.value:.1%}" if accuracy else "")
        notes = (
            [f"{taught.accuracy_in_words} {self.confusion.commonest_mistake}", *taught.notes]
            if taught
            else []
        )
        self.notes.setText("\n".join(notes[:3]) + " (Point here for more.)" * bool(notes[3:]))
        self.notes.setToolTip(plain_tooltip("\n".join(notes)))
        self._plots.setVisible(busy or taught is not None)
        self._classes.setVisible(not busy and taught is None)
        self.accuracy.setVisible(accuracy is not None)
        self.attack_button.setVisible(classes is not None)

    def _show_progress(self, progress: Progress) -> None:
        if isinstance(progress, TeachingProgress):
            self._show_curve(progress.curve)

    def _show_curve(self, curve: Sequence[LearningPoint]) -> None:
        self.curves.show_lines(
            *([getattr(p, name) for p in curve] for name in ("epoch", "held_out", "training"))
        )
