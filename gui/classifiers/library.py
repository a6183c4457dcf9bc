"""The classifiers to pick from, and the ways to bring another."""

from pathlib import Path

from PyQt6.QtCore import QSize
from PyQt6.QtWidgets import QFileDialog, QFrame, QInputDialog, QMenu

from core.classifiers.description import DEFAULT_CLASSIFIER, PAPER_CLASSIFIERS
from core.classifiers.model_folder import delete_model_folder, known_classifiers, list_model_folders
from core.classifiers.own_code import permit
from gui.classifiers.importing import ImportDialog
from gui.session import Session
from gui.widgets.basics import STRETCH, button, column, confirm, label, plain_tooltip, row
from gui.widgets.grid import ThumbnailGrid


class Library(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._names: list[str] = []
        self._brought = False
        self.dialog: ImportDialog | None = None
        self.grid = ThumbnailGrid(0, QSize(164, 50))
        self.grid.setAccessibleName("Classifiers")
        self.grid.setFixedHeight(104)
        self.grid.setStyleSheet("font-size: 14px")
        # Not on every change of selection: passing over one with the arrow keys must not start a download.
        for signal in (self.grid.itemClicked, self.grid.itemActivated):
            signal.connect(lambda item: session.use_classifier(self._names[self.grid.row(item)]))
        self.delete_button = button("Delete…", self._delete, "link")
        self.bring_menu, bring = QMenu(self), button("Bring one  ", icon="mdi6.import")
        self.bring_menu.addAction("Import a checkpoint…", self._import)
        self.bring_menu.addAction("Open a model folder…", self._open_folder)
        self.bring_menu.addAction("By its name in timm or on the hub…", self._ask_for_name)
        self.bring_menu.addAction("Run my Python function…", self._ask_for_function)
        bring.setMenu(self.bring_menu)
        self.setProperty("role", "card")
        heading = row(label("Pick a classifier", "heading"), STRETCH, self.delete_button, bring)
        self.setLayout(column(heading, self.grid, spacing=4, margin=12))
        session.classifier_changed.connect(self.refresh)
        session.loading.ended.connect(self._put_the_attack_away)

    def take_up(self, name: str) -> None:
        self._brought = True
        self._session.use_classifier(name, afresh=True)  # its file may have changed

    def _put_the_attack_away(self) -> None:
        """One that was made for other pictures would only be in a new classifier's way."""
        session, brought, self._brought = self._session, self._brought, False
        if (
            brought
            and session.classifier
            and session.run
            and (session.misfit and not (session.judge and session.aim))
        ):
            session.use_run(None)

    def refresh(self) -> None:
        known, own = known_classifiers(self._session.model), list_model_folders()
        self._names = list(known)
        self.grid.clear()
        for name, title in known.items():
            origin = "the paper's" if name in PAPER_CLASSIFIERS else "yours"
            self.grid.add_cell(f"{title}\n{origin}").setToolTip(plain_tooltip(name))
        self.grid.setCurrentRow(self._names.index(self._session.model))
        self.delete_button.setEnabled(Path(self._session.model) in own)

    def _import(self) -> None:
        self.dialog = ImportDialog(self, self._session)
        self.dialog.imported.connect(self.take_up)
        self.dialog.open()

    def _open_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Open a model folder"):
            self.take_up(str(Path(folder).resolve()))

    def _ask_for_name(self) -> None:
        name, accepted = QInputDialog.getText(self, "By name", "resnet18.a1_in1k, or hf-hub:OWNER/NAME")
        if accepted and name.strip():
            self.take_up(permit(name.strip()))

    def _ask_for_function(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Choose code that you trust", "", "Python (*.py)")[0]:
            question = "This runs the file. Which function returns the module, labels and preprocessing?"
            function, accepted = QInputDialog.getText(self, "Run my Python function", question)
            if accepted:
                self.take_up(permit(f"{file}:{function.strip()}"))

    def _delete(self) -> None:
        folder = Path(self._session.model)
        if confirm(self, "Delete", f"Delete the classifier in {folder}? Its attacks will no longer resume."):
            with self._session.reporting_trouble():
                delete_model_folder(folder)
            self._session.use_classifier(DEFAULT_CLASSIFIER)
