"""An experiment's set-up. Only the fields that it asks for show."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from core.classifiers.description import title_of
from core.classifiers.model_folder import known_classifiers
from core.errors import FoolprintError
from core.experiments import paper
from core.experiments.experiment import Experiment
from core.experiments.setup import MAX_REPEATS, Pair, Setup
from core.luta.settings import MAX_ITERATIONS, Effort, Norm, Recipe
from core.runs import ready_made
from core.runs.manifest import LutaManifest
from core.runs.run import GeneratorRun
from core.runs.store import list_ready_made, list_runs
from gui.attack.downloads import DatasetOffer
from gui.attack.photos import PhotoZone
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, Choice, button, column, frame, label, row, titled
from gui.widgets.painted import PictureView
from gui.widgets.ticks import Ticks

NUMBERS = {
    "repeats": ("Repeats", 1, MAX_REPEATS, ""),
    "seed": ("First seed", 0, 2**31 - 1, ""),
    "iterations": ("Iterations, at most", 0, MAX_ITERATIONS, "The recipe's"),
    "batch": ("Batch", 0, 4096, "The recipe's"),
    "samples": ("Photos a class", 0, 100_000, "All"),
}


class SetupForm(QWidget):
    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._experiment: Experiment[Any, Any] | None = None
        self._model = ""  # the current one, when the classifiers were last listed
        self.models, self.runs, self.norms = Ticks[str](), Ticks[str](), Ticks[Norm]()
        self.data = PhotoZone(session, "A folder of class folders")
        self.others = PhotoZone(session, "Photos of anything else")
        self.pairs, self.classes, self.strengths = QPlainTextEdit(), QPlainTextEdit(), QLineEdit()
        self.pairs.setPlaceholderText("One a line: lion = orangutan\nA source may be a folder's path.")
        self.classes.setPlaceholderText("One a line")
        self.recipe = Choice({Recipe.FAST: "Fast", Recipe.PAPER: "Algorithm 1", Recipe.PRINT: "Print"})
        self.effort = Choice({effort: effort.capitalize() for effort in Effort})
        self.numbers = {name: QSpinBox() for name in NUMBERS}
        self._subject = label(role="muted", wrap=True)
        self._question, self._picture = label(role="heading", wrap=True), PictureView()
        self._picture.setFixedHeight(280)
        self._fields = self._lay_out()
        self.listing = Task(self)
        self.listing.succeeded.connect(
            lambda saved: self.runs.offer(self._current_attack | saved, self.runs.ticked)
        )
        self.listing.failed.connect(session.trouble)

        signals = [each.changed for each in (self.models, self.runs, self.norms, self.data, self.others)]
        signals += [self.pairs.textChanged, self.classes.textChanged, self.strengths.textChanged]
        signals += [self.recipe.currentIndexChanged, self.effort.currentIndexChanged]
        for signal in (*signals, *(number.valueChanged for number in self.numbers.values())):
            signal.connect(self.changed)
        session.example_changed.connect(self._name_subject)
        session.classifier_changed.connect(self._name_subject)

    def ask_for(self, experiment: Experiment[Any, Any]) -> None:
        """Folders and classes carry over from the last experiment; its other settings do not."""
        self._experiment, defaults, session = experiment, experiment.defaults, self._session
        for name, field in self._fields.items():
            field.setVisible(
                name in experiment.asks
                and not (self._is_of_the_current_attack and name in ("models", "runs"))
            )
        self._question.setText(experiment.question)
        models = known_classifiers(session.model)
        kept = self.models.ticked if session.model == self._model else ()
        self.models.offer(models, kept or [session.model])
        self._model = session.model
        self.norms.offer({Norm.LINF: "l-inf", Norm.L2: "l2"}, defaults.norms)
        if self._fields["runs"].isVisibleTo(self):
            self.runs.offer(self._current_attack, self._current_run)
            self.listing.call(lambda: _titles([*list_runs(), *list_ready_made()]))
        self.strengths.setText(", ".join(f"{strength:g}" for strength in defaults.strengths))
        self.recipe.choose(defaults.recipe)
        self.effort.choose(defaults.effort)
        for name, number in self.numbers.items():
            number.setValue(getattr(defaults, name) or 0)
        self._start_from_the_current_run()
        self._name_subject()

    @property
    def setup(self) -> Setup:
        assert self._experiment
        session, asks = self._session, self._experiment.asks
        entered: dict[str, Any] = {
            "models": (session.model,) if self._is_of_the_current_attack else self.models.ticked,
            "runs": self._current_run if self._is_of_the_current_attack else self.runs.ticked,
            "data": tuple(self.data.places),
            "others": tuple(self.others.places),
            "pairs": tuple(map(Pair.parse, _lines(self.pairs))) if "pairs" in asks else (),
            "classes": _lines(self.classes),
            "recipe": self.recipe.value,
            "effort": self.effort.value,
            "norms": self.norms.ticked,
            "strengths": _numbers(self.strengths.text()) if "strengths" in asks else (),
            **{
                name: number.value() or (0 if name == "seed" else None)
                for name, number in self.numbers.items()
            },
        }
        if not entered["models"]:
            raise FoolprintError("This experiment needs a classifier.")
        if "picture" in asks and session.run and session.picture is None:
            raise FoolprintError("This experiment needs a picture. Add one on the Inspect page.")
        return replace(self._experiment.defaults, **{name: entered[name] for name in asks if name in entered})

    @property
    def _is_of_the_current_attack(self) -> bool:
        return self._experiment is not None and self._experiment.takes_one_attack

    @property
    def _current_run(self) -> tuple[str, ...]:
        return (ready_made.portable(self._session.run.folder),) if self._session.run else ()

    @property
    def _current_attack(self) -> dict[str, str]:
        run = self._session.run
        return _titles([(run.folder, run.manifest)] if run else [])

    def _start_from_the_current_run(self) -> None:
        run = self._session.run
        if (
            run is None
            or run.is_ready_made
            or self.pairs.toPlainText()
            or self.data.places
            or self.others.places
        ):
            return
        if isinstance(run, GeneratorRun):
            self.data.set_places([place for place in run.manifest.inputs.sources if Path(place).exists()])
            return
        inputs, aim = run.manifest.inputs, run.manifest.aim
        self.others.set_places([place for place in inputs.others if Path(place).exists()])
        if aim.target and len(inputs.sources) == 1 and Path(inputs.sources[0]).exists():
            self.data.set_places(inputs.sources if inputs.source_class else [])
            source = aim.source[0].name if inputs.source_class else inputs.sources[0]
            self.pairs.setPlainText(str(Pair(source, aim.target.name)))

    def _name_subject(self) -> None:
        session = self._session
        words = [f"Attack: {session.run.manifest.title}"] if session.run else ["There is no attack yet."]
        words.append(f"Classifier: {title_of(session.model)}")
        picture = session.picture if self._experiment and "picture" in self._experiment.asks else None
        if picture:
            words.append(f"Picture, chosen on Inspect: {picture.name}")
        self._picture.show_pixels(picture.pixels if picture else None)
        self._picture.setVisible(picture is not None)
        self._subject.setText("\n".join(words))
        self._subject.setVisible(self._is_of_the_current_attack)
        self.changed.emit()

    def _lay_out(self) -> dict[str, QWidget]:
        def filler(editor: QPlainTextEdit, text: str, lines: Sequence[object]) -> QWidget:
            editor.setFixedHeight(76)
            editor.setTabChangesFocus(True)
            return button(text, lambda: editor.setPlainText("\n".join(map(str, lines))), "link")

        fields: dict[str, QWidget] = {
            "runs": titled("Attacks", self.runs),
            "models": titled("Classifiers", self.models),
            "data": titled("Dataset", self.data),
            "others": titled("Other photos", self.others),
            "pairs": titled("Pairs", self.pairs, filler(self.pairs, "The paper's ten", paper.PAIRS)),
            "classes": titled(
                "Classes", self.classes, filler(self.classes, "The paper's five", paper.VEHICLES)
            ),
            "norms": titled("Bounds", self.norms),
            "strengths": titled("Strengths, as l-inf", self.strengths),
        }
        short: dict[str, tuple[str, QWidget]] = {
            "recipe": ("Recipe", self.recipe),
            "effort": ("Effort", self.effort),
        }
        for name, (title, lowest, highest, zero) in NUMBERS.items():
            self.numbers[name].setRange(lowest, highest)
            self.numbers[name].setSpecialValueText(zero)
            short[name] = title, self.numbers[name]
        for name, (title, field) in short.items():
            field.setAccessibleName(title)
            field.setFixedWidth(140)
            fields[name] = frame(row(label(title), STRETCH, field))
        offer = DatasetOffer(self._session, (self.data, self.others))
        self.setLayout(
            column(self._question, self._subject, self._picture, offer, *fields.values(), STRETCH, spacing=9)
        )
        return fields


def _titles(runs: Sequence[tuple[Path, object]]) -> dict[str, str]:
    return {
        ready_made.portable(folder): f"{manifest.title} ({manifest.classifier.title})"
        for folder, manifest in runs
        if isinstance(manifest, LutaManifest)
    }


def _lines(editor: QPlainTextEdit) -> tuple[str, ...]:
    return tuple(line.strip() for line in editor.toPlainText().splitlines() if line.strip())


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.replace(",", " ").split()))
    except ValueError as error:
        raise FoolprintError(f'Write the strengths as numbers, such as 5, 10, 15, not "{text}".') from error
