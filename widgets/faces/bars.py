"""A face's first coefficients as bars to drag, each above its eigenface."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from eigenscope.engine.figures import Listing, listing

from .. import theme
from ..keyboard import KeyboardPointer
from ..text import begin_small_print
from ..theme import px
from .space import grey_image

REACH = 4.0  # standard deviations
_LEFT, _TOP, _WIDTH, _LINE = 38, 8, 44, 15


class Bars(QWidget):
    dragged = Signal(int, object, object)  # a component, its standard deviations or None to let go, and the gesture

    def __init__(self) -> None:
        super().__init__()
        self.values: list[float] = []
        self._set: set[int] = set()
        self._images: list[QImage] = []
        self._held: tuple[int, object] | None = None
        self.setMinimumSize(160, 120)
        self.setCursor(Qt.CursorShape.SizeVerCursor)
        KeyboardPointer(self, "Coefficients")
        theme.themes().changed.connect(self.update)

    def set_eigenfaces(self, eigenfaces: NDArray[Any]) -> None:
        self._images = [grey_image(0.5 + face / (7 * float(np.sqrt(np.square(face).mean())))) for face in eigenfaces]

    def display(self, values: list[float], set_by_hand: set[int]) -> None:
        self.values, self._set = values, set_by_hand
        self.update()

    def numbers(self) -> Listing:
        return listing(("component", "standard deviations"), list(enumerate(self.values, 1)))

    @property
    def count(self) -> int:
        return min(len(self.values), len(self._images), (self.width() - px(_LEFT)) // _WIDTH)

    def column(self, index: int) -> QRectF:
        """The room for a bar, from +REACH down to −REACH."""
        width = min((self.width() - px(_LEFT) - 8) / max(self.count, 1), 1.4 * _WIDTH)
        return QRectF(px(_LEFT) + index * width, _TOP, width, self.height() - _TOP - px(_LINE) - 1.15 * _WIDTH - 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, room, centred = theme.current(), self.column(0), Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            begin_small_print(painter)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for tick in (-3, 0, 3):
                y = room.center().y() - tick / REACH * room.height() / 2
                painter.setPen(QColor(colours.border))
                painter.drawLine(QLineF(px(_LEFT), y, self.column(self.count).left(), y))
                painter.setPen(QColor(colours.muted))
                painter.drawText(
                    QRectF(0, y - 8, px(_LEFT), 16), centred, f"{tick:+}σ".replace("-", "−") if tick else "0"
                )
            for index, image in enumerate(self._images[: self.count]):
                room = self.column(index)
                rise = min(max(self.values[index] / REACH, -1), 1) * room.height() / 2
                colour = QColor(colours.contrast if index in self._set else colours.accent)
                bar = QRectF(room.center().x() - 9, room.center().y(), 18, -rise)
                painter.fillRect(bar.normalized(), theme.faded(colour.name(), 0.55))
                painter.fillRect(QRectF(bar.left() - 4, bar.bottom() - 2, 26, 4), colour)
                size = image.size().toSizeF().scaled(_WIDTH - 4, 1.15 * _WIDTH, Qt.AspectRatioMode.KeepAspectRatio)
                painter.drawImage(
                    QRectF(room.center().x() - size.width() / 2, room.bottom() + 4, size.width(), size.height()), image
                )
                painter.drawText(
                    QRectF(room.left(), self.height() - px(_LINE) - 3, room.width(), px(_LINE)),
                    centred,
                    f"u{index + 1}",
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = int((event.position().x() - px(_LEFT)) // self.column(0).width())
        self._held = (index, object()) if 0 <= index < self.count else None
        if self._held and event.button() == Qt.MouseButton.RightButton:
            self._held = None
            self.dragged.emit(index, None, None)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held:
            room = self.column(0)
            share = (room.center().y() - event.position().y()) / (room.height() / 2)
            self.dragged.emit(self._held[0], REACH * min(max(share, -1), 1), self._held[1])
