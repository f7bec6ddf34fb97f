"""The graph: a cloud of nodes whose areas follow their ranks, with edges, arrows and moving rank."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF
from vispy import gloo

from eigenscope.engine.clouds import Cloud, in_three_dimensions
from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import counted
from eigenscope.engine.graph.power import Flows

from .. import theme
from ..canvas import program
from ..cloud import CloudView, halvings
from ..text import draw_chip, short

_EDGES_PER_PART = 8000
_MOST_ARROWS = 6000  # in view at once
_MOST_LIT, _MOST_LOOPS = 300, 200
_NONE: NDArray[Any] = np.empty(0, np.intp)


class GraphDrawing(CloudView):
    clicked = Signal(QPointF)
    resting_seconds = 2.0  # ten million long lines would take software GL a minute

    def __init__(self) -> None:
        super().__init__()
        self.hint = ""
        self.restarts: list[int] = []
        self._edge_program, self._arrow_program = (
            program("edges.vert", "edges.frag"),
            program("arrows.vert", "arrows.frag"),
        )
        self._lines: NDArray[Any] = np.empty((0, 2), np.uint32)
        self._loops, self._senders, self._receivers = _NONE, _NONE, _NONE
        self._is_directed = False
        self._edge_buffers: dict[tuple[int, int], Any] = {}
        self._arrow_buffers: dict[tuple[int, int], dict[str, Any]] = {}
        self._flows: tuple[NDArray[Any], NDArray[Any], NDArray[Any]] | None = None
        self.flight = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=520)
        self.flight.valueChanged.connect(lambda _: self.overlay.update())

    def set_graph(self, cloud: Cloud | None, lines: NDArray[Any], is_directed: bool) -> None:
        if lines is not self._lines:
            self._lines, self._edge_buffers, self._flows = lines, {}, None
            self._senders = self._receivers = _NONE
            some = lines[: 50 * _MOST_LOOPS]
            self._loops = np.unique(some[some[:, 0] == some[:, 1], 0]) if len(some) == len(lines) else _NONE
        self._is_directed, self._arrow_buffers = is_directed, {}
        self.set_cloud(cloud)

    def light(self, node: int | None, senders: NDArray[Any] = _NONE, receivers: NDArray[Any] = _NONE) -> None:
        """Neighbours come with the highest ranked first."""
        self._senders, self._receivers = senders, receivers
        self.noted = [*senders[:12].tolist(), *receivers[:8].tolist()]
        self.choose(node)

    def flow(self, flows: Flows | None) -> None:
        self.flight.stop()
        self._flows = (to_host(flows.sources), to_host(flows.targets), to_host(flows.amounts)) if flows else None
        if flows:
            self.flight.start()

    def edge_at(self, point: QPointF) -> tuple[int, int] | None:
        """Among the edges on screen."""
        lines = self._lines[: self.detail.counts[self.level]]
        if self.cloud is None or not len(lines):
            return None
        places = self.project()[:, :2] @ np.array([1, 1j], np.complex64)
        start, run = places[lines[:, 0]] - complex(point.x(), point.y()), places[lines[:, 1]] - places[lines[:, 0]]
        gaps = np.abs(start + run * (-(start * run.conj()).real / np.maximum(np.abs(run) ** 2, 1e-9)).clip(0, 1))
        source, target = lines[gaps.argmin()].tolist()
        return (source, target) if gaps.min() < 5 else None

    def to_scene(self, point: QPointF) -> tuple[float, float]:
        matrix = self.to_pixels
        x, y, _ = np.linalg.solve(matrix[:, :3], np.array([point.x(), point.y(), 0]) - matrix[:, 3]).tolist()
        return x, y

    def click(self, point: QPointF) -> None:
        self.clicked.emit(point)

    def levels(self) -> list[int]:
        return halvings(max(len(self._lines), len(self.cloud.order) // 4 if self.cloud else 0, 1))

    def points_at(self, level: int) -> int:
        return len(self._sizes) if level == 0 else min(len(self._sizes), 4 * self.detail.counts[level])

    def describe(self, level: int) -> str:
        text = f"Drawing {short(min(100 * self.detail.counts[level] / max(len(self._lines), 1), 100), 3)}% of the edges"
        nodes = self.points_at(level)
        return text if nodes == len(self._sizes) else f"{text} and the top {nodes:,} nodes"

    def read_out(self, row: int) -> str:
        assert self.cloud
        assert self.cloud.shares is not None
        name, _, colour = super().read_out(row).rpartition("\n")
        return f"{name}\nPageRank {short(self.cloud.shares[row], 5)}" + f"\n{colour}" * (not colour.startswith("place"))

    def parts(self, level: int) -> int:
        return self._edge_parts(level) + super().parts(level)

    def draw_part(self, level: int, part: int, width: int, height: int) -> None:
        if self.cloud is None:
            return
        if part >= self._edge_parts(level):
            return super().draw_part(level, part - self._edge_parts(level), width, height)
        colours, pixel, edges = theme.current(), width / self.width(), self._edge_program
        count, zoom = min(self.detail.counts[level], len(self._lines)), self.turntable.zoom
        span = (part * _EDGES_PER_PART, min(count, (part + 1) * _EDGES_PER_PART))
        if span not in self._edge_buffers:
            self._edge_buffers[span] = gloo.IndexBuffer(self._lines[slice(*span)])
        self._aim(edges, "a_position", "a_colour")
        has_classes = self.cloud.colouring and self.cloud.colouring.classes and self.cloud.colouring.title != "place"
        opacity = min(0.6, max(0.03, 8 * math.sqrt(zoom / count)))
        edges["u_ink"], edges["u_opacity"] = (*theme.rgb(colours.muted), 0.75 if has_classes else 0), opacity
        gloo.set_state(blend=True, blend_func=("src_alpha", "one_minus_src_alpha"), line_width=pixel, depth_test=False)
        edges.draw("lines", self._edge_buffers[span])
        if self._is_directed and count <= _MOST_ARROWS * zoom**2:
            length = min(11, 5 + 40 * zoom / math.sqrt(count))
            self._draw_arrows(span, pixel, length, (*theme.rgb(colours.muted), min(0.95, 2 * opacity)))

    def annotate(self, painter: QPainter) -> None:
        colours = theme.current()
        if self.cloud is None:
            painter.setPen(QColor(colours.muted))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.hint)
            return
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(theme.faded(colours.muted, 0.6))
        for node in self._loops.tolist() if len(self._loops) <= _MOST_LOOPS else ():
            away = 0.35 * float(self.diameters(node)) + 3
            painter.drawEllipse(self.place_of(node) + QPointF(away, -away), 4.5, 4.5)
        if self.chosen is not None:
            self._paint_neighbourhood(painter, self.chosen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QPen(QColor(colours.good), 2, Qt.PenStyle.DotLine))
        for node in self.restarts[:_MOST_LIT]:
            radius = float(self.diameters(node)) / 2 + 5
            painter.drawEllipse(self.place_of(node), radius, radius)
        if self._flows and self.flight.state() == self.flight.State.Running:
            self._paint_flows(painter, *self._flows)
        super().annotate(painter)
        if self.chosen is not None:
            ways = [("in-link", ", in orange", self._senders), ("out-link", ", in blue", self._receivers)]
            text = " · ".join(
                f"{_MOST_LIT} of " * (len(nodes) > _MOST_LIT) + counted(len(nodes), noun) + colour
                for noun, colour, nodes in (ways if self._is_directed else [("neighbour", "", self._senders)])
            )
            draw_chip(
                painter,
                text,
                QPointF(self.width(), self.height() - 28 * bool(self.level) - 24),
                QRectF(self.rect()).adjusted(6, 6, -6, -6),
            )

    def _edge_parts(self, level: int) -> int:
        return -(-min(self.detail.counts[level], len(self._lines)) // _EDGES_PER_PART)

    def _draw_arrows(self, span: tuple[int, int], pixel: float, length: float, colour: tuple[float, ...]) -> None:
        assert self.cloud
        arrows, points = self._arrow_program, self.cloud.points
        if span not in self._arrow_buffers:
            sources, targets = self._lines[slice(*span)].T
            ends = [in_three_dimensions(points[nodes]) for nodes in (sources, targets)]
            columns = zip(("a_source", "a_target", "a_size"), (*ends, self._sizes[targets]), strict=True)
            self._arrow_buffers[span] = {name: gloo.VertexBuffer(values.astype(np.float32)) for name, values in columns}
        self._aim(arrows)
        for name, buffer in self._arrow_buffers[span].items():
            arrows[name] = buffer
        arrows["u_diameters"] = (self._smallest * pixel, self._largest * pixel)
        arrows["u_half_view"] = (pixel * self.width() / 2, pixel * self.height() / 2)
        arrows["u_length"], arrows["u_colour"] = length * pixel, colour
        arrows.draw("points")

    def _paint_neighbourhood(self, painter: QPainter, node: int) -> None:
        colours, here = theme.current(), self.place_of(node)
        painter.fillRect(self.rect(), theme.faded(colours.panel, 0.6))
        ways = [(self._receivers, colours.accent, False)] * self._is_directed + [
            (self._senders, colours.contrast, True)
        ]
        for nodes, colour, is_inward in ways:
            painter.setPen(QPen(theme.faded(colour, 0.7 if len(nodes) < 40 else 0.4), 1))
            painter.setBrush(QColor(colour))
            others = [QPointF(x, y) for x, y, _ in self.project(nodes[:_MOST_LIT]).tolist()]
            painter.drawLines([QLineF(here, there) for there in others])
            for other, there in zip(
                nodes.tolist(), others if self._is_directed and len(nodes) < 60 else (), strict=False
            ):
                line = QLineF(there, here) if is_inward else QLineF(here, there)
                _paint_arrowhead(painter, line, float(self.diameters(node if is_inward else other)) / 2 + 2)
        painter.setPen(QColor(colours.panel))
        for other in [*self._receivers[:_MOST_LIT][::-1].tolist(), *self._senders[:_MOST_LIT][::-1].tolist(), node]:
            painter.setBrush(QColor.fromRgbF(*self._legend.colours[other].tolist()))
            radius = float(self.diameters(other)) / 2 + 0.5
            painter.drawEllipse(self.place_of(other), radius, radius)

    def _paint_flows(
        self, painter: QPainter, sources: NDArray[Any], targets: NDArray[Any], amounts: NDArray[Any]
    ) -> None:
        """A drop's area is the rank that it carries, on the scale of the discs."""
        share = float(self.flight.currentValue())
        places = (1 - share) * self.project(sources) + share * self.project(targets)
        radii = np.maximum(1.3, self._largest / 2 * np.sqrt(amounts / self._top_share))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.faded(theme.current().good, 0.85))
        for (x, y, _), radius in zip(places.tolist(), radii.tolist(), strict=True):
            painter.drawEllipse(QPointF(x, y), radius, radius)


def _paint_arrowhead(painter: QPainter, line: QLineF, back: float) -> None:
    if line.length() > back + 9:
        along = (line.p2() - line.p1()) / line.length()
        tip, aside = line.p2() - along * back, QPointF(-along.y(), along.x()) * 2.8
        painter.drawPolygon(QPolygonF([tip, tip - along * 8 + aside, tip - along * 8 - aside]))
