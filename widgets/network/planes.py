"""Planes side by side, with their classes, decision regions and grids."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QWidget

from eigenscope.engine.clouds import Colouring
from eigenscope.engine.figures import Listing, listing
from eigenscope.engine.network.planes import Plane

from .. import theme
from ..legend import Legend
from ..text import begin_small_print
from ..theme import px

_LINE, _GAP = 16, 8
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Planes(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.planes: list[Plane] = []
        self.setMinimumSize(120, 100)
        theme.themes().changed.connect(self.update)

    def display(self, planes: list[Plane]) -> None:
        self.planes = planes
        self.update()

    def numbers(self) -> Listing:
        rows = [
            (plane.title, plane.classes[kind] if plane.classes else "", x, y)
            for plane in self.planes
            for kind, (x, y) in zip(plane.kinds.tolist(), plane.points.tolist(), strict=True)
        ]
        return listing(("plane", "class", "x, as drawn", "y, as drawn"), rows)

    def square(self, index: int) -> QRectF:
        count, width, height = len(self.planes), self.width() - px(_LINE), self.height() - px(_LINE)

        def side(across: int) -> float:
            return min(width / across - _GAP, height / math.ceil(count / across) - px(_LINE) - _GAP)

        across = max(range(1, count + 1), key=side)
        size, (down, right) = max(side(across), 1), divmod(index, across)
        left = px(_LINE) / 2 + (width - across * (size + _GAP) + _GAP) / 2 + right * (size + _GAP)
        return QRectF(left, px(_LINE) + _GAP / 2 + down * (size + px(_LINE) + _GAP), size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            begin_small_print(painter)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for index, plane in enumerate(self.planes):
                self._paint(painter, plane, self.square(index))
            if self.planes and (first := self.planes[0]).classes:
                legend = Legend(Colouring("class", np.zeros(1, int), first.classes), 1)
                legend.paint(painter, QRectF(10, 0, self.width() - 20, px(_LINE)))

    def _paint(self, painter: QPainter, plane: Plane, box: QRectF) -> None:
        colours = theme.current()
        if plane.field is not None:
            painter.drawImage(box, _regions(plane))
        painter.setPen(QColor(colours.border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(box)
        painter.setPen(QColor(colours.muted))
        caption = " · ".join(filter(None, [*plane.axes[:1], plane.title]))
        caption = painter.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideRight, int(box.width()))
        painter.drawText(QRectF(box.left(), box.bottom(), box.width(), px(_LINE)), _CENTRE, caption)
        for title in plane.axes[1:]:
            painter.setTransform(QTransform().translate(box.left(), box.bottom()).rotate(-90))
            painter.drawText(QRectF(0, -px(_LINE), box.height(), px(_LINE)), _CENTRE, title)
            painter.resetTransform()
        corner, size = np.array([box.left(), box.bottom()]), np.array([box.width(), -box.height()])
        painter.setPen(QPen(theme.faded(colours.muted, 0.5), 0))
        for line in () if plane.lines is None else corner + size * plane.lines:
            painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in line.tolist()]))
        for kind in np.unique(plane.kinds).tolist():
            x, y = (corner + size * plane.points[plane.kinds == kind]).T.copy()
            painter.setPen(
                QPen(QColor(colours.category(kind)), min(2 + box.width() / 200, 4), c=Qt.PenCapStyle.RoundCap)
            )
            painter.drawPointsNp(x, y)


def _regions(plane: Plane) -> QImage:
    """Each class's colour, fading to the paper where the network is unsure."""
    assert plane.field is not None
    colours, field = theme.current(), plane.field[::-1]
    palette, paper = np.array([theme.rgb(c) for c in colours.categories.split()]), np.array(theme.rgb(colours.panel))
    tint = palette[field[..., 0].astype(int) % len(palette)] - paper
    pixels = (255 * (paper + tint * 0.34 * np.sqrt(field[..., 1:]))).astype(np.uint8)
    return QImage(
        pixels.tobytes(), pixels.shape[1], len(pixels), 3 * pixels.shape[1], QImage.Format.Format_RGB888
    ).copy()
