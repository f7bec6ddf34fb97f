"""Showing numbers, and users' text as text."""

import html
import math
import re

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from . import theme


def short(value: float, digits: int = 4, smallest: float = 1e-4) -> str:
    """To so many significant digits, with an exponent for magnitudes below `smallest`."""
    text = f"{value:.{max(digits - 2, 0)}e}" if 0 < abs(value) < smallest else f"{value + 0.0:.{digits}g}"
    return re.sub(r"e\+?(-?)0?", r"e\1", text).replace("-", "−")


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20, … (or their tenths) that is at least `least`."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * multiple for multiple in (1, 2, 5, 10) if decade * multiple >= least)


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so make it HTML that says exactly this."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setObjectName(role)
    made.setWordWrap(wrap)
    if wrap:  # a long path must not widen the window
        made.setMinimumWidth(1)
    return made


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


class ElidedLabel(QLabel):
    """One line that takes the room it is given."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setObjectName(role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def draw_chip(painter: QPainter, text: str, corner: QPointF, within: QRectF, opacity: float = 0.94) -> None:
    """Text on a small plate, from its top left corner, moved as needed to stay within bounds."""
    colours = theme.current()
    size = painter.fontMetrics().size(0, text)
    plate = QRectF(corner.x(), corner.y(), size.width() + 10, size.height() + 4)
    plate.moveLeft(max(within.left(), min(plate.left(), within.right() - plate.width())))
    plate.moveTop(max(within.top(), min(plate.top(), within.bottom() - plate.height())))
    painter.setPen(theme.faded(colours.border, opacity))
    painter.setBrush(theme.faded(colours.panel, opacity))
    painter.drawRoundedRect(plate, 4, 4)
    painter.setPen(QColor(colours.text))
    painter.drawText(plate.adjusted(5, 2, 0, 0), text)


def begin_small_print(painter: QPainter, pixels: int = 11) -> None:
    """Smooth edges, and the size of text that annotates a picture."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = painter.font()
    font.setPixelSize(theme.px(pixels))
    painter.setFont(font)
