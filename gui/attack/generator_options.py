"""How to train a generator."""

from PyQt6.QtWidgets import QCheckBox, QSpinBox, QWidget

from core.advfoolgen.settings import MAX_EPOCHS, Access, GeneratorSettings, Kind
from gui.widgets.basics import Choice, column, label, row, titled
from gui.widgets.sliders import NamedSlider

ABOUT = {
    Kind.ADVFOOLGEN: "A generator learns to redraw each photo so that it is misread. A control then learns "
    "to redraw with no such aim, as blur fools by itself.",
    Kind.GAP: "A rival of AdvFoolGen: a generator learns a bounded pattern for each photo.",
}


class GeneratorOptions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        usual, self._about = GeneratorSettings(), label(role="muted", wrap=True)
        self.access = Choice(
            {Access.GRADIENTS: "Its gradients", Access.QUERIES: "Only its answers (slower, weaker)"}
        )
        self.psnr = NamedSlider(
            "Likeness", 16, 36, round(usual.psnr), "{} dB".format, "The PSNR to keep. Less fools more."
        )
        self.noise = NamedSlider(
            "Noise", 0, 100, round(100 * usual.noise), "{}%".format, "The magnitude of the grey input channel"
        )
        self.eta = NamedSlider("Strength", 1, 48, round(usual.eta), "±{} of 255".format, "η, its l-inf bound")
        self.for_printing = QCheckBox("Harden for printing")
        self.epochs, self.seed = QSpinBox(), QSpinBox()
        self.epochs.setRange(1, MAX_EPOCHS)
        self.epochs.setValue(usual.epochs)
        self.seed.setRange(0, 2**31 - 1)
        self.setLayout(
            column(
                column(label("as anything else", "heading"), self._about, spacing=2),
                titled("What it may see of the classifier", self.access),
                *(self.psnr, self.noise, self.eta),
                row((titled("Epochs", self.epochs), 1), (titled("Seed", self.seed), 1)),
                self.for_printing,
            )
        )

    def show_for(self, kind: Kind | None) -> None:
        self.setVisible(kind is not None)
        self._about.setText(ABOUT[kind] if kind else "")
        for slider in (self.psnr, self.noise, self.eta):
            slider.setVisible((slider is self.eta) == (kind is Kind.GAP))

    def settings(self, kind: Kind) -> GeneratorSettings:
        return GeneratorSettings(
            kind=kind,
            access=self.access.value,
            epochs=self.epochs.value(),
            psnr=self.psnr.slider.value(),
            noise=self.noise.slider.value() / 100,
            eta=self.eta.slider.value(),
            for_printing=self.for_printing.isChecked(),
            seed=self.seed.value(),
        )
