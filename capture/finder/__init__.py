"""Finding marked pictures in a frame, straightening them and reading their codes."""

from capture.finder.coaching import Advice
from capture.finder.finder import Findings, FoundPicture, SheetFinder
from core.sheets.code import Role, SheetCode

__all__ = ["Advice", "Findings", "FoundPicture", "Role", "SheetCode", "SheetFinder"]
