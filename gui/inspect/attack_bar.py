"""Which attack is on show, a generator's dials, and the defences."""

from dataclasses import replace

from PyQt6.QtWidgets import QWidget

from core.baselines.rivals import Rival
from core.runs.run import GeneratorRun
from gui.session import Session
from gui.widgets.basics import STRETCH, Choice, button, frame, row
from gui.widgets.defences import DefenceSwitches
from gui.widgets.sliders import NamedSlider
from gui.widgets.status import TaskProgress


class AttackBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.choice = Choice[Rival | None]({None: ""})
        self.choice.setAccessibleName("Attack on show")
        self.choice.setToolTip("Compare with the rivals that need no training, on the same picture.")
        self.choice.setFixedWidth(230)
        self.epoch = NamedSlider("Epoch", 1, 1, 1, str, "Each epoch left a generator of its own.")
        self.noise = NamedSlider("Noise", 0, 100, 0, "{}%".format, "The magnitude of the grey input channel")
        self.resample_button = button("Resample", self._resample, icon="mdi6.dice-5-outline")
        self.defences = DefenceSwitches(session)
        self._progress = TaskProgress(session.crafting, "Working")
        self._slow_work = frame(row(self._progress))
        for dial in (self.epoch, self.noise):
            dial.setFixedWidth(190)
        parts = self.choice, self.epoch, self.noise, self.resample_button
        self.setLayout(row(*parts, (self._slow_work, 8), STRETCH, self.defences, spacing=14))

        self.choice.activated.connect(lambda: session.set_rival(self.choice.value))
        self.epoch.slider.valueChanged.connect(lambda epoch: self._turn(epoch=epoch))
        self.noise.slider.valueChanged.connect(lambda percent: self._turn(noise=percent / 100))
        self._following = False
        for changed in (session.run_changed, session.example_changed):
            changed.connect(self._follow)
        self._follow()

    def _resample(self) -> None:
        self._turn(draw=self._session.dials.draw + 1)

    def _turn(self, **dial: float) -> None:
        if not self._following:
            self._session.set_dials(replace(self._session.dials, **dial))  # type: ignore[arg-type]

    def _follow(self) -> None:
        session, run, self._following = self._session, self._session.run, True
        names: dict[Rival | None, str] = {None: run.manifest.title if run else "No attack"}
        if self.choice.itemText(0) != names[None]:
            self.choice.offer(names | {rival: rival.words for rival in Rival})
        self.choice.choose(session.rival)
        generator = run.manifest if isinstance(run, GeneratorRun) and not session.rival else None
        if generator:
            noise = generator.settings.noise if session.dials.noise is None else session.dials.noise
            self.epoch.slider.setMaximum(max(1, generator.epochs))
            self.epoch.slider.setValue(session.dials.epoch or generator.epochs)
            self.noise.slider.setValue(round(100 * noise))
        self.epoch.setVisible(generator is not None)
        for control in (self.noise, self.resample_button):
            control.setVisible(generator is not None and generator.settings.is_random)
        self._slow_work.setVisible(generator is None)
        self._following = False
