"""Imagenette in the Samples menu of drop zones, and the progress of its download."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from core.images.imagenette import MEGABYTES, imagenette_folder
from gui.attack.photos import PhotoZone
from gui.session import Session
from gui.tasks import Task
from gui.widgets.status import TaskProgress


class ImagenetteOffer(TaskProgress):
    def __init__(self, session: Session, zones: Sequence[PhotoZone]) -> None:
        self.downloading = Task(session)
        super().__init__(self.downloading)
        self._session, self._zone = session, zones[0]
        for zone in zones:
            zone.samples.addAction(
                f"Imagenette: ten classes ({MEGABYTES} MB, downloaded once)", partial(self.use, zone)
            )
        self.downloading.succeeded.connect(self._arrived)
        self.downloading.failed.connect(session.trouble)

    def use(self, zone: PhotoZone) -> None:
        self._zone = zone
        if imagenette_folder().is_dir():
            self._arrived(imagenette_folder())
        elif not self.downloading.busy:
            self.downloading.run_in(self._session.fetching, "core.images.imagenette:download_imagenette")

    def _arrived(self, folder: Path) -> None:
        self._zone.set_places([str(folder)])
