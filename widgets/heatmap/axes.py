"""A heatmap's margins: tick labels, axis titles and the colour bar."""

import math

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter

from eigenscope.engine.matrix import Axis, Matrix

from .. import theme
from ..text import round_step, short
from ..theme import px
from .colours import colours_for, share_of
from .frame import Frame

_LINE = 14  # pixels for a line of text
_GAP = 4
_BAR = 9
_BAR_MARGIN = 8 + _BAR + 40
_CENTRE = Qt.AlignmentFlag.AlignCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Axes:
    def __init__(self, matrix: Matrix, size: QSize, metrics: QFontMetrics) -> None:
        self._matrix, self._metrics = matrix, metrics
        self._row_room = self._label_room(matrix.rows, size.width() // 5)
        self._column_room = max(
            self._label_room(matrix.columns, size.height() // 5) * bool(matrix.columns.labels), px(_LINE)
        )
        left, top = _GAP + px(_LINE) + self._row_room + _GAP, px(_LINE) + _GAP
        width = max(8, size.width() - left - px(_BAR_MARGIN))
        height = max(8, size.height() - top - 2 * _GAP - px(_LINE) - self._column_room)
        rows, columns = matrix.shape
        if matrix.image_shape or (rows == columns and matrix.rows.labels is matrix.columns.labels):
            cell = min(width / columns, height / rows)  # square
            spare_width, spare_height = width - round(cell * columns), height - round(cell * rows)
            left, top = left + spare_width // 2, top + spare_height // 2
            width, height = max(1, width - spare_width), max(1, height - spare_height)
        self.plot = QRectF(left, top, width, height)

    def paint(self, painter: QPainter, frame: Frame) -> None:
        colours, matrix, plot = theme.current(), self._matrix, self.plot
        image_height, image_width = matrix.image_shape or (0, 0)
        painter.setPen(QColor(colours.text if matrix.rows.labels else colours.muted))
        cells = frame.cells
        for row, text in self._ticks(matrix.rows, cells.top(), cells.bottom(), frame.cell_height, image_height, px(30)):
            middle = frame.box(row, 0).center().y()
            box = QRectF(plot.left() - _GAP - self._row_room, middle - px(_LINE) / 2, self._row_room, px(_LINE))
            painter.drawText(box, _RIGHT, self._elided(text, self._row_room))
        painter.setPen(QColor(colours.text if matrix.columns.labels else colours.muted))
        spacing = self._metrics.horizontalAdvance(str(image_width or matrix.columns.size)) * 1.6 + 8
        ticks = self._ticks(matrix.columns, cells.left(), cells.right(), frame.cell_width, image_width, spacing)
        widest = max((self._metrics.horizontalAdvance(text[:40]) for _, text in ticks), default=0)
        for column, text in ticks:
            anchor = QPointF(frame.box(0, column).center().x(), plot.bottom() + _GAP)
            if matrix.columns.labels and widest + 4 > min(frame.cell_width, 100):
                box = QRectF(-self._column_room, -px(_LINE) / 2, self._column_room, px(_LINE))
                _draw_upright(painter, anchor, box, _RIGHT, self._elided(text, self._column_room))
            else:
                painter.drawText(QRectF(anchor.x() - 50, anchor.y(), 100, px(_LINE)), _CENTRE, text)

        painter.setPen(QColor(colours.muted))
        below = plot.bottom() + _GAP + self._column_room
        painter.drawText(QRectF(plot.center().x() - 200, below, 400, px(_LINE)), _CENTRE, matrix.columns.title)
        anchor = QPointF(plot.left() - _GAP - self._row_room - px(_LINE) / 2 - 2, plot.center().y())
        _draw_upright(painter, anchor, QRectF(-200, -px(_LINE) / 2, 400, px(_LINE)), _CENTRE, matrix.rows.title)
        self._paint_bar(painter)

    def _paint_bar(self, painter: QPainter) -> None:
        matrix, plot = self._matrix, self.plot
        bar = QRectF(plot.right() + 8, plot.top(), _BAR, plot.height())
        table = colours_for(matrix)[::-1].tobytes()
        painter.drawImage(bar, QImage(table, 1, 256, QImage.Format.Format_RGBA8888))
        painter.setPen(QColor(theme.current().border))
        painter.drawRect(bar.adjusted(-0.5, -0.5, 0.5, 0.5))
        painter.setPen(QColor(theme.current().muted))
        right = plot.right() + px(_BAR_MARGIN) - _GAP
        width = max(self._metrics.horizontalAdvance(matrix.quantity), right - bar.left())
        painter.drawText(QRectF(right - width, plot.top() - px(_LINE) - _GAP, width, px(_LINE)), _LEFT, matrix.quantity)
        low, high = matrix.limits
        step = round_step((high - low) / max(2.2, min(6, bar.height() / px(36))))
        values = [step * multiple for multiple in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
        if matrix.power != 1:
            values = [0, *(high * share for share in (0.001, 0.01, 0.05, 0.2, 0.5, 1))]
        elif len(values) < 2:
            values = [low, *values, high]
        previous = math.inf
        for value in values:
            y = bar.bottom() - share_of(matrix, value) * bar.height()
            if previous - y >= px(_LINE):
                painter.drawText(
                    QRectF(bar.right() + 3, y - px(_LINE) / 2, px(50), px(_LINE)),
                    _LEFT,
                    short(value, 3 if abs(value) >= 10 else 2),
                )
                previous = y

    def _label_room(self, axis: Axis, most: int) -> int:
        stride = max(1, axis.size // 200) if axis.labels else axis.size  # of numbers, the last is the widest
        labels = (axis.label(index) for index in range(axis.size - 1, -1, -stride))
        return min(max(self._metrics.horizontalAdvance(text[:40]) for text in labels) + 2, max(most, 40), px(110))

    def _elided(self, text: str, room: int) -> str:
        return self._metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)

    @staticmethod
    def _ticks(axis: Axis, low: float, high: float, cell: float, period: int, spacing: float) -> list[tuple[int, str]]:
        """Cells whose centres are in view, thinned until their labels fit. Images count their own pixels."""
        stride = math.ceil((px(_LINE) - 2) / cell) if axis.labels else round(round_step(max(1, spacing / cell)))
        first, last = math.ceil(low - 0.5), min(math.floor(high - 0.5), axis.size - 1)
        if period:
            if stride > period / 1.5:  # a row of zeros would say nothing
                return []
            clear = (index for index in range(first, last + 1) if index % period <= max(0, period - stride / 2))
            return [(index, str(index % period)) for index in clear if index % period % stride == 0]
        return [(index, axis.label(index)) for index in range(-(-first // stride) * stride, last + 1, stride)]


def _draw_upright(painter: QPainter, anchor: QPointF, box: QRectF, alignment: Qt.AlignmentFlag, text: str) -> None:
    painter.save()
    painter.translate(anchor)
    painter.rotate(-90)
    painter.drawText(box, alignment, text)
    painter.restore()
