"""Public datasets in the Samples menu of drop zones, and the progress of their download."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from core.images.downloads import CIFAR_10, IMAGENETTE, Dataset
from gui.attack.photos import PhotoZone
from gui.session import Session
from gui.tasks import Task
from gui.widgets.status import TaskProgress


class DatasetOffer(TaskProgress):
    def __init__(self, session: Session, zones: Sequence[PhotoZone]) -> None:
        self.downloading = Task(session)
        super().__init__(self.downloading)
        self._session, self._zone = session, zones[0]
        for zone in zones:
            for each in (IMAGENETTE, CIFAR_10):
                words = f"{each.title}: {each.about} ({each.megabytes} MB, downloaded once)"
                zone.samples.addAction(words, partial(self.use, each, zone))
        self.downloading.succeeded.connect(self._arrived)
        self.downloading.failed.connect(session.trouble)

    def use(self, dataset: Dataset, zone: PhotoZone) -> None:
        if dataset.folder.is_dir():
            zone.set_places([str(dataset.folder)])
        elif self.downloading.busy:
            self._session.trouble.emit("Another dataset is being downloaded. Wait for it, or stop it.")
        else:
            self._zone = zone
            self.downloading.run_in(self._session.fetching, "core.images.downloads:download", dataset)

    def _arrived(self, folder: Path) -> None:
        self._zone.set_places([str(folder)])
