"""A square to draw a digit in."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from eigenscope.engine.figures import Listing, listing
from eigenscope.engine.network.strokes import Strokes

from .. import theme
from ..controls import text_button
from ..keyboard import KeyboardPointer
from ..text import begin_small_print


class Pad(QWidget):
    drawn = Signal(object, object)  # the strokes, and the gesture

    def __init__(self) -> None:
        super().__init__()
        self.strokes: Strokes = []
        self._gesture: object = None
        self.clear = text_button("Clear", "Go back to the held-out example")
        self.clear.setParent(self)
        self.clear.move(6, 0)
        self.clear.clicked.connect(lambda: self.drawn.emit([], None))
        self.setMinimumSize(120, 100)
        KeyboardPointer(self, "Drawing pad")
        self.setCursor(Qt.CursorShape.CrossCursor)
        theme.themes().changed.connect(self.update)

    @property
    def square(self) -> QRectF:
        side = min(self.width() - 56, self.height() - 10)
        return QRectF(max((self.width() - side) / 2, 50), 2, side, side)

    def display(self, strokes: Strokes) -> None:
        if self._gesture is None:  # results lag behind the hand
            self.strokes = strokes
        self.clear.setEnabled(bool(strokes))
        self.update()

    def numbers(self) -> Listing:
        return listing(
            ("stroke", "x", "y"), [(at, *point) for at, stroke in enumerate(self.strokes) for point in stroke]
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.square.contains(event.position()):
            self.strokes, self._gesture = [*self.strokes, []], object()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        offset = (event.position() - self.square.topLeft()) * 100 / self.square.width()
        point = (min(max(round(offset.x()), 0), 100), min(max(round(offset.y()), 0), 100))
        if self._gesture and point not in self.strokes[-1][-1:]:
            self.strokes[-1].append(point)
            self.update()
            self.drawn.emit(self.strokes, self._gesture)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._gesture = None

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, square = theme.current(), self.square
        with QPainter(self) as painter:
            begin_small_print(painter)
            painter.setPen(QColor(colours.border))
            painter.setBrush(QColor(colours.raised))
            painter.drawRoundedRect(square, 6, 6)
            painter.setPen(QColor(colours.muted))
            painter.drawText(square, Qt.AlignmentFlag.AlignCenter, "" if self.strokes else "Draw here")
            painter.setPen(
                QPen(QColor(colours.text), square.width() / 14, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
            )
            for stroke in self.strokes:
                points = [square.topLeft() + QPointF(x, y) * square.width() / 100 for x, y in stroke]
                painter.drawPoint(points[0])
                painter.drawPolyline(QPolygonF(points))
