"""A face being rebuilt, the eigenfaces, and the variance that they explain."""

import numpy as np

from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.faces.lab import FacesResult
from eigenscope.engine.figures import Chart, series

from ..heatmap import Heatmap
from ..jobs import Jobs
from ..lab_view import Edit, LabView, Panel, beside, stacked
from ..plot import Plot


class View(LabView):
    settings_share = 0.19
    figure_size = (1280, 560)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: FacesResult | None = None
        self._first = 0  # eigenface on the page
        self.rebuilding = Heatmap(jobs)
        self.eigenfaces = Heatmap(jobs)
        self.variance = Plot()
        self.rebuilding.picked.connect(self._on_pixel)
        self.eigenfaces.picked.connect(self._on_eigenface)
        self.variance.picked.connect(self._on_variance)
        bottom = beside(
            (Panel("eigenfaces", "Eigenfaces", self.eigenfaces), 0.66),
            (Panel("variance", "Variance explained", self.variance), 0.34),
        )
        self.arrangement = stacked((Panel("rebuilding", "Mean + Σ cᵢuᵢ ≈ face", self.rebuilding), 0.52), (bottom, 0.48))

    def display(self, result: FacesResult, selection: Selection | None) -> None:
        self.rebuilding.set_matrix(result.rebuilding)
        if self._result is None or self._result.pca is not result.pca or self._first != result.page_start:
            self.eigenfaces.set_matrix(result.gallery())
        self._result, self._first = result, result.page_start
        explained = 100 * to_host(result.cumulative_variance)
        line = series("", np.arange(1, len(explained) + 1), explained)
        self.variance.set_chart(
            Chart("components k", "variance explained, %", [line], marker=(result.k, explained[result.k - 1]))
        )

        height, width = result.shape
        self.rebuilding.mark(None)
        self.eigenfaces.mark(None)
        if selection and selection.item == "pixel":
            self.rebuilding.mark(selection.row, width + selection.column)
        elif selection and selection.row >= self._first:
            down, across = divmod(selection.row - self._first, result.gallery_across)
            self.eigenfaces.mark(down * height, across * width, height, width)

    def _on_pixel(self, row: int, column: int) -> None:
        if self._result:
            self.selected.emit(Selection("pixel", row, column % self._result.shape[1]))

    def _on_eigenface(self, row: int, column: int) -> None:
        if result := self._result:
            index = self._first + row // result.shape[0] * result.gallery_across + column // result.shape[1]
            self.selected.emit(Selection("component", index) if index < len(result.pca.components) else None)

    def _on_variance(self, k: float) -> None:
        if self._result:
            self.edited.emit(Edit({"components": min(max(round(k), 1), len(self._result.pca.components))}))
