"""Queries on the left, keys on the right, and a line for each weight."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractScrollArea

from eigenscope.engine.devices import to_host
from eigenscope.engine.exchange import of_matrix
from eigenscope.engine.labelled import Labelled
from eigenscope.engine.matrix import Matrix

from .. import theme
from ..keyboard import KeyboardPointer
from ..theme import px

_ROW, _TOP, _LABELS = 19, 20, 120
_FAINTEST = 0.01


class Lines(QAbstractScrollArea):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("panel")
        KeyboardPointer(self, "Lines between tokens", self.viewport())
        self._matrix: Matrix | None = None
        self._chosen: int | None = None

    def display(self, matrix: Matrix, chosen: int | None) -> None:
        self._matrix, self._chosen = matrix, chosen
        self.viewport().update()

    def numbers(self) -> Labelled | None:
        return of_matrix("Weights", self._matrix) if self._matrix else None

    def line(self, query: int, key: int) -> QLineF:
        top = px(_TOP) + px(_ROW) / 2 - self.verticalScrollBar().value() * px(_ROW)
        return QLineF(
            px(_LABELS) + 6, top + query * px(_ROW), self.viewport().width() - px(_LABELS) - 6, top + key * px(_ROW)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        query = self.verticalScrollBar().value() + int((event.position().y() - px(_TOP)) // px(_ROW))
        if self._matrix and 0 <= query < self._matrix.rows.size:
            self.picked.emit(query)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (matrix := self._matrix):
            return
        colours, bar, width = theme.current(), self.verticalScrollBar(), self.viewport().width()
        count = max(1, (self.viewport().height() - px(_TOP)) // px(_ROW))
        bar.setRange(0, max(0, max(matrix.shape) - count))
        queries, keys = (range(size)[bar.value() : bar.value() + count] for size in matrix.shape)
        right, left = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, Qt.AlignmentFlag.AlignVCenter
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRectF(0, 0, px(_LABELS), px(_TOP)), right, "query")
            painter.drawText(QRectF(width - px(_LABELS), 0, px(_LABELS), px(_TOP)), left, "key")
            painter.drawText(QRectF(0, 0, width, px(_TOP)), Qt.AlignmentFlag.AlignCenter, f"weights above {_FAINTEST}")
            painter.setClipRect(0, px(_TOP), width, self.viewport().height())
            weights = (
                to_host(matrix.block(slice(queries.start, queries.stop), slice(None))) if queries else np.empty((0, 0))
            )
            for row, key in np.argwhere(weights > _FAINTEST):
                is_chosen, weight = queries[row] == self._chosen, min(float(weights[row, key]), 1)
                opacity = weight**0.7 * (1 if is_chosen or self._chosen not in queries else 0.3)
                painter.setPen(
                    QPen(theme.faded(colours.contrast if is_chosen else colours.accent, opacity), 1 + 2 * weight)
                )
                painter.drawLine(self.line(queries[row], key))
            for axis, tokens, x, alignment in (
                (matrix.rows, queries, 0, right),
                (matrix.columns, keys, width - px(_LABELS), left),
            ):
                for token in tokens:
                    painter.setPen(QColor(colours.contrast if x == 0 and token == self._chosen else colours.text))
                    text = painter.fontMetrics().elidedText(
                        axis.label(token), Qt.TextElideMode.ElideRight, px(_LABELS) - 6
                    )
                    painter.drawText(
                        QRectF(x, self.line(token, 0).y1() - px(_ROW) / 2, px(_LABELS), px(_ROW)), alignment, text
                    )
