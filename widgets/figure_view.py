"""A lab whose result hands over most of its panels as data."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from eigenscope.engine.explanation import Selection
from eigenscope.engine.figures import Chart, Figure, Listing
from eigenscope.engine.matrix import Matrix
from eigenscope.engine.result import Result

from .heatmap import Heatmap
from .jobs import Jobs
from .lab_view import LabView, Panel
from .plot import Plot
from .steps import Steps
from .table import Table
from .text import label


class FigureView(LabView):
    """A figure's widget is made when the figure first arrives, so topics that are never opened cost nothing."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.heatmaps: dict[str, Heatmap] = {}
        self.plots: dict[str, Plot] = {}
        self.tables: dict[str, Table] = {}
        self._holders: dict[str, QStackedWidget] = {}
        self._messages: dict[str, QWidget] = {}

    def figure(self, name: str, title: str, tab: str = "") -> Panel:
        """The panel for the figure of that name."""
        if name not in self._holders:
            self._holders[name] = QStackedWidget()
        return Panel(name, title, self._holders[name], tab)

    def main_figure(self, name: str, result: Result) -> QWidget:
        return self._widget_for(name, result.figures()[name])

    def prepare_for(self, result: Result) -> Steps[None]:
        for name, figure in result.figures().items():
            if isinstance(figure, Matrix | Chart) and name not in (
                self.heatmaps if isinstance(figure, Matrix) else self.plots
            ):
                self._widget_for(name, figure)
                yield

    def show_figures(self, figures: Mapping[str, Figure]) -> None:
        for name, figure in figures.items():
            self._holders[name].setCurrentWidget(widget := self._widget_for(name, figure))
            if isinstance(figure, Matrix):
                self.heatmaps[name].set_matrix(figure)
            elif isinstance(figure, Chart):
                self.plots[name].set_chart(figure)
            elif isinstance(figure, Listing):
                self.tables[name].set_rows(figure.headers, figure.count, figure.row)
                self.tables[name].follow(figure.chosen)
            else:
                widget.setProperty("text", figure)

    def mark(self, selection: Selection | None, *names: str) -> None:
        """Outline the selected cell in these heatmaps, if it is in one of them."""
        for name in names:
            if name in self.heatmaps:
                cell = (selection.row, selection.column) if selection and selection.item in names else (None, 0)
                self.heatmaps[name].mark(*cell)

    def on_picked(self, name: str, row: int, column: int = 0) -> None:
        """A cell, a table's row, or the whole number nearest to a plot's x."""
        self.selected.emit(Selection(name, row, column) if row >= 0 else None)

    def _widget_for(self, name: str, figure: Figure) -> QWidget:
        if (widget := self._made(name, figure)).parent() is None:
            self._holders[name].addWidget(widget)
        return widget

    def _made(self, name: str, figure: Figure) -> QWidget:
        if isinstance(figure, Matrix):
            if name not in self.heatmaps:
                self.heatmaps[name] = Heatmap(self.jobs)
                self.heatmaps[name].failed.connect(self.failed)
                self.heatmaps[name].picked.connect(partial(self.on_picked, name))
            return self.heatmaps[name]
        if isinstance(figure, Chart):
            if name not in self.plots:
                self.plots[name] = Plot()
                self.plots[name].picked.connect(lambda x: self.on_picked(name, round(x)))
            return self.plots[name]
        if isinstance(figure, Listing):
            if name not in self.tables:
                self.tables[name] = Table(fits_text=True)
                self.tables[name].picked.connect(partial(self.on_picked, name))
            return self.tables[name]
        if name not in self._messages:
            message = self._messages[name] = label(role="muted", wrap=True)
            message.setAlignment(Qt.AlignmentFlag.AlignCenter)
            message.setMargin(16)
            message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        return self._messages[name]
