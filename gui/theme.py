"""Light and dark colours."""

from string import Template

from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

import assets
from core.classifiers.verdicts import Verdict

# These read well on both backgrounds and under white text.
ACCENT, GREY = "#5b5bd6", "#80838d"
VERDICT_COLOURS = {Verdict.TARGET: "#d6336c", Verdict.SOURCE: "#0c8570", Verdict.OTHER: "#6b6f7b"}
VERDICT_ICONS = {
    Verdict.TARGET: "mdi6.bullseye-arrow",
    Verdict.SOURCE: "mdi6.check",
    Verdict.OTHER: "mdi6.help",
}
VERDICT_WORDS = {Verdict.TARGET: "Fooled", Verdict.SOURCE: "True class", Verdict.OTHER: "Something else"}

_COLOURS = {  # light, dark
    "window": ("#f4f4f7", "#131417"),
    "card": ("#ffffff", "#1d1e23"),
    "line": ("#dcdde3", "#363841"),
    "hover": ("#ececf2", "#2a2c33"),
    "chosen": ("#e8e8fb", "#2b2b52"),
    "notice": ("#fff1c7", "#4a3a10"),
    "text": ("#1c2024", "#edeef0"),
    "muted": ("#62656f", "#a3a6b0"),
    "link": ("#4a4ac4", "#aaaaff"),
    "accent": (ACCENT, ACCENT),
    "accent_hover": ("#4c4cc4", "#6a6ae0"),
}


def apply_theme(*, dark: bool) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    colours = {name: pair[dark] for name, pair in _COLOURS.items()}
    palette = QPalette(QColor(colours["card"]), QColor(colours["window"]))
    role = QPalette.ColorRole
    for name, roles in {
        "text": (role.WindowText, role.Text, role.ButtonText),
        "card": (role.Base,),
        "line": (role.Mid,),
        "muted": (role.PlaceholderText,),
        "accent": (role.Highlight,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colours[name]))
    palette.setColor(role.HighlightedText, QColor("white"))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(GREY))
    application.setPalette(palette)
    style = Template((assets.FOLDER / "style.qss").read_text("utf-8"))
    application.setStyleSheet(style.substitute(colours, assets=assets.FOLDER.as_posix()))
