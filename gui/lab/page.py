"""A card for each experiment, and the view that it opens."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QStackedWidget

from core.experiments.catalogue import EXPERIMENTS
from gui.lab.bench import Bench
from gui.lab.eraser import Eraser
from gui.session import Session
from gui.widgets.basics import STRETCH, button, column, frame, label, scrolling

COLUMNS = 5


class LabPage(QStackedWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.cards: dict[str, QPushButton] = {}
        self._bench: Bench | None = None
        self._eraser: Eraser | None = None
        from_the_paper, of_the_attack, advfoolgen = QGridLayout(), QGridLayout(), QGridLayout()
        question = "Which part of the pattern does the work?"
        self._add_card(of_the_attack, "eraser", ("Erase and filter", question, ""), self._open_eraser)
        for name, each in EXPERIMENTS.items():
            grid = advfoolgen if each.section else from_the_paper if each.origin else of_the_attack
            words = each.title, each.question, each.origin
            self._add_card(grid, name, words, partial(self._open_experiment, name))
        sections = (
            *(label("Why the current attack works", "title"), of_the_attack),
            *(label("The LUTA paper's experiments", "title"), from_the_paper),
            *(label("The AdvFoolGen paper's", "title"), advfoolgen),
        )
        self.addWidget(scrolling(frame(column(*sections, STRETCH, spacing=10, margin=16))))

    # Both are built on first use, which keeps them out of the launch.
    @property
    def bench(self) -> Bench:
        if self._bench is None:
            self.addWidget(bench := Bench(self._session, self._go_back))
            self._bench = bench
        return self._bench

    @property
    def eraser(self) -> Eraser:
        if self._eraser is None:
            self.addWidget(eraser := Eraser(self._session, self._go_back))
            self._eraser = eraser
        return self._eraser

    def _go_back(self) -> None:
        self.setCurrentIndex(0)

    def _open_eraser(self) -> None:
        self.setCurrentWidget(self.eraser)

    def _open_experiment(self, name: str) -> None:
        self.setCurrentWidget(self.bench)
        self.bench.open(EXPERIMENTS[name])

    def _add_card(
        self, grid: QGridLayout, name: str, words: tuple[str, str, str], action: Callable[[], None]
    ) -> None:
        title, question, origin = words
        card = self.cards[name] = button("", action, "tile")
        card.setAccessibleName(title)
        card.setMinimumHeight(132 if origin else 104)
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        lines = (
            label(title, "heading", wrap=True),
            label(question, "muted", wrap=True),
            label(origin, "small"),
        )
        for line in lines:
            line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        card.setLayout(column(*lines[:2], STRETCH, lines[2], spacing=3, margin=10))
        for place in range(COLUMNS):
            grid.setColumnStretch(place, 1)
        grid.addWidget(card, *divmod(grid.count(), COLUMNS))
