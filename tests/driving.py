"""Doing to the window what a user does."""

import os

import psutil
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QFileDialog

from core.luta.settings import Recipe

PATIENCE = 90_000  # milliseconds; only a failing test waits this long


def click(button):
    assert button.isVisible() and button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def drop(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(widget, QDragEnterEvent(widget.rect().center(), *how))
    QApplication.sendEvent(widget, QDropEvent(QPointF(widget.rect().center()), *how))


def fill_in_attack(window, until, photos, iterations):
    form = window.attack.form
    drop(form.sources, photos.source)
    drop(form.others, photos.others)
    QTest.keyClicks(form.target, "GREEN")
    form.options.recipe.choose(Recipe.FAST)
    form.options.iterations.setValue(iterations)
    until(form.train_button.isEnabled)
    return form


def answer_file_dialogs(monkeypatch, path):
    monkeypatch.setattr(QFileDialog, "exec", lambda _: True)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: [str(path)])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))


def top(bars):
    return bars.guesses[0].label.name if bars.guesses else None


def children_running(word):
    everyone = psutil.process_iter(["ppid", "cmdline"])
    return [
        p for p in everyone if p.info["ppid"] == os.getpid() and word in " ".join(p.info["cmdline"] or ())
    ]
