"""The cloud with its neighbours, the similarity of a selection, and the components."""

from typing import Any

from numpy.typing import NDArray
from PySide6.QtWidgets import QWidget

from eigenscope.engine.embeddings.result import EmbeddingsResult
from eigenscope.engine.embeddings.similarity import Comparison
from eigenscope.engine.embeddings.subsets import text_of
from eigenscope.engine.explanation import Selection

from ..cloud import CloudView
from ..figure_view import FigureView
from ..jobs import Jobs
from ..lab_view import Edit, Panel, beside, stacked
from ..sheet import SheetView
from .lasso import LassoCloud, Tools

_RENUMBERING = {"read_as", "tensor", "sheet", "header", "columns", "label_column", "labels"}


class View(FigureView):
    settings_share = 0.46

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: EmbeddingsResult | None = None
        self.cloud, self.data, self.rows = LassoCloud(), CloudView(), SheetView(jobs, "rows")
        self.tools = Tools(self.cloud)
        self.cloud.picked.connect(self._on_point)
        self.cloud.caught.connect(self._on_caught)
        self.rows.picked.connect(self._on_row)
        self.rows.failed.connect(self.failed)
        self.tools.isolate.clicked.connect(self._on_isolate)
        self.tools.everything.clicked.connect(lambda: self.edited.emit(Edit({"lasso": None, "isolate": None})))

        neighbours, rows = (self.figure("neighbours", "Nearest by cosine"), Panel("rows", "Rows", self.rows, "Search"))
        variance = self.figure("variance", "Variance explained", "Variance")
        side = stacked((neighbours, 0.46), ([rows, variance, self.figure("about", "About", "About")], 0.54))
        self.arrangement = beside((Panel("cloud", "Projection", self.tools), 0.68), (side, 0.32))
        matrices = [self.figure("correlation", "Correlation"), self.figure("covariance", "Covariance")]
        self.alternatives = {
            "similarity": beside(
                (self.figure("similarity", "Cosines"), 0.6),
                (stacked((neighbours, 0.46), (self.figure("values", "The vectors, side by side"), 0.54)), 0.4),
            ),
            "components": stacked(
                (beside((Panel("data", "Principal axes over the data", self.data), 0.5), (matrices, 0.5)), 0.58),
                (beside((self.figure("loadings", "Loadings"), 0.5), (variance, 0.5)), 0.42),
            ),
        }

    def main_widget(self, result: EmbeddingsResult) -> QWidget:
        if result.settings.topic == "similarity":
            return self.main_figure("similarity", result)
        return self.data if result.structure else self.cloud

    def display(self, result: EmbeddingsResult, selection: Selection | None) -> None:
        assert result.pictures
        previous, self._result, topic, found = self._result, result, result.settings.topic, result.found
        self.topic = topic
        self.arranged.emit("" if topic == "cloud" else topic)
        self.show_figures(result.figures())
        self.mark(selection, "similarity")
        self.mark(selection, "correlation", "covariance")
        self.mark(selection, "loadings")
        if found and topic != "components":
            self.tables["neighbours"].follow(selection.row if selection and selection.item == "neighbours" else None)
        self.retitled.emit("neighbours", f"Nearest to {result.query[:40]}" if result.query else "Nearest by cosine")
        if isinstance(result.comparison, Comparison):
            self.retitled.emit(
                "similarity", f"{'Centred c' if result.settings.centred else 'C'}osines of {result.comparison.title}"
            )
        elif result.structure:
            self.data.set_cloud(result.pictures.cloud)
        elif topic == "cloud":
            self.retitled.emit("about", "Topics" if result.vectors.topics else "About")
            self.cloud.set_cloud(result.pictures.cloud)
            if previous and previous.fit is not result.fit:
                self.cloud.reset_view()
            own = found.own_rows if found else []
            self.cloud.noted = result.fit.places_of(own + found.rows.tolist()) if found else []
            self.cloud.choose(
                next(iter(result.fit.places_of(own[:1])), None) if found and len(found.terms) == 1 else None
            )
            self.rows.display(result.pictures.sheet, own[0] if found and own and len(found.terms) == 1 else None)
            self.tools.isolate.setEnabled(result.lasso is not None and len(result.lasso) > 2)
            self.tools.everything.setEnabled(bool(result.settings.lasso or result.settings.isolate))
            is_caught = result.lasso is not None
            self.tools.help.setText(
                "│  " + ("Similarity compares the lasso" if is_caught else "Click a point for its neighbours")
            )

    def stale_after(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Rows that are read another way are other rows."""
        return dict.fromkeys(("query", "lasso", "isolate") if _RENUMBERING & set(changes) else ())

    def on_picked(self, name: str, row: int, column: int = 0) -> None:
        super().on_picked(name, row - (name == "variance"), column)

    def _on_point(self, place: int | None) -> None:
        assert self._result
        rows = self._result.fit.rows
        if place is None:
            self.edited.emit(Edit({"lasso" if self._result.settings.lasso else "query": None}))
        else:
            self._on_row(place if rows is None else int(rows[place]))

    def _on_row(self, row: int) -> None:
        assert self._result
        self.selected.emit(None)
        self.edited.emit(Edit({"query": self._result.space.query_for(row)}))

    def _on_caught(self, places: NDArray[Any]) -> None:
        assert self._result
        rows = self._result.fit.rows
        self.tools.lasso.setChecked(False)
        self.edited.emit(Edit({"lasso": text_of(places if rows is None else rows[places])}))

    def _on_isolate(self) -> None:
        assert self._result
        self.edited.emit(Edit({"isolate": self._result.settings.lasso, "lasso": None}))
