"""A query's attention laid over the image that the model saw."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from eigenscope.engine.exchange import of_values
from eigenscope.engine.labelled import Labelled
from eigenscope.engine.prompts import Patches
from eigenscope.engine.readers.words import Array

from .. import theme
from ..keyboard import KeyboardPointer
from ..text import draw_chip, short
from ..theme import px

_TOP = 20


class PatchOverlay(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setMinimumSize(120, 120)
        KeyboardPointer(self, "Image")
        self._patches: Patches | None = None
        self._weights: Array = np.empty(0)
        self._query, self._name = 0, ""
        self._pointer = QPointF(-1, -1)

    def display(self, patches: Patches, weights: Array, query: int, name: str) -> None:
        self._patches, self._weights, self._query, self._name = patches, weights, query, name
        self.update()

    def numbers(self) -> Labelled | None:
        patches = self._patches
        return of_values("Weights", self._weights[self._extra :].reshape(patches.rows, -1)) if patches else None

    def box(self, token: int) -> QRectF:
        assert self._patches
        whole, (row, column) = self._whole(), divmod(token - self._extra, self._patches.columns)
        side = whole.width() / self._patches.columns
        return QRectF(whole.left() + column * side, whole.top() + row * side, side, side)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit(self._token_at(event.position()) or 0)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position()
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = QPointF(-1, -1)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (patches := self._patches):
            return
        weights = self._weights[self._extra :].reshape(patches.rows, patches.columns)
        shade = np.zeros((*weights.shape, 4), np.uint8)
        shade[..., 3] = 235 * (1 - np.sqrt(weights / (weights.max() or 1)))
        height, width, _ = patches.picture.shape
        picture, veil = patches.picture.tobytes(), shade.tobytes()
        with QPainter(self) as painter:
            painter.drawImage(self._whole(), QImage(picture, width, height, 3 * width, QImage.Format.Format_RGB888))
            painter.drawImage(self._whole(), QImage(veil, patches.columns, patches.rows, QImage.Format.Format_RGBA8888))
            painter.setPen(QColor(theme.current().muted))
            scale = f"bright is {short(float(weights.max()), 2)}, dark is 0"
            legend = f"Query {self._name} · {scale} · {weights.sum():.0%} goes to patches"
            painter.drawText(QRectF(0, 0, self.width(), px(_TOP)), Qt.AlignmentFlag.AlignCenter, legend)
            if self._query >= self._extra:
                painter.setPen(QPen(QColor(theme.named("dark").contrast), 2))
                painter.drawRect(self.box(self._query))
            if (token := self._token_at(self._pointer)) is not None:
                draw_chip(
                    painter,
                    f"key {token}\nweight {short(float(self._weights[token]))}",
                    self._pointer + QPointF(14, 14),
                    QRectF(self.rect()),
                )

    @property
    def _extra(self) -> int:
        return len(self._weights) - self._patches.rows * self._patches.columns if self._patches else 0

    def _whole(self) -> QRectF:
        assert self._patches
        side = min((self.width() - 12) / self._patches.columns, (self.height() - px(_TOP) - 8) / self._patches.rows)
        return QRectF(
            (self.width() - side * self._patches.columns) / 2,
            px(_TOP),
            side * self._patches.columns,
            side * self._patches.rows,
        )

    def _token_at(self, point: QPointF) -> int | None:
        return next(
            (token for token in range(self._extra, len(self._weights)) if self.box(token).contains(point)), None
        )
