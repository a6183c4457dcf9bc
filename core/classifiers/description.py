"""What a classifier is called, what it takes and what it can answer. Needs no torch."""

import difflib
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from core.errors import FoolprintError

DEFAULT_CLASSIFIER = "mobilenetv2_100.ra_in1k"
PAPER_CLASSIFIERS = {
    DEFAULT_CLASSIFIER: "MobileNetV2",
    "resnet50.tv_in1k": "ResNet-50",
    "inception_v3.tv_in1k": "Inception-V3",
    "vgg16.tv_in1k": "VGG-16",
}


def title_of(name: str) -> str:
    return PAPER_CLASSIFIERS.get(name) or PurePath(name).name


@dataclass(frozen=True)
class Label:
    """One class. Names are not unique ("crane"), so the index is the key."""

    index: int
    name: str

    @property
    def key(self) -> str:
        """The text by which `Description.find` finds exactly this class."""
        return f"#{self.index}"


@dataclass(frozen=True)
class Identity:
    """Enough to find a classifier again and to notice that its weights have changed."""

    name: str
    weights_sha256: str
    side: int

    @property
    def title(self) -> str:
        return title_of(self.name)


@dataclass(frozen=True)
class Description:
    identity: Identity
    synonyms: tuple[tuple[str, ...], ...]  # for each class, its usual name first
    wordnet_ids: tuple[str, ...] = ()

    @property
    def side(self) -> int:
        return self.identity.side

    def label(self, index: int) -> Label:
        return Label(int(index), self.synonyms[index][0])

    def has(self, label: Label) -> bool:
        return label.index < len(self.synonyms) and self.label(label.index) == label

    def classes_called(self, name: str) -> list[int]:
        """The classes with this name or WordNet ID. A usual name wins over another class's synonym."""
        matches = self._classes_by_name.get(fold(name), [])
        return [index for index in matches if fold(self.synonyms[index][0]) == fold(name)] or matches

    def find(self, text: str) -> Label:
        """The class meant by a name in any letter case, a WordNet ID or an index."""
        title, count = self.identity.title, len(self.synonyms)
        matches = self.classes_called(text)
        if index := re.fullmatch(r"(#?)(\d{1,9})", text.strip()):
            # A class may be called "2". Then "#2" is the way to say the index.
            matches = sorted({*matches, *[int(index[2])] * (int(index[2]) < count)})
            if not matches:
                raise FoolprintError(f"{title} has no class {text}: its indices run from 0 to {count - 1}.")
        if len(matches) == 1:
            return self.label(matches[0])
        if matches:
            candidates = " or ".join(self._spell_out(index) for index in matches)
            form = f", written as #{matches[0]}" if index else ""
            raise FoolprintError(f'"{text}" names several classes. Give the index{form}: {candidates}.')
        names = self._classes_by_name
        near = [name for name in names if fold(text) in name.split()]
        near = near[:5] or difflib.get_close_matches(fold(text), names)
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise FoolprintError(f'{title} has no class called "{text}".{hint}')

    def _spell_out(self, index: int) -> str:
        details = [*self.synonyms[index], *self.wordnet_ids[index : index + 1]]
        return f"{index} ({', '.join(details)})"

    @cached_property
    def _classes_by_name(self) -> dict[str, list[int]]:
        classes = defaultdict(list)
        for index, names in enumerate(self.synonyms):
            for name in {fold(name) for name in (*names, *self.wordnet_ids[index : index + 1])}:
                classes[name].append(index)
        return dict(classes)


def fold(name: str) -> str:
    """What is left of a name when its spelling is ignored. macOS stores an accent apart from its letter."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").replace("-", " ").split())
