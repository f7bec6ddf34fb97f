"""Every neuron as a cell, and the strongest terms between them as wires."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from eigenscope.engine.explanation import Selection
from eigenscope.engine.figures import Listing, listing
from eigenscope.engine.network.example import Column, Wiring

from .. import theme
from ..keyboard import KeyboardPointer
from ..picture import is_for_a_figure
from ..text import begin_small_print, short, tooltip
from ..theme import px

_TOP, _BOTTOM, _MARGIN = 26, 38, 12
_LARGEST_CELL, _NAMED_ROWS = 24, 30


class WiringView(QWidget):
    picked = Signal(object)  # a Selection, or None

    def __init__(self) -> None:
        super().__init__()
        self.wiring: Wiring | None = None
        self._selection: Selection | None = None
        self.setMinimumSize(240, 160)
        self.setMouseTracking(True)
        KeyboardPointer(self, "Network")
        theme.themes().changed.connect(self.update)

    def display(self, wiring: Wiring, selection: Selection | None) -> None:
        self.wiring, self._selection = wiring, selection
        self.update()

    def grid(self, index: int) -> tuple[QRectF, int]:
        """A column's box, and how many cells go to a row of it."""
        assert self.wiring
        columns, height = self.wiring.columns, self.height() - px(_TOP) - px(_BOTTOM)
        column, slot = columns[index], (self.width() - 2 * _MARGIN) / len(columns)
        count, room = len(column.values), slot * (0.9 if column.shape else 0.42)
        across = (
            column.shape[1]
            if column.shape
            else 1
            if count <= _NAMED_ROWS
            else math.ceil(math.sqrt(count * room / height))
        )
        down = math.ceil(count / across)
        cell = min(room / across, height / down, _LARGEST_CELL)
        box = QRectF(0, 0, cell * across, cell * down)
        box.moveCenter(QPointF(_MARGIN + slot * (index + 0.5), px(_TOP) + height / 2))
        return box, across

    def cell(self, index: int, place: int) -> QRectF:
        box, across = self.grid(index)
        size = box.width() / across
        return QRectF(box.left() + place % across * size, box.top() + place // across * size, size, size)

    def cell_at(self, point: QPointF) -> tuple[int, int] | None:
        for index, column in enumerate(self.wiring.columns if self.wiring else ()):
            box, across = self.grid(index)
            x, y = (int(offset * across / box.width()) for offset in (point.x() - box.left(), point.y() - box.top()))
            if box.contains(point) and x < across and y * across + x < len(column.values):
                return index, y * across + x
        return None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        text = ""
        if self.wiring and (found := self.cell_at(event.position())):
            column = self.wiring.columns[found[0]]
            name, value = column.names[found[1]] if column.names else found[1], column.values[found[1]]
            text = f"{column.title}, {name}" + f": {short(value)}" * bool(np.isfinite(value))
        QToolTip.showText(event.globalPosition().toPoint(), tooltip(text), self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (found := self.cell_at(event.position())) and found[0]:
            return self.picked.emit(Selection("neuron", found[0] - 1, found[1]))
        near = [(_gap(line, event.position()), wire) for wire, line, _ in self._wires()]
        gap, wire = min(near, key=lambda pair: pair[0], default=(math.inf, None))
        self.picked.emit(wire if gap < 4 else None)

    def numbers(self) -> Listing:
        columns = self.wiring.columns if self.wiring else []
        rows = [(column.title, *entry) for column in columns for entry in enumerate(column.values.tolist())]
        return listing(("layer", "neuron", "value"), rows)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (wiring := self.wiring):
            return
        colours, centred = theme.current(), Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            begin_small_print(painter)
            for wire, line, share in self._wires():
                is_chosen = wire == self._selection
                colour = theme.faded(colours.contrast if share > 0 else colours.accent, abs(share))
                painter.setPen(QPen(QColor(colours.text) if is_chosen else colour, 2 if is_chosen else 1))
                painter.drawLine(line)
            for index, column in enumerate(wiring.columns):
                self._paint_column(painter, index, column)
            if (chosen := self._selection) and chosen.item == "neuron" and chosen.row + 1 < len(wiring.columns):
                painter.setPen(QPen(QColor(colours.text), 2))
                painter.drawRect(self.cell(chosen.row + 1, chosen.column))
            painter.setPen(QColor(colours.muted))
            key = "Orange is positive and blue negative. Wires are the strongest terms"
            key += "." if is_for_a_figure(self) else "; click one, or a neuron."
            painter.drawText(QRectF(0, self.height() - px(18), self.width(), px(16)), centred, key)
            begin_small_print(painter, 14)
            painter.setPen(QColor(colours.text))
            painter.drawText(QRectF(0, 0, self.width(), px(_TOP) - 4), centred, wiring.caption)

    def _paint_column(self, painter: QPainter, index: int, column: Column) -> None:
        colours, (box, across) = theme.current(), self.grid(index)
        count, size = len(column.values), box.width() / across
        shares = np.nan_to_num(column.values)
        shares = np.pad(shares / (np.abs(shares).max() or 1), (0, -count % across))[:, None]
        paper, high = np.array(theme.rgb(colours.raised)), colours.text if column.shape else colours.contrast
        tint = np.where(shares > 0, theme.rgb(high), theme.rgb(colours.accent)) - paper
        pixels = (255 * (paper + tint * np.abs(shares) ** 0.7)).astype(np.uint8)
        pixels[count:] = np.multiply(255, theme.rgb(colours.panel))
        painter.drawImage(
            box, QImage(pixels.tobytes(), across, len(pixels) // across, 3 * across, QImage.Format.Format_RGB888)
        )
        painter.setPen(QColor(colours.border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        is_ruled = size > 6 and not column.shape
        painter.drawRects([self.cell(index, place) for place in range(count)] if is_ruled else [box])
        painter.setPen(QColor(colours.muted))
        below = QRectF(box.center().x() - 70, self.height() - px(_BOTTOM) + 2, 140, px(16))
        painter.drawText(below, Qt.AlignmentFlag.AlignCenter, column.title)
        painter.setPen(QColor(colours.text))
        for place, name in enumerate(column.names if column.names and across == 1 and size > 10 else ()):
            room = int(self.width() - box.right() if index else box.left()) - 6
            side = Qt.AlignmentFlag.AlignLeft if index else Qt.AlignmentFlag.AlignRight
            beside = QRectF(box.right() + 4 if index else 2, box.top() + place * size, room, size)
            painter.drawText(
                beside,
                side | Qt.AlignmentFlag.AlignVCenter,
                painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, room),
            )

    def _wires(self) -> list[tuple[Selection, QLineF, float]]:
        """Each with its signed share of full colour."""
        found = []
        for layer, wires in enumerate(self.wiring.wires if self.wiring else ()):
            if wires and (strongest := float(np.abs(wires.terms).max())):
                for source, target, term in zip(
                    wires.sources.tolist(), wires.targets.tolist(), wires.terms.tolist(), strict=True
                ):
                    line = QLineF(self.cell(layer, source).center(), self.cell(layer + 1, target).center())
                    found.append(
                        (
                            Selection(f"wire{layer}", target, source),
                            line,
                            term / strongest * (0.9 if wires.is_active else 0.35),
                        )
                    )
        return found


def _gap(line: QLineF, point: QPointF) -> float:
    along, to = complex(line.dx(), line.dy()), complex(point.x() - line.x1(), point.y() - line.y1())
    return abs(to - along * min(max((to / along).real, 0), 1))
