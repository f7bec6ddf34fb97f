"""One pair's path along position, which is a helix."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from eigenscope.engine.devices import to_host
from eigenscope.engine.figures import Listing, listing
from eigenscope.engine.rope.turning import Helix

from .. import theme
from ..keyboard import KeyboardPointer
from ..text import begin_small_print
from ..turntable import Turntable

_HOME = Turntable(yaw=-0.42, pitch=0.12)
_CIRCLE = np.linspace(0, 2 * np.pi, 49)


class HelixView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.helix: Helix | None = None
        self.turntable = _HOME
        self._dragged_to = QPointF()
        self.setMinimumSize(160, 100)
        KeyboardPointer(self, "Helix")

    def display(self, helix: Helix) -> None:
        self.helix = helix
        self.update()

    def reset_view(self) -> None:
        self._look(_HOME)

    def camera_state(self) -> list[float] | None:
        return None if self.turntable == _HOME else self.turntable.state(self.height())

    def restore_camera(self, state: Sequence[float]) -> bool:
        self._look(Turntable.of(state, self.height()))
        return True

    def numbers(self) -> Listing | None:
        if not (helix := self.helix):
            return None
        (first, last), curves = helix.span, zip("qk", helix.curves.tolist(), strict=True)
        rows = [
            (name, first + (along + 1) / 2 * (last - first), x, y) for name, curve in curves for along, x, y in curve
        ]
        return listing(("vector", "position", "first", "second"), rows)

    def project(self, points: NDArray[Any]) -> NDArray[Any]:
        """(…, 3) along, first and second of the pair, to x, y and nearness."""
        radius = 0.3 * min(self.height(), self.width() / 2)
        stretch = max(0.46 * self.width() / radius - 0.4, 1)
        matrix = self.turntable.to_pixels(self.size(), radius)
        projected: NDArray[Any] = (points[..., [0, 2, 1]] * (stretch, 1, 1)) @ matrix[:, :3].T + matrix[:, 3]
        return projected

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (helix := self.helix):
            return
        colours, curves, tips = theme.current(), to_host(helix.curves), to_host(helix.tips)
        inks = (colours.accent, colours.contrast)
        with QPainter(self) as painter:
            begin_small_print(painter)
            painter.setPen(QColor(colours.border))
            for end in (-1, 1):
                ring = np.column_stack([np.full_like(_CIRCLE, end), np.cos(_CIRCLE), np.sin(_CIRCLE)])
                painter.drawLines(self._lines(ring))
            painter.setPen(QColor(colours.muted))
            painter.drawLines(self._lines(np.array([(-1.0, 0, 0), (1, 0, 0)])))
            shown = 1 if np.array_equal(*curves) else 2
            paths = [
                (self._lines(curve), self._is_near(curve), ink)
                for curve, ink in zip(curves[:shown], inks, strict=False)
            ]
            for is_near, opacity in ((False, 0.45), (True, 1.0)):
                for lines, sides, ink in paths:
                    painter.setPen(QPen(theme.faded(ink, opacity), 2 if is_near else 1, c=Qt.PenCapStyle.FlatCap))
                    painter.drawLines([line for line, side in zip(lines, sides, strict=True) if side == is_near])
            for tip, ink, name in zip(tips, inks, "qk", strict=True):
                if abs(tip[0]) <= 1:
                    (arrow,) = self._lines(np.array([(tip[0], 0, 0), tip]))
                    painter.setPen(QPen(QColor(ink), 2, c=Qt.PenCapStyle.RoundCap))
                    painter.setBrush(QColor(ink if name == "q" else colours.panel))
                    painter.drawLine(arrow)
                    painter.drawEllipse(arrow.p2(), 3.5, 3.5)
            painter.setPen(QColor(colours.muted))
            painter.drawText(10, theme.px(12), f"pair {helix.pair}")
            for end, position in zip((-1, 1), helix.span, strict=True):
                x, y, _ = self.project(np.array([end, 0, -1.0]))
                text = f"position {position:,}" if end < 0 else f"{position:,}"
                box = QRectF(0, y + 3, painter.fontMetrics().horizontalAdvance(text) + 2, theme.px(14))
                box.moveLeft(min(max(x - box.width() / 2, 4), self.width() - box.width() - 4))
                painter.drawText(box, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_to = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        delta, self._dragged_to = event.position() - self._dragged_to, event.position()
        is_left = event.buttons() == Qt.MouseButton.LeftButton
        self._look(self.turntable.turned(delta) if is_left else self.turntable.panned(delta))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_view()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._look(self.turntable.zoomed(1.2 ** (event.angleDelta().y() / 120), event.position(), self.size()))

    def _look(self, turntable: Turntable) -> None:
        self.turntable = turntable
        self.update()

    def _lines(self, points: NDArray[Any]) -> list[QLineF]:
        return [QLineF(*start, *end) for start, end in pairwise(self.project(points)[:, :2].tolist())]

    def _is_near(self, curve: NDArray[Any]) -> list[bool]:
        return list(self.project(curve[1:] * (0, 1, 1))[:, 2] > 0)
