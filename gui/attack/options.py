"""How to train: four plain choices in sight, and the expert's folded away."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QFormLayout, QSpinBox, QWidget

from core.luta.settings import MAX_ITERATIONS, PAPER_SIDE, Choices, Effort, Leakage, Norm, Recipe, default_eta
from gui.session import Session
from gui.widgets.basics import STRETCH, Choice, button, column, frame, row, titled
from gui.widgets.sliders import NamedSlider

PAPER_STRENGTH = 15


class TrainingOptions(QWidget):
    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.effort = Choice(
            {Effort.QUICK: "Quick look", Effort.STANDARD: "Standard", Effort.THOROUGH: "Thorough"},
            Effort.STANDARD,
        )
        self.leakage = Choice(
            {
                Leakage.IGNORE: "Not at all",
                Leakage.LOOSE: "A little",
                Leakage.BALANCED: "Fairly",
                Leakage.STRICT: "A lot",
            },
            Leakage.BALANCED,
        )
        self.leakage.setToolTip(
            "Leakage is other photos turning into the target too. Less of it costs some fooling."
        )
        self.recipe = Choice(
            {
                Recipe.PRINT: "Paper: hardened for printing",
                Recipe.MARKED: "Paper: flat marked sheets only",
                Recipe.FAST: "Screen: quicker to train",
                Recipe.PAPER: "Screen: LUTA as published (slow)",
            }
        )
        self.norm = Choice(
            {Norm.LINF: "l-inf: each pixel", Norm.L2: "l2: the whole picture", Norm.NONE: "None"}
        )
        self.strength = NamedSlider(
            "Strength", 1, 48, PAPER_STRENGTH, self._spell_strength, "η, the bound on the perturbation"
        )
        self.iterations, self.seed = QSpinBox(), QSpinBox()
        self.iterations.setRange(0, MAX_ITERATIONS)
        self.iterations.setSpecialValueText("The recipe's")
        self.seed.setRange(0, 2**31 - 1)
        self.first_moment, self.second_moment = QCheckBox("First"), QCheckBox("Second")
        self.device = Choice({"auto": "Automatic", "cpu": "CPU", "cuda": "CUDA", "mps": "MPS"})
        self.device.activated.connect(lambda: session.use_classifier(session.model, self.device.value))

        for choice in (self.effort, self.leakage, self.recipe, self.norm):
            choice.currentIndexChanged.connect(self._refresh)
        for number in (self.iterations, self.strength.slider):
            number.valueChanged.connect(self._refresh)
        for moment in (self.first_moment, self.second_moment):
            moment.setChecked(True)
        session.classifier_changed.connect(self._refresh)
        self._lay_out()
        self._refresh()

    @property
    def choices(self) -> Choices:
        return Choices(
            recipe=self.recipe.value,
            effort=self.effort.value,
            leakage=self.leakage.value,
            norm=self.norm.value,
            eta=self._eta(self.strength.slider.value()),
            iterations=self.iterations.value() or None,
            seed=self.seed.value(),
            first_moment=self.first_moment.isChecked(),
            second_moment=self.second_moment.isChecked(),
        )

    def _eta(self, notch: int) -> float | None:
        """One slider serves both bounds: its 15th notch is the paper's value of each."""
        classifier = self._session.classifier
        side = classifier.description.side if classifier else PAPER_SIDE
        return round(default_eta(self.norm.value, side) * notch / PAPER_STRENGTH) or None

    def _spell_strength(self, notch: int) -> str:
        eta = self._eta(notch)
        return {Norm.LINF: f"±{eta} of 255", Norm.L2: f"l2 {eta}"}.get(self.norm.value, "unbounded")

    def _refresh(self) -> None:
        self.strength.setEnabled(self.norm.value is not Norm.NONE)
        self.strength.refresh()
        self.effort.setEnabled(self.recipe.value is not Recipe.PAPER and not self.iterations.value())
        self.first_moment.setEnabled(self.recipe.value is Recipe.PAPER)
        self.changed.emit()

    def _lay_out(self) -> None:
        form = QFormLayout()
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Bound", self.norm)
        form.addRow("Iterations", self.iterations)
        form.addRow("Seed", self.seed)
        form.addRow("Moments", row(self.first_moment, self.second_moment))
        form.addRow("Device", self.device)
        self.expert = frame(form)
        self.expert.hide()
        self.unfold = button("Expert settings", role="link", icon="mdi6.tune-variant")
        self.unfold.setCheckable(True)
        self.unfold.toggled.connect(self.expert.setVisible)
        plain = row(
            (titled("Effort", self.effort), 1),
            (titled("Leakage matters", self.leakage), 1),
        )
        purpose = titled("For paper or for screen?", self.recipe)
        self.setLayout(column(purpose, self.strength, plain, row(self.unfold, STRETCH), self.expert))
