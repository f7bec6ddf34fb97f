"""The tokens as running text, shaded by a number each. Click one to make it the query; drag to choose a span."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from eigenscope.engine.figures import Listing, listing
from eigenscope.engine.readers.words import Array

from .. import theme
from ..keyboard import KeyboardPointer
from ..text import short
from ..theme import px

_CENTRED = Qt.AlignmentFlag.AlignCenter
_LINE, _TOP, _SIDE = 22, 18, 10


class RunningText(QAbstractScrollArea):
    picked = Signal(int)
    spanned = Signal(int, int)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        KeyboardPointer(self, "Tokens", self.viewport())
        theme.themes().changed.connect(self.follow_theme)
        self._labels: Sequence[str] = ()
        self._values: Array = np.empty(0)
        self._legend = ""
        self._chosen: int | None = None
        self._span: range | None = None
        self._pressed: int | None = None
        self._hovered: int | None = None
        self._places: list[tuple[int, int, int]] | None = None  # line, left, width

    def display(
        self, labels: Sequence[str], values: Array, legend: str, chosen: int | None, span: range | None
    ) -> None:
        if labels is not self._labels:
            self._labels, self._places, self._hovered = labels, None, None
        self._values, self._legend, self._chosen, self._span = np.nan_to_num(values), legend, chosen, span
        self.viewport().update()

    def numbers(self) -> Listing:
        return listing(("token", "value"), list(zip(self._labels, self._values.tolist(), strict=True)))

    def follow_theme(self) -> None:
        self._places = None

    def box(self, token: int) -> QRectF:
        line, left, width = self._flow()[token]
        return QRectF(left, px(_TOP) + (line - self.verticalScrollBar().value()) * px(_LINE), width, px(_LINE) - 3)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._places = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._token_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hovered = self._token_at(event.position())
        if self._pressed is not None and self._hovered not in (None, self._pressed):
            ends = sorted((self._pressed, self._hovered or 0))
            self._span = range(ends[0], ends[1] + 1)
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        first, last, self._pressed = self._pressed, self._token_at(event.position()), None
        if first is not None and first == last:
            self.picked.emit(first)
        elif first is not None and last is not None:
            self.spanned.emit(min(first, last), max(first, last))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, places = theme.current(), self._flow()
        top, highest = self.verticalScrollBar().value(), float(self._values.max(initial=0)) or 1.0
        shown = range(
            bisect_left(places, (top,)), bisect_left(places, (top + self.viewport().height() // px(_LINE) + 1,))
        )
        with QPainter(self.viewport()) as painter:
            shade, inks = QColor(colours.accent), (QColor(colours.text), QColor(colours.panel))
            for token in shown:
                box, share = self.box(token), float(np.sqrt(max(self._values[token], 0) / highest))
                shade.setAlphaF(share)
                painter.fillRect(box, shade)
                if token == self._chosen:
                    painter.setPen(QPen(QColor(colours.contrast), 2))
                    painter.drawRect(box)
                painter.setPen(inks[share > 0.7])
                painter.drawText(box, _CENTRED, self._labels[token])
                if self._span and token in self._span:
                    painter.fillRect(QRectF(box.left(), box.bottom(), box.width() + 1, 2), QColor(colours.good))
            legend = f"{self._legend} · full shade is {short(highest, 3)}"
            if self._hovered is not None:
                legend = f"{self._legend} · token {self._hovered:,}: {short(float(self._values[self._hovered]), 4)}"
            painter.setPen(QColor(colours.muted))
            painter.drawText(_SIDE, px(12), legend if places else self._legend)

    def _token_at(self, point: QPointF) -> int | None:
        line = self.verticalScrollBar().value() + int((point.y() - px(_TOP)) // px(_LINE))
        token = bisect_right(self._flow(), (line, point.x())) - 1
        return token if token >= 0 and self._flow()[token][0] == line else None

    def _flow(self) -> list[tuple[int, int, int]]:
        if self._places is None:
            measure, room = self.fontMetrics().horizontalAdvance, self.viewport().width() - _SIDE
            widths = {text: measure(text) + 4 for text in set(self._labels)}
            self._places, line, left = [], 0, _SIDE
            for text in self._labels:
                if left + widths[text] > room and left > _SIDE:
                    line, left = line + 1, _SIDE
                self._places.append((line, left, widths[text]))
                line, left = (line + 1, _SIDE) if text.endswith("↵") else (line, left + widths[text] + 1)
            self.verticalScrollBar().setRange(0, max(0, line + 1 - (self.viewport().height() - px(_TOP)) // px(_LINE)))
        return self._places
