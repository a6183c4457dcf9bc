"""The panel beside the video: the verdict, the runners-up, and what the classifier was given."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame

from capture.reading import Sighting
from core.classifiers.verdicts import Aim
from gui.widgets.basics import card, column, label
from gui.widgets.painted import GuessBars, PictureView, VerdictBanner


class VerdictPanel(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.banner, self.bars, self.crop = VerdictBanner(), GuessBars(21), PictureView()
        self.caption = label(role="small")
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setFixedWidth(320)
        self.setLayout(
            column(self.banner, card(self.bars), (card((self.crop, 1), self.caption), 1), spacing=10)
        )

    def show_sighting(self, sighting: Sighting, aim: Aim | None) -> None:
        self.banner.show_guess(sighting.guesses[0], aim)
        self.bars.show_guesses(sighting.guesses, aim)
        self.crop.show_pixels(sighting.crop)
        kind = "refined" if sighting.is_refined else sighting.role
        self.caption.setText(f"The classifier sees the {f'{kind} picture' if kind else 'central square'}")

    def show_waiting(self, reason: str) -> None:
        self.banner.show_waiting(reason)
        self.bars.show_guesses(())
        self.crop.show_pixels(None)
        self.caption.setText("What the classifier sees")
