"""Plots of why scores are divided by √d, and why the mask comes first."""

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from eigenscope.engine.attention import experiments
from eigenscope.engine.attention.head import Head
from eigenscope.engine.devices import to_host

from ..jobs import Jobs
from ..plot import Plot
from ..text import ElidedLabel


class Experiments(QWidget):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._is_measured = jobs, False
        divisors = tuple(experiments.DIVISORS)
        self.variance = Plot("head width d", "variance of scores", log_x=True, log_y=True, series=divisors)
        self.gradient = Plot("head width d", "median ‖∂w/∂q‖", log_x=True, log_y=True, series=divisors)
        self.masking = Plot("key", "|∂‖o‖/∂score|", series=("−∞ before", "zero after"))
        self.masking.chart.getViewBox().setLimits(minYRange=1e-3)  # rounding noise is no slope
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
        for series, gradients in enumerate(to_host(experiments.masking(head, query))):
            self.masking.set_curve(np.arange(len(gradients)), gradients, series)
        if not self._is_measured:
            self._is_measured = True
            self._jobs.submit("experiments", lambda progress: experiments.scaling(head.q.device), self._show_scaling)

    def _show_scaling(self, scaling: experiments.Scaling) -> None:
        for plot, curves in ((self.variance, scaling.variances), (self.gradient, scaling.gradients)):
            for series, values in enumerate(to_host(curves)):
                plot.set_curve(np.array(scaling.widths), values, series)
