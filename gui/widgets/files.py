"""Files that the user drops, pastes or picks."""

from pathlib import Path

from PyQt6.QtCore import QMimeData, QStandardPaths
from PyQt6.QtWidgets import QFileDialog, QWidget

from core.images.folders import SUFFIXES


def local_paths(data: QMimeData | None) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()] if data else []


def ask_for_pictures(parent: QWidget) -> list[str]:
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in SUFFIXES)
    return QFileDialog.getOpenFileNames(parent, "Choose photos", "", f"Pictures ({patterns})")[0]


def ask_where_to_save(parent: QWidget, title: str, suggestion: str) -> Path | None:
    suffix = Path(suggestion).suffix[1:]
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    dialog = QFileDialog(parent, title, str(Path(documents, suggestion)), f"{suffix.upper()} (*.{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)  # added by the dialog, so that it asks before replacing that file
    return Path(dialog.selectedFiles()[0]) if dialog.exec() else None
