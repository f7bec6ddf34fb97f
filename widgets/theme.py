"""The light and dark themes: colours, the style sheet and tinted icons."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer

_RESOURCES = files("eigenscope.resources")


@dataclass(frozen=True)
class Theme:
    window: str
    panel: str
    raised: str
    border: str
    text: str
    muted: str
    accent: str
    accent_soft: str
    contrast: str  # orange beside the blue accent: a pair that colour-blind readers tell apart
    good: str
    bad: str
    bad_soft: str
    sequential: str
    diverging: str
    categories: str  # colours apart by spaces; the first eight stay apart for colour-blind readers

    def category(self, index: int) -> str:
        colours = self.categories.split()
        return colours[index % len(colours)]

    def style_sheet(self) -> str:
        template = Template((_RESOURCES / "theme" / "style.qss").read_text(encoding="utf-8"))
        sizes = {"small": px(11), "usual": px(12), "heading": px(13), "large": px(14)}
        return template.substitute(asdict(self) | sizes, icons=str(_RESOURCES / "icons").replace("\\", "/"))

    def palette(self) -> QPalette:
        """For what the style sheet does not reach, such as Qt's own file dialog."""
        palette = QPalette(QColor(self.raised), QColor(self.window))
        palette.setColor(QPalette.ColorRole.Base, QColor(self.panel))
        palette.setColor(QPalette.ColorRole.Highlight, QColor(self.accent))
        palette.setColor(QPalette.ColorRole.PlaceholderText, QColor(self.muted))
        return palette


@cache
def named(name: str) -> Theme:
    return Theme(**json.loads((_RESOURCES / "theme" / f"{name}.json").read_text(encoding="utf-8")))


class Themes(QObject):
    """Holds the choice of "system", "light" or "dark", and how large the type is."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = "system"
        self.magnification = 1.0
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.changed)

    def choose(self, choice: str) -> None:
        self.choice = choice
        self.changed.emit()

    def magnify(self, factor: float) -> None:
        self.magnification = factor
        self.changed.emit()


@cache
def themes() -> Themes:
    return Themes()


def current() -> Theme:
    choice = themes().choice
    if choice == "system":
        choice = "dark" if QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
    return named(choice)


def px(pixels: float) -> int:
    """A size of type, or of the room for it."""
    return round(pixels * themes().magnification)


def rgb(colour: str) -> tuple[float, float, float]:
    parsed = QColor(colour)
    return parsed.redF(), parsed.greenF(), parsed.blueF()


def faded(colour: str, opacity: float) -> QColor:
    parsed = QColor(colour)
    parsed.setAlphaF(opacity)
    return parsed


@cache
def icon(name: str, colour: str = "#7f89a0") -> QIcon:
    """The default grey reads on both themes."""
    drawing = (_RESOURCES / "icons" / f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    pixmap = QPixmap(96, 96)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(drawing).render(painter)
    return QIcon(pixmap)
