"""What a marked picture says about itself, as bytes. docs/marked-sheets.md gives the format."""

import hashlib
import struct
import zlib
from dataclasses import dataclass
from enum import StrEnum

from core.attacks import Attack, Example
from core.classifiers.description import Description, Identity
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError

VERSION = 1
MAX_SOURCES = 5
MAX_CLASS_INDEX = 32_767
_NO_CLASS = -1
_FIELDS = struct.Struct(f">B3sBBh{MAX_SOURCES}h")
_CHECKSUM_BYTES = 4
MESSAGE_BYTES = _FIELDS.size + _CHECKSUM_BYTES


class Role(StrEnum):
    CLEAN = "clean"
    ADVERSARIAL = "adversarial"


class NewerSheet(FoolprintError):
    """The code is intact, but in a format that this version does not know."""


@dataclass(frozen=True)
class SheetCode:
    """Shared by a clean picture and its adversarial partner."""

    print_id: int
    target: int | None
    source: tuple[int, ...]  # most frequent first
    refined: bool
    classifier_tag: int
    names_tag: int

    @classmethod
    def of(cls, example: Example, attack: Attack) -> "SheetCode":
        aim = example.aim
        if max(aim.indices, default=0) > MAX_CLASS_INDEX:
            raise FoolprintError(
                f"A marked sheet holds class indices up to {MAX_CLASS_INDEX:,}. Use the paper layout."
            )
        return cls(
            print_id=print_id(example),
            target=aim.target.index if aim.target else None,
            source=tuple(label.index for label in aim.source[:MAX_SOURCES]),
            refined=example.refined,
            classifier_tag=_tag(attack.classifier),
            names_tag=_names_tag(aim),
        )

    def made_for(self, identity: Identity) -> bool:
        return self.classifier_tag == _tag(identity)

    def aim_for(self, classes: Description) -> Aim | None:
        """None where these indices are other classes than the sheet was made for."""
        if not self.source or max(*self.source, self.target or 0) >= len(classes.synonyms):
            return None
        aim = Aim(
            tuple(map(classes.label, self.source)),
            None if self.target is None else classes.label(self.target),
        )
        return aim if _names_tag(aim) == self.names_tag else None


def print_id(example: Example) -> int:
    return _digest(example.clean.tobytes() + example.adversarial.tobytes(), 3)


def pack(code: SheetCode, role: Role) -> bytes:
    flags = VERSION << 4 | code.refined << 1 | (role is Role.ADVERSARIAL)
    target = _NO_CLASS if code.target is None else code.target
    source = code.source + (_NO_CLASS,) * (MAX_SOURCES - len(code.source))
    return _seal(
        _FIELDS.pack(flags, code.print_id.to_bytes(3), code.classifier_tag, code.names_tag, target, *source)
    )


def is_intact(message: bytes) -> bool:
    return message == _seal(message[:-_CHECKSUM_BYTES])


def unpack(message: bytes) -> tuple[SheetCode, Role]:
    """Takes an intact message."""
    flags, id_bytes, tag, names_tag, target, *source = _FIELDS.unpack_from(message)
    if flags >> 4 != VERSION:
        raise NewerSheet("This sheet is from a newer version of Foolprint.")
    code = SheetCode(
        print_id=int.from_bytes(id_bytes),
        target=None if target == _NO_CLASS else target,
        source=tuple(index for index in source if index != _NO_CLASS),
        refined=bool(flags & 2),
        classifier_tag=tag,
        names_tag=names_tag,
    )
    return code, Role.ADVERSARIAL if flags & 1 else Role.CLEAN


def _seal(fields: bytes) -> bytes:
    return fields + zlib.crc32(fields).to_bytes(_CHECKSUM_BYTES)


def _tag(identity: Identity) -> int:
    return _digest(identity.weights_sha256.encode(), 1)


def _names_tag(aim: Aim) -> int:
    return _digest(
        "\n".join(each.name for each in (*aim.source[:MAX_SOURCES], aim.target) if each).encode(), 1
    )


def _digest(content: bytes, length: int) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:length])
