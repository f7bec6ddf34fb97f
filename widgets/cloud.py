"""Points in two or three dimensions, with hover, picking and labels that keep apart."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from vispy import gloo

from eigenscope.engine.clouds import Cloud, in_three_dimensions
from eigenscope.engine.exchange import classes_at, of_values
from eigenscope.engine.labelled import Labelled

from . import theme
from .canvas import program
from .legend import Legend
from .scene import Scene
from .text import draw_chip
from .theme import px
from .turntable import Turntable

_SOLID_HOME = Turntable(yaw=-0.5, pitch=0.3)
_FEWEST = 1000
_POINTS_PER_PART = 50_000  # a software rasteriser holds half a kilobyte for each
_CANDIDATES, _SEARCHED = 120, 20_000  # for labels, while moving
_KEY = 18  # pixels for the legend


def halvings(count: int) -> list[int]:
    return [count >> level for level in range(1 + max(0, math.ceil(math.log2(max(count, 1) / _FEWEST))))]


class CloudView(Scene):
    picked = Signal(object)  # a row, or None
    labels_all = False  # whether other rows keep their labels beside the noted ones

    def __init__(self) -> None:
        super().__init__()
        self.cloud: Cloud | None = None
        self.turntable = Turntable()
        self.chosen: int | None = None
        self.noted: list[int] = []  # labelled before all others
        self.reserved: list[QRectF] = []  # by the titles of axes and arrows
        self._program = program("cloud.vert", "cloud.frag")
        self._buffers: dict[str, Any] = {}
        self._indices: dict[tuple[int, int], Any] = {}
        self._legend = Legend(None, 0)
        self._sizes: NDArray[Any] = np.empty(0)
        self._top_share = 0.0
        self._projected: tuple[object, NDArray[Any]] | None = None
        theme.themes().changed.connect(self.follow_theme)

    @property
    def is_solid(self) -> bool:
        return self.cloud is not None and self.cloud.points.shape[1] == 3

    @property
    def colours(self) -> NDArray[Any]:
        return self._legend.colours

    def set_cloud(self, cloud: Cloud | None) -> None:
        old, self.cloud = self.cloud, cloud
        if cloud is None:
            return self.redraw()
        if cloud is old:
            return
        if old is None or old.points.shape[1] != cloud.points.shape[1]:
            self.reset_view()
        if old is None or len(old.order) != len(cloud.order):
            self.chosen, self.noted, old = None, [], None
        if old is None or old.points is not cloud.points:
            self._upload("a_position", in_three_dimensions(cloud.points))
            self._projected = None
        if old is None or old.order is not cloud.order:
            self._indices = {}
        if old is None or old.shares is not cloud.shares:
            self._top_share = 0.0 if cloud.shares is None else float(cloud.shares.max())
            self._sizes = (
                np.zeros(len(cloud.order), np.float32)
                if cloud.shares is None
                else np.sqrt(cloud.shares / self._top_share)
            )
            self._upload("a_size", self._sizes)
        if old is None or old.colouring is not cloud.colouring:
            self.follow_theme()
        if (levels := self.levels()) != self.detail.counts:
            self.set_levels(levels)
        self.moved()

    def choose(self, row: int | None) -> None:
        self.chosen = row
        self.overlay.update()

    def levels(self) -> list[int]:
        return halvings(len(self.cloud.order)) if self.cloud else [1]

    def points_at(self, level: int) -> int:
        return self.detail.counts[level]

    def describe(self, level: int) -> str:
        return f"Drawing {self.points_at(level):,} of {len(self._sizes):,} points"

    def read_out(self, row: int) -> str:
        assert self.cloud
        return "\n".join(
            [self.cloud.names[row][:80], *([self.cloud.colouring.read_out(row)] if self.cloud.colouring else [])]
        )

    def project(self, rows: Any = None) -> NDArray[Any]:
        """(rows, 3): x and y in the widget, and nearness."""
        assert self.cloud
        matrix, key = self.to_pixels.astype(np.float32), (self.turntable, self.size())
        if rows is not None:
            return np.asarray(self.cloud.points[rows] @ matrix[:, : self.cloud.points.shape[1]].T + matrix[:, 3])
        if self._projected is None or self._projected[0] != key:
            self._projected = key, (matrix[:, : self.cloud.points.shape[1]] @ self.cloud.points.T + matrix[:, 3:]).T
        return self._projected[1]

    def place_of(self, row: int) -> QPointF:
        return QPointF(*self.project(row)[:2].tolist())

    def row_at(self, point: QPointF) -> int | None:
        """The disc on top at this point, or else the nearest within a few pixels."""
        if self.cloud is None:
            return None
        places = self.project()
        near = np.flatnonzero(np.abs(places[:, 0] - np.float32(point.x())) < self._largest / 2 + 4)
        gaps = np.hypot(places[near, 0] - point.x(), places[near, 1] - point.y()) - self.diameters(near) / 2
        if (gaps < 0).any():
            height = places[near, 2] if self.is_solid else self._sizes[near] - 1e-6 * gaps
            return int(near[np.where(gaps < 0, height, -np.inf).argmax()])
        return int(near[gaps.argmin()]) if (gaps < 4).any() else None

    def diameters(self, rows: Any) -> Any:
        return np.maximum(self._smallest, self._largest * self._sizes[rows])

    @property
    def to_pixels(self) -> NDArray[Any]:
        matrix = self.turntable.to_pixels(self.size(), self._unit)
        matrix[1, 3] += px(_KEY) / 3
        return matrix

    def parts(self, level: int) -> int:
        return -(-self.points_at(level) // _POINTS_PER_PART)

    def draw_part(self, level: int, part: int, width: int, height: int) -> None:
        if self.cloud is None:
            return
        count, pixel, points = self.points_at(level), width / self.width(), self._program
        stop = count - part * _POINTS_PER_PART  # the first in the order are drawn last, and so on top
        if (span := (max(stop - _POINTS_PER_PART, 0), stop)) not in self._indices:
            self._indices[span] = gloo.IndexBuffer(self.cloud.order[slice(*span)][::-1].astype(np.uint32))
        self._aim(points, "a_position", "a_colour", "a_size")
        points["u_diameters"], points["u_pixel"] = (self._smallest * pixel, self._largest * pixel), pixel
        points["u_paper"], points["u_fog"] = theme.rgb(theme.current().panel), 0.55 * self.is_solid
        gloo.set_state(blend=True, blend_func=("src_alpha", "one_minus_src_alpha"), depth_test=self.is_solid)
        points.draw("points", self._indices[span])

    def annotate(self, painter: QPainter) -> None:
        if self.cloud is None:
            return
        colours = theme.current()
        self.reserved = []
        self._paint_axes(painter)
        self._paint_arrows(painter)
        if self.chosen is not None:
            painter.setPen(QPen(QColor(colours.text), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            radius = float(self.diameters(self.chosen)) / 2 + 2
            painter.drawEllipse(self.place_of(self.chosen), radius, radius)
        self.paint_labels(painter)
        if self.cloud.colouring:
            painter.fillRect(QRectF(0, 0, self.width(), px(_KEY)), theme.faded(colours.panel, 0.85))
            self._legend.paint(painter, QRectF(10, 0, self.width() - 20, px(_KEY) - 2))
        super().annotate(painter)
        if self.pointer is not None and not self.is_moving and (row := self.row_at(self.pointer)) is not None:
            draw_chip(painter, self.read_out(row), self.pointer + QPointF(14, 14), QRectF(self.rect()))

    def paint_labels(self, painter: QPainter) -> None:
        """Each goes on the first side of its disc that is free of labels and of labelled discs."""
        colours, metrics = theme.current(), painter.fontMetrics()
        rows, places = self.candidates()
        radii, room = self.diameters(rows) / 2, QRectF(self.rect()).adjusted(2, px(_KEY), -2, -2)
        is_small, noted = len(self._sizes) <= _CANDIDATES, {self.chosen, *self.noted}
        most = len(rows) if is_small else max(len(self.noted) + 1, self.width() * self.height() // 16_000)
        most += len(self.noted) * self.labels_all
        taken = self.reserved + [
            QRectF(x - r, y - r, 2 * r, 2 * r)
            for (x, y), r in zip(places[:most].tolist(), (0.8 * radii).tolist(), strict=False)
        ]
        assert self.cloud
        for row, (x, y), radius in zip(rows.tolist(), places.tolist(), radii.tolist(), strict=True):
            text = metrics.elidedText(self.cloud.names[row][:80], Qt.TextElideMode.ElideRight, px(150))
            box = QRectF(0, 0, metrics.horizontalAdvance(text) + 4, px(13))
            down, across = radius + px(13) / 2 + 1, radius + box.width() / 2 + 1
            corners = [(side * across, rise * down) for side in (1, -1) for rise in (1, -1)] if row in noted else []
            for shift in ((0, down), (0, -down), (across, 0), (-across, 0), *corners):
                box.moveCenter(QPointF(x + shift[0], y + shift[1]))
                if room.contains(box) and (row == self.chosen or not any(map(box.intersects, taken))):
                    taken.append(box.adjusted(*((-1, 0, 1, 0) if is_small or row in noted else (-6, -5, 6, 5))))
                    painter.fillRect(box, theme.faded(colours.panel, 0.72))
                    painter.setPen(QColor(colours.muted if self.noted and row not in noted else colours.text))
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
                    most -= 1
                    break
            if most <= 0:
                return

    def candidates(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The first rows in view that deserve a label, and their places."""
        assert self.cloud
        ranked = self.cloud.order if self.cloud.labelled is None else self.cloud.labelled
        first = np.array(([] if self.chosen is None else [self.chosen]) + self.noted, np.intp)
        is_deep = not self.is_moving and self.turntable.zoom > 4
        rows = np.concatenate(
            [first, ranked[: 0 if self.noted and not self.labels_all else None if is_deep else _SEARCHED]]
        )
        places = (self.project()[rows] if is_deep else self.project(rows))[:, :2]
        seen = np.flatnonzero(
            (places[:, 0] > 0) & (places[:, 0] < self.width()) & (places[:, 1] > 0) & (places[:, 1] < self.height())
        )[:_CANDIDATES]
        seen = seen[np.sort(np.unique(rows[seen], return_index=True)[1])]
        return rows[seen], places[seen]

    def drag(self, delta: QPointF, event: QMouseEvent) -> None:
        turns = self.is_solid and event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers()
        self.turntable = self.turntable.turned(delta) if turns else self.turntable.panned(delta)
        self.moved()

    def zoom(self, factor: float, point: QPointF) -> None:
        self.turntable = self.turntable.zoomed(factor, point - QPointF(0, px(_KEY) / 3), self.size())
        self.moved()

    def reset_view(self) -> None:
        self.turntable = self._home
        self.moved()

    def camera_state(self) -> list[float] | None:
        return None if self.turntable == self._home else self.turntable.state(self._unit)

    def restore_camera(self, state: Sequence[float]) -> bool:
        self.turntable = Turntable.of(state, self._unit)
        self.moved()
        return self.cloud is not None

    def numbers(self) -> Labelled | None:
        if not (cloud := self.cloud):
            return None
        values = cloud.points if cloud.values is None else cloud.values
        titles = [*(cloud.axes or "xyz"), *"xyz"[len(cloud.axes) :]][: values.shape[1]]
        columns = [f"{title}, as drawn" if cloud.values is None else title for title in titles]
        classes = (
            cloud.colouring and cloud.colouring.classes and classes_at(cloud.colouring.classes, cloud.colouring.values)
        )
        return of_values("Points", values, rows=cloud.names, columns=columns, classes=classes or None, is_signed=True)

    def click(self, point: QPointF) -> None:
        self.picked.emit(self.row_at(point))

    def rested(self) -> None:
        if self.pointer is not None or self.turntable.zoom > 4:
            self.overlay.update()

    @property
    def _home(self) -> Turntable:
        return _SOLID_HOME if self.is_solid else Turntable()

    @property
    def _unit(self) -> float:
        return max(10, min(self.width(), self.height() - px(_KEY)) / 2 - 22)

    @property
    def _smallest(self) -> float:
        spacing = self._unit * math.sqrt(self.turntable.zoom / max(len(self._sizes), 1))
        return min(7.0, max(1.5, 0.6 * spacing if self._top_share else 1.5 + spacing))

    @property
    def _largest(self) -> float:
        """Capped so that all the discs together, whose areas sum as the shares do, cover a part of the view."""
        covering = 0.42 * self.turntable.zoom * self._unit * math.sqrt(self._top_share)
        return min(44.0, max(covering, 1.5 * self._smallest))

    def _aim(self, shader: Any, *attributes: str) -> None:
        """Give a program the camera, and these of the points' buffers."""
        to_clip = np.diag([2 / self.width(), -2 / self.height(), -0.25, 1]) @ np.vstack([self.to_pixels, [0, 0, 0, 1]])
        to_clip[:2, 3] += (-1, 1)
        shader["u_to_clip"] = to_clip.T
        for name in attributes:
            shader[name] = self._buffers[name]

    def _upload(self, name: str, values: NDArray[Any]) -> None:
        self._buffers[name] = gloo.VertexBuffer(np.ascontiguousarray(values, np.float32))

    def follow_theme(self) -> None:
        if self.cloud:
            self._legend = Legend(self.cloud.colouring, len(self.cloud.order))
            self._upload("a_colour", self._legend.colours)

    def _paint_axes(self, painter: QPainter) -> None:
        assert self.cloud
        matrix, colours = self.to_pixels, theme.current()
        origin = QPointF(*matrix[:2, 3])
        for axis, title in enumerate(self.cloud.axes):
            reach = QPointF(*matrix[:2, axis])
            painter.setPen(theme.faded(colours.muted, 0.35))
            painter.drawLine(QLineF(origin - reach, origin + reach))
            box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(title) + 4, px(14))
            box.moveCenter(origin + reach + QPointF(0, -7))
            box.moveLeft(min(max(box.left(), 2), self.width() - box.width() - 2))
            box.moveTop(min(max(box.top(), px(_KEY)), self.height() - px(16)))
            painter.setPen(QColor(colours.muted))
            painter.fillRect(box, theme.faded(colours.panel, 0.72))
            painter.drawText(box, title)
            self.reserved.append(box)

    def _paint_arrows(self, painter: QPainter) -> None:
        assert self.cloud
        matrix, colours = self.to_pixels, theme.current()
        origin = QPointF(*matrix[:2, 3])
        for name, vector in self.cloud.arrows:
            shaft = QLineF(origin, origin + QPointF(*(matrix[:2, : len(vector)] @ vector)))
            barbs = [QLineF.fromPolar(8, shaft.angle() + turn).translated(shaft.p2()) for turn in (155, -155)]
            for colour, width in ((colours.panel, 4), (colours.text, 1.8)):
                painter.setPen(QPen(QColor(colour), width, c=Qt.PenCapStyle.RoundCap))
                painter.drawLines([shaft, *barbs])
            box = QRectF(
                shaft.p2() + QPointF(4, 2), QSizeF(painter.fontMetrics().horizontalAdvance(name[:30]) + 10, px(17))
            )
            box.moveRight(box.right() if shaft.dx() > 0 else shaft.x2() - 4)
            while any(map(box.intersects, self.reserved)):
                box.translate(0, 6)
            self.reserved.append(box)
            draw_chip(painter, name[:30], box.topLeft(), QRectF(self.rect()), 0.8)
