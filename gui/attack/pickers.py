"""Searchable boxes for the classifier and the target."""

from collections import Counter
from collections.abc import Sequence

from PyQt6.QtCore import QStringListModel, Qt
from PyQt6.QtWidgets import QComboBox, QCompleter, QLineEdit

from core.classifiers.description import PAPER_CLASSIFIERS, Description, Label
from core.classifiers.model_folder import known_classifiers
from core.classifiers.own_code import permit
from gui.session import Session


def _search(parent: QLineEdit | QComboBox) -> QStringListModel:
    names = QStringListModel(parent)
    completer = QCompleter(names, parent)
    completer.setFilterMode(Qt.MatchFlag.MatchContains)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    completer.setMaxVisibleItems(12)
    parent.setCompleter(completer)
    return names


class ClassifierPicker(QComboBox):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._editor = QLineEdit()
        self.setLineEdit(self._editor)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setAccessibleName("Classifier")
        self.setToolTip(
            "Or type a timm classifier's name, hf-hub:OWNER/NAME, a model folder or file.py:function."
        )
        self._names = _search(self)
        self.suggest([])
        self.textActivated.connect(self._choose)
        self._editor.editingFinished.connect(self._choose_if_edited)
        self._editor.returnPressed.connect(self._choose)
        session.classifier_changed.connect(self._show_current)

    def suggest(self, names: Sequence[str]) -> None:
        self._names.setStringList([*PAPER_CLASSIFIERS.values(), *names])

    def wheelEvent(self, event: object) -> None:
        """Scrolling past it must not start a download."""

    def _choose_if_edited(self) -> None:
        if self._editor.isModified():
            self._choose()

    def _choose(self) -> None:
        text = self.currentText().strip()
        by_title = {
            title.strip().casefold(): name for name, title in known_classifiers(self._session.model).items()
        }
        # Only what was typed in full may start code: the current name may have come from a saved run.
        typed = permit(text) if text.casefold() not in by_title else text
        self._session.use_classifier(by_title.get(text.casefold()) or typed or self._session.model)

    def _show_current(self) -> None:
        known = known_classifiers(self._session.model)
        self.clear()
        self.addItems(known.values())
        self.setCurrentIndex(list(known).index(self._session.model))


class TargetPicker(QLineEdit):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._suggested: dict[str, Label] = {}
        self.setPlaceholderText("Search the classes, e.g. zebra")
        self.setAccessibleName("Target")
        self.setClearButtonEnabled(True)
        self._names = _search(self)
        session.classifier_changed.connect(self._list_classes)

    @property
    def target(self) -> str:
        """An index if a suggestion was taken, else the text as typed."""
        return self._suggested[self.text()].key if self.text() in self._suggested else self.text().strip()

    def _list_classes(self) -> None:
        if self._session.classifier:
            self._suggested = _entries(self._session.classifier.description)
            self._names.setStringList(sorted(self._suggested, key=str.casefold))


def _entries(classes: Description) -> dict[str, Label]:
    texts = [", ".join(names) for names in classes.synonyms]
    uses = Counter(texts)
    return {
        text if uses[text] == 1 else f"{text} (class {index})": classes.label(index)
        for index, text in enumerate(texts)
    }
