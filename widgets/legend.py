"""The colours of a Colouring, and their key."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter

from eigenscope.engine.clouds import Colouring

from . import theme
from .heatmap.colours import scale_for_points
from .text import short

_BAR = 110


class Legend:
    def __init__(self, colouring: Colouring | None, count: int) -> None:
        self.colouring, colours = colouring, theme.current()
        none = np.array([theme.rgb(colours.muted)], np.float32)
        self.colours: NDArray[Any]  # (count, 3)
        if colouring is None:
            self.colours = np.tile(np.array(theme.rgb(colours.accent), np.float32), (count, 1))
        elif colouring.classes is not None:
            palette = np.array([theme.rgb(colour) for colour in colours.categories.split()], np.float32)
            self.colours = np.concatenate([palette, none]).take(
                np.where(colouring.values < 0, -1, colouring.values % len(palette)), 0
            )
        else:
            is_known = np.isfinite(colouring.values)
            known = colouring.values[is_known] if is_known.any() else np.zeros(1)
            low, high = float(known.min()), float(known.max())
            self._limits = (-max(-low, high), max(-low, high)) if low < 0 < high else (low, high)
            self._scale = scale_for_points(low < 0 < high)
            shares = (np.nan_to_num(colouring.values) - self._limits[0]) / (self._limits[1] - self._limits[0] or 1)
            steps = np.where(is_known, (shares.clip(0, 1) * (len(self._scale) - 1)).round(), -1).astype(np.intp)
            self.colours = np.concatenate([self._scale, none]).take(steps, 0)

    def paint(self, painter: QPainter, room: QRectF) -> None:
        """On one line, for as long as there is room."""
        if not (colouring := self.colouring):
            return
        colours, metrics, left = theme.current(), painter.fontMetrics(), room.left()

        def write(text: str, colour: str) -> None:
            nonlocal left
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, theme.px(130))
            painter.setPen(QColor(colour))
            painter.drawText(QPointF(left, room.bottom() - 3), text)
            left += metrics.horizontalAdvance(text) + 6

        write(f"{colouring.title}:", colours.muted)
        if colouring.classes is None:
            write(short(self._limits[0], 3), colours.muted)
            gradient = QLinearGradient(left, 0, left + _BAR, 0)
            for share in np.linspace(0, 1, 17):
                gradient.setColorAt(
                    share, QColor.fromRgbF(*self._scale[round(share * (len(self._scale) - 1))].tolist())
                )
            painter.fillRect(QRectF(left, room.bottom() - 11, _BAR, 8), gradient)
            left += _BAR + 6
            return write(short(self._limits[1], 3), colours.muted)
        for index in range(len(colouring.classes)):
            name = colouring.classes[index]
            if (
                left
                + min(metrics.horizontalAdvance(name), theme.px(130))
                + theme.px(60) * (index < len(colouring.classes) - 1)
                > room.right()
            ):
                return write(f"+{len(colouring.classes) - index:,} more", colours.muted)
            write("●", colours.category(index))
            left -= 4
            write(name, colours.text)
