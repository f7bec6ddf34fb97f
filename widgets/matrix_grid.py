"""A small matrix as numbers in brackets. Entries that have just changed light up."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from eigenscope.engine.exchange import of_values
from eigenscope.engine.labelled import Labelled

from . import theme
from .keyboard import KeyboardPointer
from .text import short
from .theme import px

_TITLE = 20


def fixed(value: float, decimals: int = 3) -> str:
    if value == round(value) and abs(value) < 1e5:
        return short(value, 5)
    return (
        f"{value:z.{decimals}f}".replace("-", "−")
        if 0.01 <= abs(value) < 10
        else short(value, 4 if 10 <= abs(value) < 1e4 else 2)
    )


class MatrixGrid(QWidget):
    picked = Signal(int, int)  # a row and a column; the row is −1 for the title

    def __init__(self, title: str) -> None:
        super().__init__()
        self.title = title
        self.values: NDArray[Any] = np.empty((0, 0))
        self._changed: NDArray[Any] = np.empty((0, 0), bool)
        self._chosen: tuple[int, int] | None = None
        self.setMinimumSize(170, 92)
        KeyboardPointer(self, title)
        self.setToolTip("Click an entry for its formula, or the title to take the matrix apart")

    def set_values(self, values: NDArray[Any]) -> None:
        is_comparable, was_lit = values.shape == self.values.shape, self._changed.any()
        self._changed = (
            ~np.isclose(values, self.values, 1e-12, 1e-14) if is_comparable else np.zeros(values.shape, bool)
        )
        self.values = values
        if was_lit or self._changed.any() or not is_comparable:
            self.update()

    def numbers(self) -> Labelled | None:
        return of_values(self.title, self.values) if self.values.size else None

    def choose(self, cell: tuple[int, int] | None) -> None:
        if cell != self._chosen:
            self._chosen = cell
            self.update()

    def box(self, row: int, column: int) -> QRectF:
        rows, columns = self.values.shape
        width, height = (
            min(px(70), (self.width() - 22) / columns),
            min(px(26), (self.height() - px(_TITLE) - 6) / rows),
        )
        left = (self.width() - width * columns) / 2
        return QRectF(left + column * width, px(_TITLE) + row * height, width, height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.position().y() < px(_TITLE):
            self.picked.emit(-1, 0)
        for row, column in np.ndindex(self.values.shape):
            if self.box(row, column).contains(event.position()):
                self.picked.emit(row, column)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.values.size:
            return
        colours, (rows, columns) = theme.current(), self.values.shape
        whole = self.box(0, 0).united(self.box(rows - 1, columns - 1)).adjusted(-3, 0, 3, 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.contrast if self._chosen == (-1, 0) else colours.text))
            painter.drawText(QRectF(0, 0, self.width(), px(_TITLE) - 3), Qt.AlignmentFlag.AlignCenter, self.title)
            painter.setPen(QPen(QColor(colours.muted), 1.2))
            for x, inward in ((whole.left(), 4), (whole.right(), -4)):
                corners = (
                    (x + inward, whole.top()),
                    (x, whole.top()),
                    (x, whole.bottom()),
                    (x + inward, whole.bottom()),
                )
                painter.drawPolyline([QPointF(*corner) for corner in corners])
            zeros = np.abs(self.values) <= 1e-14 * np.abs(self.values).max(axis=1, keepdims=True)  # but for rounding
            for row, column in np.ndindex(rows, columns):
                box, value = self.box(row, column), float(self.values[row, column])
                is_zero = zeros[row, column]
                if self._changed[row, column]:
                    painter.fillRect(box.adjusted(1, 1, -1, -1), QColor(colours.accent_soft))
                if self._chosen == (row, column):
                    painter.setPen(QPen(QColor(colours.contrast), 2))
                    painter.drawRoundedRect(box.adjusted(1, 1, -1, -1), 3, 3)
                painter.setPen(QColor(colours.muted if is_zero else colours.text))
                text = "0" if is_zero else fixed(value, 3 if box.width() > px(48) else 2)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
