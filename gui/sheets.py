"""The pages that the Print page prints, which are also the ones that the rehearsal camera holds up."""

from functools import cached_property

from PyQt6.QtCore import QObject, pyqtSignal

from core.attacks import Example
from core.classifiers.verdicts import Aim
from core.sheets.layout import Page
from core.sheets.options import SheetOptions
from gui.session import Picture, Session


class Sheets(QObject):
    changed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self.options = SheetOptions()
        self._count = 1
        session.example_changed.connect(self._forget)

    def choose(self, options: SheetOptions, count: int) -> None:
        self.options, self._count = options, count
        self._forget()

    def have_made(self) -> bool:
        """Whether the attack has made each picture. It is asked for any that it has not."""
        return not self._session.craft_for_printing(self.pictures)

    @property
    def pictures(self) -> list[Picture]:
        """The current picture, then as many of the rest as were asked for."""
        current = self._session.picture
        rest = [picture for picture in self._session.pictures if picture is not current]
        return [current, *rest][: self._count] if current else []

    @cached_property
    def examples(self) -> list[tuple[str, Example]]:
        attack, strength = self._session.attack, self._session.strength
        if attack is None or not all(attack.has(each.pixels) for each in self.pictures):
            return []
        return [(each.name, attack.example(each.pixels, strength)) for each in self.pictures]

    @property
    def aim(self) -> Aim | None:
        """What the central square is judged by. An unmarked page does not say which picture it is."""
        if self._session.can_refine or len({example.aim for _, example in self.examples}) == 1:
            return self._session.aim
        return None

    @cached_property
    def pages(self) -> list[Page]:
        return self.options.pages(self.examples, self._session.attack) if self._session.attack else []

    def _forget(self) -> None:
        vars(self).pop("examples", None)
        vars(self).pop("pages", None)
        self.changed.emit()
