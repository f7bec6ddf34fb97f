"""The drawing, the ranking, and how rank falls away."""

import numpy as np

from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.figures import Chart, series
from eigenscope.engine.graph.lab import GraphResult
from eigenscope.engine.graph.layout import Positions

from ..jobs import Jobs
from ..lab_view import LabView, Panel, beside, stacked
from ..plot import Plot
from ..table import Table
from .drawing import GraphDrawing


class View(LabView):
    settings_share = 0.41

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: GraphResult | None = None
        self.drawing = GraphDrawing()
        self.ranking = Table(narrow_first_column=True)
        self.falloff = Plot()
        self.drawing.picked.connect(self._on_node)
        self.ranking.picked.connect(self._on_row)
        self.falloff.picked.connect(self._on_place)
        side = stacked(
            (Panel("ranking", "Ranking", self.ranking), 0.62),
            (Panel("falloff", "Rank against place", self.falloff), 0.38),
        )
        self.arrangement = beside((Panel("drawing", "Graph", self.drawing), 0.7), (side, 0.3))

    def display(self, result: GraphResult, selection: Selection | None) -> None:
        assert result.drawing
        rank, order, names = to_host(result.rank), to_host(result.order), result.edges.names
        if result is not self._result:
            self._result = result
            self.drawing.set_graph(result.drawing.lines, names, rank, order)
            self.ranking.set_rows(
                ("place", "node", "PageRank"),
                len(rank),
                lambda row: (f"{row + 1:,}", names[order[row]], float(rank[order[row]])),
            )
        marker = None
        if selection is None:
            self.drawing.choose(None, order[:0])
            self.ranking.follow(None)
        else:
            row = int((order == selection.row).argmax())
            self.drawing.choose(selection.row, to_host(result.walk.in_links(selection.row)[0]))
            self.ranking.follow(row)
            marker = (row + 1, rank[selection.row])
        places = np.unique(np.geomspace(1, len(rank), 400).round().astype(int))  # the curve only falls
        line = series("", places, rank[order[places - 1]])
        self.falloff.set_chart(Chart("place", "PageRank", [line], log_x=True, log_y=True, marker=marker))

    def display_state(self, state: Positions) -> None:
        self.drawing.set_points(to_host(state.fitted()))

    def _on_node(self, node: int | None) -> None:
        self.selected.emit(None if node is None else Selection("node", node))

    def _on_row(self, row: int) -> None:
        if self._result and 0 <= row < len(self._result.rank):
            self._on_node(int(self._result.order[row]))

    def _on_place(self, place: float) -> None:
        self._on_row(round(place) - 1)
