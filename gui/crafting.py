"""Keeps a crafted attack supplied, from a worker, with the examples that the pages want."""

from collections.abc import Callable, Sequence

from PyQt6.QtCore import QObject, pyqtSignal

from core.attacks import Craft, Crafted, Example
from core.images.pixels import Pixels
from core.worker import Worker
from gui.tasks import Task

AT_ONCE = 6  # few, so that a dial that is turned meanwhile does not wait


class Crafting(Task):
    arrived = pyqtSignal()

    def __init__(
        self,
        parent: QObject,
        wishes: Callable[[], Sequence[Sequence[Pixels]]],
        place: Callable[[], tuple[Worker, str]],
    ) -> None:
        """`wishes` gives groups of pictures, the most urgent first. `place` gives a worker and a device."""
        super().__init__(parent)
        self.attack: Crafted | None = None
        self._wishes, self._place = wishes, place
        self._making: tuple[Craft, list[Pixels]] | None = None
        self._given_up: Craft | None = None
        self.succeeded.connect(self._keep)
        for signal in (self.failed, self.stopped):
            signal.connect(self._give_up)
        self.ended.connect(self.supply)

    def use(self, attack: Crafted | None) -> None:
        self.attack, self._given_up = attack, None

    def try_again(self) -> None:
        self._given_up = None

    @property
    def has_given_up(self) -> bool:
        return self.attack is None or self.attack.craft is self._given_up

    def supply(self) -> None:
        attack, wanted = self.attack, list[Pixels]()
        if attack and not self.has_given_up:
            wanted = next(filter(None, map(attack.missing, self._wishes())), [])
            wanted = wanted[:AT_ONCE] if attack.craft.is_quick else wanted
        if self.busy and self._making:
            craft, cleans = self._making
            is_wanted = attack and craft == attack.craft and list(map(id, cleans)) == list(map(id, wanted))
            # Stopping may cost the worker its process, which a moment's wait does not.
            if not (is_wanted or craft.is_quick):
                self.abandon()
        elif attack and wanted:
            self._making, (worker, device) = (attack.craft, wanted), self._place()
            self.run_in(worker, "core.attacks:make", attack.craft, wanted, device)

    def _keep(self, examples: list[Example]) -> None:
        if self.attack and self._making and self._making[0] == self.attack.craft:
            self.attack = self.attack.with_examples(examples)
            self.arrived.emit()

    def _give_up(self) -> None:
        self._given_up = self._making[0] if self._making else None
