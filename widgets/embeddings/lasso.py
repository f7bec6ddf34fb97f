"""A cloud with a lasso, under the buttons that use it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPen, QPolygonF
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from .. import theme
from ..cloud import CloudView
from ..controls import text_button
from ..text import ElidedLabel


class LassoCloud(CloudView):
    caught = Signal(object)  # the rows inside
    labels_all = True

    def __init__(self) -> None:
        super().__init__()
        self.is_lassoing = False
        self._path: list[QPointF] = []

    def drag(self, delta: QPointF, event: QMouseEvent) -> None:
        is_asked = self.is_lassoing or event.modifiers() == Qt.KeyboardModifier.ControlModifier
        if self._path or (is_asked and event.buttons() == Qt.MouseButton.LeftButton):
            self._path += [event.position()] if self._path else [event.position() - delta, event.position()]
            self.overlay.update()
        else:
            super().drag(delta, event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        path, self._path = self._path, []
        if path and self.cloud:
            self.overlay.update()
            self.caught.emit(self._inside(QPolygonF(path)))
        super().mouseReleaseEvent(event)

    def paint_labels(self, painter: QPainter) -> None:
        colours = theme.current()
        painter.setPen(QPen(QColor(colours.text), 1.2))
        for row in self.noted:
            painter.setBrush(QColor.fromRgbF(*self.colours[row].tolist()))
            painter.drawEllipse(self.place_of(row), 3.5, 3.5)
        super().paint_labels(painter)
        if self._path:
            painter.setPen(QPen(QColor(colours.accent), 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(theme.faded(colours.accent, 0.12))
            painter.drawPolygon(QPolygonF(self._path), Qt.FillRule.WindingFill)

    def _inside(self, outline: QPolygonF) -> NDArray[Any]:
        """Through a painted mask, so that a million points cost one look-up each."""
        mask = QImage(self.width() + 2, self.height() + 2, QImage.Format.Format_Grayscale8)
        mask.fill(0)
        with QPainter(mask) as painter:
            painter.setClipRect(self.rect().translated(1, 1))  # the rim stands for everything out of view
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(outline.translated(1, 1), Qt.FillRule.WindingFill)
        cells = np.frombuffer(mask.constBits(), np.uint8).reshape(mask.height(), -1)
        x, y = (
            (self.project()[:, axis] + 1).clip(0, size + 1).astype(np.int32)
            for axis, size in enumerate((self.width(), self.height()))
        )
        return np.flatnonzero(cells[y, x])


class Tools(QWidget):
    def __init__(self, cloud: LassoCloud) -> None:
        super().__init__()
        self._cloud = cloud
        self.lasso = text_button("Lasso", "Draw round some points; Ctrl and a drag does the same", checkable=True)
        self.isolate = text_button("Isolate", "Keep the points in the lasso, and fit the components to them")
        self.everything = text_button("Show all", "Bring every row back")
        self.help = ElidedLabel(role="muted")
        self.lasso.toggled.connect(self._on_lasso)
        bar = QHBoxLayout()
        bar.setContentsMargins(8, 0, 4, 0)
        bar.setSpacing(2)
        for widget in (self.lasso, self.isolate, self.everything):
            bar.addWidget(widget)
        bar.addSpacing(8)
        bar.addWidget(self.help, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(1)
        column.addLayout(bar)
        column.addWidget(cloud, 1)

    def _on_lasso(self, is_on: bool) -> None:
        self._cloud.is_lassoing = is_on
        self._cloud.setCursor(Qt.CursorShape.CrossCursor if is_on else Qt.CursorShape.ArrowCursor)
