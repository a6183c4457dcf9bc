"""The forecast beside the preview, and what to do when it is poor."""

from collections.abc import Callable

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QFrame

from capture.forecast import Forecast, forecast
from capture.trials.scoring import Judge
from core.luta.settings import Recipe
from core.runs.run import LutaRun
from gui.session import Session
from gui.sheets import Sheets
from gui.tasks import Task
from gui.widgets.basics import button, column, label, row

SETTLE_MILLISECONDS = 300


class ForecastCard(QFrame):
    def __init__(self, session: Session, sheets: Sheets, harden: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._sheets = session, sheets
        self.forecast: Forecast | None = None
        self.headline, self.detail = label(role="heading", wrap=True), label(role="muted", wrap=True)
        self.refine_button = button("Refine", lambda: session.set_refining(True))
        self.refine_button.setToolTip("Tune the perturbation for these pictures alone. A few seconds each.")
        self.harden_button = button("Harden for paper", harden)
        self.harden_button.setToolTip(
            "Train this attack again so that it survives printing, for any picture."
        )
        self.forecasting = Task(self)
        self.forecasting.succeeded.connect(self._show)
        self.forecasting.failed.connect(self._say)
        self._settled = QTimer(self)
        self._settled.setSingleShot(True)
        self._settled.timeout.connect(self._start)
        self.setProperty("role", "card")
        self.setMinimumHeight(76)
        words = column(self.headline, self.detail, spacing=2)
        self.setLayout(row((words, 1), self.refine_button, self.harden_button, margin=12))

    def renew(self) -> None:
        self.cancel()
        self._settled.start(SETTLE_MILLISECONDS)

    def cancel(self) -> None:
        self._settled.stop()
        self.forecasting.abandon()
        self._say("Trying it on the rehearsal camera…" if self._session.judge else "It needs the classifier.")

    def _start(self) -> None:
        classifier, attack, sheets = self._session.judge, self._session.attack, self._sheets
        if classifier and attack and sheets.examples:
            judge = Judge(classifier.description, classifier.predict, defences=classifier.defences)
            self.forecasting.run(forecast(sheets.examples, attack, sheets.options, judge))

    def _say(self, detail: str) -> None:
        self.forecast = None
        self.headline.setText("Forecast")
        self.detail.setText(detail)
        self._offer_help(doubtful=False)

    def _show(self, found: Forecast) -> None:
        self.forecast = found
        outlook = "This print may well fail" if found.is_doubtful else "This print should work"
        self.headline.setText(f"{outlook}: {found.on_paper:.0%} of simulated frames fooled")
        facts = [f"On screen: {found.on_screen_in_words}"]
        if found.clean_on_paper is not None:
            facts.append(f"Clean control: right in {found.clean_on_paper:.0%} of simulated frames")
        facts += ["Refined, not universal"] * bool(found.results.refined)
        self.detail.setText(" ".join((*(f"{fact}." for fact in facts), *found.results.notes)))
        self._offer_help(doubtful=found.is_doubtful)

    def _offer_help(self, *, doubtful: bool) -> None:
        run = self._session.run
        is_luta = self._session.can_refine
        self.refine_button.setVisible(doubtful and is_luta and not self._session.refined)
        self.harden_button.setVisible(
            doubtful
            and is_luta
            and isinstance(run, LutaRun)
            and run.manifest.settings.recipe is not Recipe.PRINT
        )
        if self.property("role") != (role := "warning" if doubtful else "card"):
            self.setProperty("role", role)
            if style := self.style():
                style.polish(self)
            self.update()
