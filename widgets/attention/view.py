"""One head, from its inputs to its output, as linked heatmaps."""

from functools import partial

from eigenscope.engine.attention.lab import AttentionResult
from eigenscope.engine.explanation import Selection

from ..heatmap import Heatmap
from ..jobs import Jobs
from ..lab_view import LabView, Panel, beside, stacked

_TITLES = {
    "weights": "Weights = softmax(scores + mask)",
    "scores": "Scores = QKᵀ/√d",
    "output": "Output = weights · V",
    "x": "X, the input",
    "q": "Q, the queries",
    "k": "K, the keys",
    "v": "V, the values",
}


class View(LabView):
    settings_share = 0.3

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.heatmaps = {name: Heatmap(jobs) for name in _TITLES}
        for name, heatmap in self.heatmaps.items():
            heatmap.picked.connect(partial(self._on_picked, name))
        weights, scores, output, *inputs = (Panel(name, title, self.heatmaps[name]) for name, title in _TITLES.items())
        top = beside((weights, 0.56), (stacked((scores, 0.55), (output, 0.45)), 0.44))
        self.arrangement = stacked((top, 0.7), (beside(*((panel, 1) for panel in inputs)), 0.3))

    def display(self, result: AttentionResult, selection: Selection | None) -> None:
        self.offered.emit("x", "x" in result.matrices)
        for name, matrix in result.matrices.items():
            heatmap = self.heatmaps[name]
            heatmap.set_matrix(matrix)
            if selection is None:
                heatmap.mark(None)
            elif name == selection.item or {name, selection.item} == {"weights", "scores"}:
                heatmap.mark(selection.row, selection.column)
            elif selection.item in ("weights", "scores") and name != "x":
                token = selection.row if name in ("q", "output") else selection.column
                heatmap.mark(token, columns=matrix.columns.size)
            elif (selection.item, name) == ("output", "v"):
                heatmap.mark(0, selection.column, rows=matrix.rows.size)
            elif (selection.item, name) in (("output", "weights"), ("q", "x"), ("k", "x"), ("v", "x")):
                heatmap.mark(selection.row, columns=matrix.columns.size)
            else:
                heatmap.mark(None)

    def _on_picked(self, name: str, row: int, column: int) -> None:
        self.selected.emit(Selection(name, row, column))
