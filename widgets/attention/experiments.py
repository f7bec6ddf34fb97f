"""Plots of why scores are divided by √d, and why the mask comes first."""

from PySide6.QtWidgets import QGridLayout, QWidget

from eigenscope.engine.attention import experiments
from eigenscope.engine.figures import Chart, series
from eigenscope.engine.transformer.head import Head

from ..jobs import Jobs
from ..plot import Plot
from ..text import ElidedLabel


class Experiments(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._is_measured = jobs, False
        self.variance, self.gradient, self.masking = Plot(), Plot(), Plot()
        self.caption = ElidedLabel(role="muted")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.variance, 0, 0)
        grid.addWidget(self.gradient, 0, 1)
        grid.addWidget(self.masking, 1, 0, 1, 2)
        grid.addWidget(self.caption, 2, 0, 1, 2)

    def display(self, head: Head, query: int) -> None:
        is_last = query == len(head.k) - 1
        self.caption.setText(
            f"  Query {query}: "
            + ("nothing is masked; click an earlier one" if is_last else f"keys past {query} are masked")
        )
        before, after = experiments.masking(head, query)
        lines = (series("−∞ before", None, before), series("zero after", None, after))
        self.masking.set_chart(Chart("key", "|∂‖o‖/∂score|", lines, least_height=1e-3))
        if not self._is_measured:
            self._is_measured = True
            self._jobs.submit("experiments", lambda progress: experiments.scaling(head.q.device), self._show_scaling)

    def _show_scaling(self, scaling: experiments.Scaling) -> None:
        for plot, title, curves in (
            (self.variance, "variance of scores", scaling.variances),
            (self.gradient, "median ‖∂w/∂q‖", scaling.gradients),
        ):
            lines = [series(name, scaling.widths, y) for name, y in zip(experiments.DIVISORS, curves, strict=True)]
            plot.set_chart(Chart("head width d", title, lines, log_x=True, log_y=True))
