"""The drawing, beside the ranking, the power iteration or the clusters."""

import csv
import io
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtWidgets import QWidget

from eigenscope.engine.clouds import Cloud
from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.graph.edits import appended
from eigenscope.engine.graph.empty import NoNodes
from eigenscope.engine.graph.lab import nodes_named
from eigenscope.engine.graph.layout import Positions
from eigenscope.engine.graph.power import Iterate
from eigenscope.engine.graph.result import GraphResult

from ..cloud import CloudView
from ..figure_view import FigureView
from ..jobs import Jobs
from ..lab_view import Edit, Panel, beside, stacked
from ..sheet import SheetView
from .drawing import GraphDrawing
from .tools import Tools

_NO_LINES = np.empty((0, 2), np.uint32)


class View(FigureView):
    settings_share = 0.45

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: GraphResult | NoNodes | None = None
        self._selection: Selection | None = None
        self._positions: Positions | None = None
        self._iterate: Iterate | None = None
        self._points: Any = None
        self.drawing, self.embedding, self.ranking = GraphDrawing(), CloudView(), SheetView(jobs, "ranking")
        self.tools = Tools(self.drawing)
        self.drawing.clicked.connect(self._on_click)
        self.embedding.picked.connect(self._on_node)
        self.ranking.picked.connect(self._on_node)
        self.ranking.failed.connect(self.failed)
        self.tools.new.clicked.connect(self._on_new)
        self.tools.group.buttonClicked.connect(lambda: self._on_node(None))

        drawing, ranking = Panel("drawing", "Graph", self.tools), Panel("ranking", "Ranking", self.ranking)
        matrix, rules = (
            self.figure("matrix", "Transition matrix P", "Matrix"),
            self.figure("rules", "Rules in force", "Rules"),
        )
        falloff = self.figure("falloff", "Rank against place", "Rank by place")
        self.arrangement = beside((drawing, 0.66), (stacked((ranking, 0.66), ([rules, falloff], 0.34)), 0.34))
        residual = self.figure("residual", "Residual against its bound")
        spectra = [
            self.figure("spectrum", "Lowest eigenvalues of L", "Eigenvalues"),
            self.figure("fiedler", "Fiedler vector", "Fiedler"),
            self.figure("members", "Clusters; colour by an attribute to compare", "Clusters"),
        ]
        spaces = [Panel("embedding", "Spectral embedding", self.embedding, "Embedding"), matrix, ranking]
        self.alternatives = {
            "power": beside((drawing, 0.6), (stacked((residual, 0.4), ([matrix, rules], 0.6)), 0.4)),
            "clusters": beside((drawing, 0.6), (stacked((spectra, 0.42), (spaces, 0.58)), 0.4)),
        }

    def main_widget(self, result: Any) -> QWidget:
        return self.drawing

    def display(self, result: GraphResult | NoNodes, selection: Selection | None) -> None:
        previous, self._result, self._selection = self._result, result, selection
        self.arranged.emit("" if result.settings.topic == "ranks" else result.settings.topic)
        if isinstance(result, NoNodes):
            self.drawing.hint = "Choose Add, then click here to make a node"
            self.drawing.set_graph(None, _NO_LINES, False)
            self.embedding.set_cloud(None)
            self.ranking.display(None, None)
            return self.show_figures(dict.fromkeys(self._holders, "No nodes yet."))
        node = selection.row if selection and selection.item == "node" else None
        if node is not None and isinstance(previous, GraphResult) and previous.edges.names is not result.edges.names:
            node = result.edges.names.find(previous.edges.names[node])  # an edit renumbers the nodes
            selection = self._selection = None if node is None else Selection("node", node)
            QTimer.singleShot(0, self, partial(self._on_node, node))
        if result is not previous:
            assert result.drawing
            was = previous if isinstance(previous, GraphResult) else None
            if not (was and was.drawing and was.drawing.placing is result.drawing.placing):
                self._positions = None
                if result.drawing.placing is not None:
                    self.drawing.reset_view()
            if not (was and was.drawing is result.drawing):
                self._points = result.drawing.points(self._positions)
            if not (was and was.power == result.power and was.settings.topic == result.settings.topic):
                self._iterate = None
            self.drawing.hint, self.drawing.restarts = "Laying out…", nodes_named(result.edges, result.settings.restart)
            self.embedding.set_cloud(result.embedding)
        self.show_figures(result.figures(selection))
        self.mark(selection, "matrix")
        self.ranking.display(result.sheet, node)
        self.embedding.choose(node)
        self._draw(result) if result is not previous else self._light(result)

    def display_state(self, state: Positions | Iterate) -> None:
        if not isinstance(result := self._result, GraphResult):
            return
        if isinstance(state, Positions):
            assert result.drawing
            self._positions, self._points = state, result.drawing.points(state)
        elif len(state.rank) == len(result.rank):
            self._iterate = state
            self.show_figures({"residual": result.power.chart(state)})
            self.drawing.flow(state.flows)
        self._draw(result)

    def on_picked(self, name: str, row: int, column: int = 0) -> None:
        if not isinstance(result := self._result, GraphResult):
            return
        if name == "falloff":
            self._on_node(int(result.ranks.order[min(max(row, 1), len(result.rank)) - 1]))
        elif name == "members" and result.clusters:
            order = result.ranks.order
            self._on_node(int(order[(to_host(result.clusters.labels)[order] == row).argmax()]))
        elif name in ("matrix", "spectrum"):
            super().on_picked(name, row, column)

    def _draw(self, result: GraphResult) -> None:
        assert result.drawing
        shown = self.drawing.cloud
        shares = to_host(self._iterate.rank if self._iterate else result.rank)
        shares = shown.shares if shown and shown.shares is not None and np.array_equal(shown.shares, shares) else shares
        cloud = (
            None
            if self._points is None
            else Cloud(self._points, result.edges.labels, result.ranks.order, result.colouring, shares)
        )
        self.drawing.set_graph(cloud, result.drawing.lines, result.rules.directed)
        if shown is None or shown.order is not result.ranks.order:
            self._light(result)

    def _light(self, result: GraphResult) -> None:
        if not (self._selection and self._selection.item == "node"):
            return self.drawing.light(None)
        node, walk = self._selection.row, result.ranks.surfer.walk
        both = (to_host(walk.in_links(node)[0]), walk.out_links(node))
        self.drawing.light(node, *(nodes[result.ranks.places[nodes].argsort()] for nodes in both))

    def _on_node(self, node: int | None) -> None:
        self.selected.emit(None if node is None else Selection("node", node))

    def _on_new(self) -> None:
        self.tools.buttons["add"].setChecked(True)
        self.drawing.reset_view()
        self.edited.emit(
            Edit(
                {
                    "edits": "clear",
                    **dict.fromkeys(("restart", "colour", "clusters", "positions", "view")),
                    "directed": True,
                }
            )
        )

    def _on_click(self, point: QPointF) -> None:
        if (result := self._result) is None:
            return
        tool, node = self.tools.tool, self.drawing.row_at(point)
        names = result.edges.names if isinstance(result, GraphResult) else None
        chosen = self._selection.row if self._selection and self._selection.item == "node" else None
        if tool == "add" and node is None:
            name = next(name for name in map(_letters, count()) if names is None or names.find(name) is None)
            self._edit(["add", name], ["place", name, *(f"{value:.4f}" for value in self.drawing.to_scene(point))])
        elif names is None:
            return
        elif tool == "add" and node is not None and chosen not in (None, node):
            self._edit(["add", names[chosen or 0], names[node]])
        elif tool == "delete" and node is not None:
            restarts = [names[other] for other in self.drawing.restarts if other != node]
            self._edit(["remove", names[node]], restart=_csv_line(restarts))
        elif tool == "delete" and (ends := self.drawing.edge_at(point)):
            self._edit(["remove", *(names[end] for end in ends)])
        elif tool == "restart" and node is not None:
            self.edited.emit(
                Edit({"restart": _csv_line([names[other] for other in sorted({*self.drawing.restarts} ^ {node})])})
            )
        else:
            self._on_node(None if tool == "add" and node == chosen else node)

    def _edit(self, *lines: list[str], **changes: Any) -> None:
        assert self._result
        self._on_node(None)
        self.edited.emit(Edit({"edits": appended(self._result.settings.edits, *lines), **changes}))


def _letters(index: int) -> str:
    return chr(ord("A") + index % 26) + str(index // 26 or "")


def _csv_line(names: list[str]) -> str | None:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue() or None
