"""The graph, with each node's area following its rank."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from vispy import gloo

from .. import theme
from ..canvas import program
from ..scene import Scene
from ..text import draw_chip, short

_FEWEST_EDGES = 1000
_EDGES_PER_PART = 20_000
_LABELLED_NODES = 24
_MOST_LIT_LINKS = 400


class GraphDrawing(Scene):
    picked = Signal(object)  # a node, or None
    resting_seconds = 2.0  # ten million long lines would take software GL a minute

    def __init__(self) -> None:
        super().__init__()
        self._edge_program = program("edges.vert", "flat.frag")
        self._node_program = program("nodes.vert", "nodes.frag")
        self._positions = gloo.VertexBuffer(np.zeros((1, 2), np.float32))
        self._edge_program["a_position"] = self._positions
        self._lines: NDArray[Any] = np.empty((0, 2), np.uint32)
        self._edge_buffers: dict[tuple[int, int], Any] = {}
        self._node_count = 0  # in the node program's buffers; 0 when they are out of date
        self._points: NDArray[Any] | None = None
        self._names: Sequence[str] = ()
        self._rank: NDArray[Any] = np.empty(0)
        self._order: NDArray[Any] = np.empty(0, np.int64)
        self._chosen: int | None = None
        self._senders: NDArray[Any] = np.empty(0, np.int64)
        self._centre, self._zoom = np.zeros(2), 1.0

    def set_graph(self, lines: NDArray[Any], names: Sequence[str], rank: NDArray[Any], order: NDArray[Any]) -> None:
        if lines is not self._lines:
            self._lines, self._edge_buffers, self._points = lines, {}, None
            self._centre, self._zoom = np.zeros(2), 1.0
            levels = 1 + max(0, math.ceil(math.log(len(lines) / _FEWEST_EDGES, 2)))
            self.set_levels([len(lines) >> level for level in range(levels)])
        self._names, self._rank, self._order, self._node_count = names, rank, order, 0
        self.moved()

    def set_points(self, points: NDArray[Any]) -> None:
        self._points, self._node_count = points, 0
        self._positions.set_data(points)
        self._edge_program["a_position"] = self._positions
        self.moved()

    def choose(self, node: int | None, senders: NDArray[Any]) -> None:
        self._chosen, self._senders = node, senders
        self.overlay.update()

    def place_of(self, node: int) -> QPointF:
        assert self._points is not None
        x, y = (self._points[node] - self._centre) * self._scale
        return QPointF(self.width() / 2 + x, self.height() / 2 - y)

    def node_at(self, point: QPointF) -> int | None:
        """The node drawn on top at this point, or else the nearest within a few pixels."""
        if self._points is None:
            return None
        x, y = self._to_graph(point)
        reach = (self._largest / 2 + 4) / self._scale
        near = np.flatnonzero(np.abs(self._points[:, 0] - np.float32(x)) < reach)
        gaps = np.hypot(*(self._points[near] - (x, y)).T) * self._scale - self._diameters(near) / 2
        if (gaps < 0).any():
            return int(near[np.where(gaps < 0, self._rank[near], -1).argmax()])
        return int(near[gaps.argmin()]) if (gaps < 4).any() else None

    def describe(self, level: int) -> str:
        text = f"Drawing {short(100 * self.detail.counts[level] / len(self._lines), 2)}% of the edges"
        nodes = self._nodes_at(level)
        return text if nodes == len(self._rank) else f"{text} and the top {nodes:,} nodes"

    def parts(self, level: int) -> int:
        return -(-self.detail.counts[level] // _EDGES_PER_PART)

    def draw_part(self, level: int, part: int, width: int, height: int) -> None:
        if self._points is None:
            return
        colours, pixel = theme.current(), width / self.width()
        scale = 2 * self._scale / np.array([self.width(), self.height()])
        edges, nodes = self._edge_program, self._node_program
        edges["u_view"] = nodes["u_view"] = (*scale, *(-self._centre * scale))
        gloo.set_state(blend=True, blend_func=("src_alpha", "one_minus_src_alpha"), line_width=pixel)

        count = self.detail.counts[level]
        span = (part * _EDGES_PER_PART, min(count, (part + 1) * _EDGES_PER_PART))
        if span not in self._edge_buffers:
            self._edge_buffers[span] = gloo.IndexBuffer(self._lines[slice(*span)])
        edges["u_colour"] = (*theme.rgb(colours.muted), min(0.6, max(0.03, 7 * math.sqrt(self._zoom / count))))
        edges.draw("lines", self._edge_buffers[span])
        if part < self.parts(level) - 1:
            return

        if self._node_count != self._nodes_at(level):
            self._node_count = self._nodes_at(level)
            drawn = self._order[: self._node_count][::-1]  # the highest last, and so on top
            nodes["a_position"] = gloo.VertexBuffer(self._points[drawn])
            nodes["a_share"] = gloo.VertexBuffer((self._rank[drawn] / self._rank[drawn[-1]]).astype(np.float32))
        nodes["u_diameters"], nodes["u_rim_width"] = (self._smallest * pixel, self._largest * pixel), pixel
        nodes["u_low"], nodes["u_high"] = theme.rgb(colours.accent), theme.rgb(colours.contrast)
        nodes["u_top_share"] = self._rank[self._order[self._top_count - 1]] / self._rank[self._order[0]]
        nodes["u_rim"] = theme.rgb(colours.panel)
        nodes.draw("points")

    def annotate(self, painter: QPainter) -> None:
        if self._points is None:
            return
        colours, bounds = theme.current(), QRectF(self.rect())
        if self._chosen is not None:
            here = self.place_of(self._chosen)
            painter.setPen(QPen(theme.faded(colours.contrast, 0.55), 1))
            painter.drawLines([QLineF(here, self.place_of(node)) for node in self._senders[:_MOST_LIT_LINKS]])
            painter.setPen(QPen(QColor(colours.text), 2))
            radius = float(self._diameters(self._chosen)) / 2 + 2
            painter.drawEllipse(here, radius, radius)
        self._label_nodes(painter, bounds)
        painter.setPen(QColor(colours.muted))
        legend = "Area follows PageRank · orange: the highest ranked"
        if self._chosen is not None and len(self._senders):
            some = f"{_MOST_LIT_LINKS} of " if len(self._senders) > _MOST_LIT_LINKS else ""
            legend += f" · lit: {some}{len(self._senders):,} in-links"
        painter.drawText(10, 13, legend)
        super().annotate(painter)
        if self.pointer is not None and (node := self.node_at(self.pointer)) is not None:
            text = f"{self._names[node][:60]}\nPageRank {short(self._rank[node], 5)}"
            draw_chip(painter, text, self.pointer + QPointF(14, 14), bounds)

    def drag(self, delta: QPointF, event: QMouseEvent) -> None:
        self._centre -= np.array([delta.x(), -delta.y()]) / self._scale
        self.moved()

    def zoom(self, factor: float, point: QPointF) -> None:
        fixed = self._to_graph(point)
        self._zoom = min(max(self._zoom * factor, 0.5), 1e4)
        self._centre += fixed - self._to_graph(point)
        self.moved()

    def reset_view(self) -> None:
        self._centre, self._zoom = np.zeros(2), 1.0
        self.moved()

    def click(self, point: QPointF) -> None:
        self.picked.emit(self.node_at(point))

    @property
    def _scale(self) -> float:
        return self._zoom * max(10, min(self.width(), self.height()) / 2 - 26)

    @property
    def _top_count(self) -> int:
        return min(10, 1 + len(self._rank) // 8)

    @property
    def _smallest(self) -> float:
        return min(4.0, max(1.5, 120 * math.sqrt(self._zoom / len(self._rank))))

    @property
    def _largest(self) -> float:
        """Capped so that all the discs together, whose areas sum as the ranks do, cover a part of the view."""
        covering = 0.42 * self._scale * math.sqrt(self._rank[self._order[0]])
        return min(40.0, max(covering, 2 * self._smallest))

    def _diameters(self, nodes: Any) -> Any:
        return np.maximum(self._smallest, self._largest * np.sqrt(self._rank[nodes] / self._rank[self._order[0]]))

    def _nodes_at(self, level: int) -> int:
        return len(self._rank) if level == 0 else min(len(self._rank), 4 * self.detail.counts[level])

    def _to_graph(self, point: QPointF) -> NDArray[Any]:
        offset = np.array([point.x() - self.width() / 2, self.height() / 2 - point.y()])
        return np.asarray(self._centre + offset / self._scale)

    def _label_nodes(self, painter: QPainter, bounds: QRectF) -> None:
        """The highest ranked nodes in view, leaving out labels that would collide."""
        assert self._points is not None
        colours, metrics = theme.current(), painter.fontMetrics()
        top = self._order[:20_000]
        in_view = (np.abs(self._points[top] - self._centre) * self._scale < (self.width() / 2, self.height() / 2)).all(
            1
        )
        taken: list[QRectF] = []
        for node in ([] if self._chosen is None else [self._chosen]) + top[in_view][:80].tolist():
            text = metrics.elidedText(self._names[node], Qt.TextElideMode.ElideRight, 130)
            box = QRectF(0, 0, metrics.horizontalAdvance(text) + 6, 14)
            box.moveCenter(self.place_of(node) + QPointF(0, float(self._diameters(node)) / 2 + 7))
            if len(taken) < _LABELLED_NODES and bounds.contains(box) and not any(map(box.intersects, taken)):
                taken.append(box.adjusted(-5, -5, 5, 5))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.faded(colours.panel, 0.8))
                painter.drawRoundedRect(box, 3, 3)
                painter.setPen(QColor(colours.text))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
