"""Both pairings, and the permutation between them."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from eigenscope.engine.figures import Listing, listing
from eigenscope.engine.rope.rotation import pair_of, partners
from eigenscope.engine.rope.settings import Pairing

from .. import theme
from ..keyboard import KeyboardPointer
from ..text import begin_small_print
from ..theme import px

_ROWS: dict[Pairing, str] = {"interleaved": "interleaved: 2i with 2i + 1", "half": "half: i with i + d/2"}
_MARGIN, _TITLE, _CELL = 10, 18, 18


class Pairings(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._width, self._pairing, self._chosen = 0, "half", -1
        self.setMinimumSize(160, 100)
        KeyboardPointer(self, "Pairings")

    def display(self, width: int, pairing: Pairing, chosen: int | None) -> None:
        self._width, self._pairing, self._chosen = width, pairing, -1 if chosen is None else chosen
        self.update()

    def numbers(self) -> Listing:
        rows = [(kind, pair, *ends) for kind in _ROWS for pair, ends in enumerate(partners(self._width, kind))]
        return listing(("pairing", "pair", "first", "second"), rows)

    def box(self, pairing: Pairing, dimension: int) -> QRectF:
        size = (self.width() - 2 * _MARGIN) / self._width
        top = px(_TITLE) if pairing == "interleaved" else self.height() - px(_TITLE) - _CELL - 2
        return QRectF(_MARGIN + dimension * size, top, size, _CELL)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pairing: Pairing = "interleaved" if event.position().y() < self.height() / 2 else "half"
        dimension = int((event.position().x() - _MARGIN) / (self.width() - 2 * _MARGIN) * self._width)
        if 0 <= dimension < self._width:
            self.picked.emit(pair_of(dimension, self._width, pairing))

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._width:
            return
        colours = theme.current()
        with QPainter(self) as painter:
            begin_small_print(painter)
            for (pairing, title), baseline in zip(_ROWS.items(), (px(12), self.height() - 6), strict=True):
                painter.setPen(QColor(colours.text if pairing == self._pairing else colours.muted))
                painter.drawText(_MARGIN, baseline, title + " (in use)" * (pairing == self._pairing))
            begin_small_print(painter, 9)
            for pair, rows in enumerate(zip(*(partners(self._width, pairing) for pairing in _ROWS), strict=True)):
                ink, is_lit = colours.category(pair % 8), self._chosen in (-1, pair)
                for above, below in zip(*rows, strict=True):
                    top, bottom = self.box("interleaved", above), self.box("half", below)
                    painter.setPen(QPen(theme.faded(ink, 0.9 if is_lit else 0.2), 2.5 if pair == self._chosen else 1))
                    painter.drawLine(top.center() + QPointF(0, _CELL / 2), bottom.center() - QPointF(0, _CELL / 2))
                    for box, dimension in ((top, above), (bottom, below)):
                        painter.fillRect(box.adjusted(0.3, 0, -0.3, 0), theme.faded(ink, 0.5 if is_lit else 0.15))
                        if box.width() >= 6 * len(str(self._width - 1)):
                            painter.setPen(QColor(colours.text))
                            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, str(dimension))
