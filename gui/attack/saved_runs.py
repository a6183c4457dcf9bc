"""The saved runs, then the ready-made ones: reopen, rename, delete."""

from pathlib import Path

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QImage, QPixmap, QShowEvent
from PyQt6.QtWidgets import QFileDialog, QFrame, QInputDialog

from core.advfoolgen.records import ATTACK
from core.errors import FoolprintError
from core.luta.records import Status
from core.runs import ready_made, store
from core.runs.manifest import GeneratorManifest, LutaManifest, Manifest
from gui.session import Session
from gui.tasks import Task
from gui.widgets.basics import STRETCH, button, column, confirm, label, plain_tooltip, row
from gui.widgets.grid import ThumbnailGrid, untinted

Listing = list[tuple[Path, Manifest | FoolprintError, QImage]]


def _list_with_thumbnails() -> Listing:
    runs = [*store.list_runs(), *store.list_ready_made()]
    return [(folder, manifest, QImage(str(folder / store.THUMBNAIL))) for folder, manifest in runs]


class SavedRuns(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._listing: Listing = []
        self.grid = ThumbnailGrid(56, QSize(164, 104))
        self.grid.setAccessibleName("Saved runs")
        self.grid.setFixedHeight(108)
        self.grid.itemSelectionChanged.connect(self._open_selected)
        self.rename_button = button("Rename…", self._rename, "link")
        self.delete_button = button("Delete…", self._delete, "link")
        self.listing, self.opening = Task(self), Task(self)
        self.listing.succeeded.connect(self._show)
        self.opening.succeeded.connect(session.use_run)
        self.opening.failed.connect(session.trouble)
        session.run_changed.connect(self._select_current)

        links = (self.rename_button, self.delete_button, button("Open another…", self._open_other, "link"))
        self.setProperty("role", "card")
        heading = row(label("Your attacks, and ready-made ones", "heading"), STRETCH, *links, spacing=0)
        self.setLayout(column(heading, self.grid, spacing=4, margin=12))
        self._show([])

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()  # the command line, or another window, may have saved one

    def refresh(self) -> None:
        self.listing.call(_list_with_thumbnails)

    def open(self, folder: Path) -> None:
        self.opening.call(lambda: store.open_run(folder.resolve()))

    def _show(self, listing: Listing) -> None:
        self._listing = listing
        self.grid.blockSignals(True)
        self.grid.clear()
        for folder, manifest, thumbnail in listing:
            sound = isinstance(manifest, Manifest)
            item = self.grid.add_cell(
                _caption(manifest) if isinstance(manifest, Manifest) else f"{folder.name}\ndoes not open"
            )
            item.setIcon(untinted(QPixmap.fromImage(thumbnail)))
            where = "Ready-made" if ready_made.holds(folder) else folder
            item.setToolTip(plain_tooltip(f"{item.text()}\n{where}" if sound else str(manifest)))
        self.grid.blockSignals(False)
        self._select_current()

    def _select_current(self) -> None:
        run, folders = self._session.run, [folder for folder, _, _ in self._listing]
        self.grid.blockSignals(True)
        self.grid.setCurrentRow(folders.index(run.folder) if run and run.folder in folders else -1)
        self.grid.blockSignals(False)
        self._enable_links()

    def _enable_links(self) -> None:
        run, selected = self._session.run, self._selected()
        self.rename_button.setEnabled(run is not None and not run.is_ready_made)
        self.delete_button.setEnabled(selected is not None and not ready_made.holds(selected))

    def _selected(self) -> Path | None:
        """A damaged run can be selected, and deleted, though it never becomes the current one."""
        if self.grid.selectedItems():
            return self._listing[self.grid.currentRow()][0]
        return self._session.run.folder if self._session.run else None

    def _open_selected(self) -> None:
        self._enable_links()
        if self.grid.selectedItems():
            self.open(self._listing[self.grid.row(self.grid.selectedItems()[0])][0])

    def _open_other(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a run's folder"):
            self.open(Path(folder))

    def _rename(self) -> None:
        if run := self._session.run:
            title, accepted = QInputDialog.getText(
                self, "Rename", "Name of this run:", text=run.manifest.title
            )
            if accepted:
                with self._session.reporting_trouble():
                    title = store.rename_run(run.folder, title).title
                    self._session.retitle(title)
                self.refresh()

    def _delete(self) -> None:
        if (folder := self._selected()) and confirm(self, "Delete", f"Delete the run in {folder}?"):
            with self._session.reporting_trouble():
                store.delete_run(folder)
                if self._session.run and self._session.run.folder == folder:
                    self._session.use_run(None)
            self.refresh()


def _caption(manifest: Manifest) -> str:
    is_finished, fooling = manifest.status is not Status.UNFINISHED, None
    if isinstance(manifest, LutaManifest):
        is_finished, fooling = manifest.results is not None, manifest.results and manifest.results.fooling
    elif isinstance(manifest, GeneratorManifest) and manifest.effects:
        fooling = manifest.effects[ATTACK].error
    state = f"{fooling.value:.0%}" if fooling else "finished" if is_finished else "stopped"
    return f"{manifest.title}\n{manifest.classifier.title} · {state}"
