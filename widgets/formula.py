"""Typeset mathematics."""

import threading
from functools import lru_cache

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from . import theme

_INK = "#010203"  # stands for the theme's text colour
_SIZE = 14
_LOCK = threading.Lock()  # ziamath keeps its fonts and settings in globals


@lru_cache(512)
def typeset(latex: str) -> str:
    """SVG outlines. Slow enough to belong on a worker thread."""
    import ziamath

    with _LOCK:
        was_svg2, ziamath.config.svg2 = ziamath.config.svg2, False  # Qt reads SVG 1.2
        try:
            return str(ziamath.Latex(latex, size=_SIZE, color=_INK).svg())
        finally:
            ziamath.config.svg2 = was_svg2


class Formula(QWidget):
    """Lines of mathematics. One that is too wide shrinks to fit."""

    def __init__(self) -> None:
        super().__init__()
        self._drawings: list[str] = []
        self._lines: list[QSvgRenderer] = []
        theme.themes().changed.connect(self.follow_theme)

    def set_lines(self, drawings: list[str]) -> None:
        if drawings != self._drawings:
            self._drawings = drawings
            self.follow_theme()

    def follow_theme(self) -> None:
        self._lines = [QSvgRenderer(svg.replace(_INK, theme.current().text).encode()) for svg in self._drawings]
        self.setFixedHeight(theme.px(sum(line.viewBoxF().height() + 4 for line in self._lines)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter, self._lines)

    def paint_figure(self, painter: QPainter) -> None:
        """In SVG and PDF, Qt outlines a shape that names no stroke."""
        ink = f'{theme.current().text}" stroke="#fff" stroke-opacity="0'
        self._paint(
            painter,
            [
                QSvgRenderer(svg.replace(f'fill="{_INK}', f'fill="{ink}').replace(_INK, theme.current().text).encode())
                for svg in self._drawings
            ],
        )

    def _paint(self, painter: QPainter, lines: list[QSvgRenderer]) -> None:
        top = 0.0
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for line in lines:
            size = line.viewBoxF().size() * theme.themes().magnification
            scale = min(1.0, (self.width() - 6) / size.width())
            line.render(painter, QRectF(6, top, scale * size.width(), scale * size.height()))
            top += size.height() + 4
