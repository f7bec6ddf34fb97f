"""A dial for each pair of dimensions, with q and k turning on it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from .. import theme

_LEGEND = 20
_CAPTION = 14


class Dials(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.arrows: NDArray[Any] = np.empty((2, 0, 2))
        self._positions = (0, 0)
        self._chosen: int | None = None
        self.setMinimumSize(160, 120)

    def display(self, arrows: NDArray[Any], positions: tuple[int, int], chosen: int | None) -> None:
        self.arrows, self._positions, self._chosen = arrows, positions, chosen
        self.update()

    def boxes(self) -> list[QRectF]:
        """The grid that makes the dials largest."""
        count, room = self.arrows.shape[1], QRectF(self.rect()).adjusted(6, _LEGEND, -6, -4)
        if not count:
            return []
        across = max(
            range(1, count + 1), key=lambda n: min(room.width() / n, room.height() / math.ceil(count / n) - _CAPTION)
        )
        width, height = room.width() / across, room.height() / math.ceil(count / across)
        return [
            QRectF(room.left() + i % across * width, room.top() + i // across * height, width, height)
            for i in range(count)
        ]

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for pair, box in enumerate(self.boxes()):
            if box.contains(event.position()):
                self.picked.emit(pair)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPixelSize(11)
            painter.setFont(font)
            left, (m, n) = 10, self._positions
            legend = (
                (f"● q at m = {m:,}", colours.accent),
                (f"○ k at n = {n:,}", colours.contrast),
                ("fastest pair first", colours.muted),
            )
            for text, colour in legend:
                painter.setPen(QColor(colour))
                painter.drawText(left, 13, text)
                left += painter.fontMetrics().horizontalAdvance(text) + 16
            for pair, box in enumerate(self.boxes()):
                self._paint_dial(painter, pair, box)

    def _paint_dial(self, painter: QPainter, pair: int, box: QRectF) -> None:
        colours = theme.current()
        caption = _CAPTION if box.height() > 44 else 0
        radius = max(1.0, min(box.width(), box.height() - caption) / 2 - 3)
        centre = box.center() - QPointF(0, caption / 2)
        is_chosen = pair == self._chosen
        painter.setPen(QPen(QColor(colours.text if is_chosen else colours.border), 1.5 if is_chosen else 1))
        painter.setBrush(QColor(colours.raised))
        painter.drawEllipse(centre, radius, radius)

        q, k = (complex(*point) for point in self.arrows[:, pair])
        between = q * k.conjugate()  # its angle is what the score depends on
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.faded(colours.accent, 0.2))
        wedge = QRectF(centre - QPointF(radius, radius) * 0.55, centre + QPointF(radius, radius) * 0.55)
        painter.drawPie(wedge, *(round(16 * math.degrees(math.atan2(z.imag, z.real))) for z in (k, between)))

        scale, dot = 0.86 * radius / (max(abs(q), abs(k)) or 1), min(3.5, radius / 7)
        for arrow, colour, fill in ((k, colours.contrast, colours.raised), (q, colours.accent, colours.accent)):
            tip = centre + QPointF(arrow.real, -arrow.imag) * scale
            painter.setPen(QPen(QColor(colour), min(2.0, radius / 8), c=Qt.PenCapStyle.RoundCap))
            painter.setBrush(QColor(fill))
            painter.drawLine(centre, tip)
            painter.drawEllipse(tip, dot, dot)
        if caption:
            painter.setPen(QColor(colours.text if is_chosen else colours.muted))
            below = QRectF(box.left(), centre.y() + radius + 1, box.width(), caption)
            painter.drawText(below, Qt.AlignmentFlag.AlignCenter, f"pair {pair}" if box.width() > 56 else str(pair))
