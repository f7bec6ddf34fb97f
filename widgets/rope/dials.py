"""A dial for each pair of dimensions, with q and k turning on it."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from eigenscope.engine.exchange import of_values
from eigenscope.engine.labelled import Labelled

from .. import theme
from ..keyboard import KeyboardPointer
from ..picture import is_for_a_figure
from ..text import begin_small_print
from ..theme import px

_LEGEND = 20
_CAPTION = 14


class Dials(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.arrows: NDArray[Any] = np.empty((2, 0, 2))
        self._positions = (0, 0)
        self._chosen: int | None = None
        self._faces, self._centres, self._radius = QPixmap(), np.empty(0, complex), 1.0
        self._faces_key: object = None
        self.setMinimumSize(160, 120)
        KeyboardPointer(self, "Dials")

    def display(self, arrows: NDArray[Any], positions: tuple[int, int], chosen: int | None) -> None:
        self.arrows, self._positions, self._chosen = arrows, positions, chosen
        self.update()

    def numbers(self) -> Labelled:
        columns = [f"{vector} {part}" for vector in "qk" for part in ("first", "second")]
        return of_values("Pairs", np.concatenate(self.arrows, axis=1), columns=columns)

    def boxes(self) -> list[QRectF]:
        """The grid that makes the dials largest."""
        count, room = self.arrows.shape[1], QRectF(self.rect()).adjusted(6, px(_LEGEND), -6, -4)
        if not count:
            return []
        across = max(
            range(1, count + 1),
            key=lambda n: min(room.width() / n, room.height() / math.ceil(count / n) - px(_CAPTION)),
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
        colours, key = (
            theme.current(),
            (self.size(), self.devicePixelRatioF(), self.arrows.shape, self._chosen, theme.current()),
        )
        if key != self._faces_key:
            self._faces_key = key
            self._faces = QPixmap(self.size() * self.devicePixelRatioF())
            self._faces.setDevicePixelRatio(self.devicePixelRatioF())
            self._faces.fill(QColor(colours.panel))
            with QPainter(self._faces) as painter:
                self._paint_faces(painter)
        with QPainter(self) as painter:
            self._paint_faces(painter) if is_for_a_figure(self) else painter.drawPixmap(0, 0, self._faces)
            begin_small_print(painter)
            left, (m, n) = 10, self._positions
            legend = (
                (f"● q at m = {m:,}", colours.accent),
                (f"○ k at n = {n:,}", colours.contrast),
                ("fastest pair first", colours.muted),
            )
            for text, colour in legend:
                painter.setPen(QColor(colour))
                painter.drawText(left, px(13), text)
                left += painter.fontMetrics().horizontalAdvance(text) + 16
            if self.arrows.size:
                self._paint_hands(painter)

    def _paint_faces(self, painter: QPainter) -> None:
        """They stay the same while the hands move."""
        colours, centres = theme.current(), []
        painter.setFont(self.font())
        begin_small_print(painter)
        for pair, box in enumerate(self.boxes()):
            caption, is_chosen = px(_CAPTION) if box.height() > 44 else 0, pair == self._chosen
            self._radius = max(1.0, min(box.width(), box.height() - caption) / 2 - 3)
            centre = box.center() - QPointF(0, caption / 2)
            centres.append(complex(centre.x(), centre.y()))
            painter.setPen(QPen(QColor(colours.text if is_chosen else colours.border), 1.5 if is_chosen else 1))
            painter.setBrush(QColor(colours.raised))
            painter.drawEllipse(centre, self._radius, self._radius)
            if caption:
                painter.setPen(QColor(colours.text if is_chosen else colours.muted))
                below = QRectF(box.left(), centre.y() + self._radius + 1, box.width(), caption)
                painter.drawText(
                    below, Qt.AlignmentFlag.AlignCenter, f"pair {pair}" if box.width() > px(56) else str(pair)
                )
        self._centres = np.array(centres)

    def _paint_hands(self, painter: QPainter) -> None:
        colours, radius, (q, k) = theme.current(), self._radius, self.arrows @ (1, 1j)
        centres = [QPointF(z.real, z.imag) for z in self._centres.tolist()]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.faded(colours.accent, 0.2))
        # The angle between the hands is what the score depends on. Qt counts sixteenths of a degree.
        starts, sweeps = ((16 * np.angle(z, deg=True)).round().astype(int).tolist() for z in (k, q * k.conj()))
        reach = QPointF(radius, radius) * 0.55
        for centre, start, sweep in zip(centres, starts, sweeps, strict=True):
            if abs(sweep) > 16:
                painter.drawPie(QRectF(centre - reach, centre + reach), start, sweep)
        scale, dot = 0.86 * radius / np.maximum(abs(q), abs(k)), min(4.5, radius / 5)
        for hands, colour, fill in ((k, colours.contrast, colours.raised), (q, colours.accent, colours.accent)):
            tips = [QPointF(z.real, z.imag) for z in (self._centres + scale * hands.conj()).tolist()]
            painter.setPen(QPen(QColor(colour), 2 if radius > 24 else 1, c=Qt.PenCapStyle.FlatCap))
            painter.drawLines(list(map(QLineF, centres, tips)))
            painter.setPen(Qt.PenStyle.NoPen)
            for ink, size in {colour: dot, **({} if fill == colour else {fill: 0.55 * dot})}.items():
                painter.setBrush(QColor(ink))
                for tip in tips:
                    painter.drawEllipse(tip, size, size)
