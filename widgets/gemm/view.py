"""A product being worked out, this machine's timings, and a model's products."""

from PySide6.QtWidgets import QWidget

from eigenscope.engine.explanation import Selection
from eigenscope.engine.gemm.result import Animated, Counted, Measured
from eigenscope.engine.runs import State

from ..figure_view import FigureView
from ..jobs import Jobs
from ..lab_view import beside, stacked


class View(FigureView):
    settings_share = 0.3

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: Animated | Measured | Counted | None = None
        self._selection: Selection | None = None
        self._states: list[State] = []
        factors = stacked((self.figure("a", "A"), 0.5), (self.figure("b", "B"), 0.5))
        self.arrangement = beside((factors, 0.4), (self.figure("c", "C = A·B: press play, or click a cell"), 0.6))
        roofline = self.figure("roofline", "Roofline")
        sweeps = beside((self.figure("sizes", "By size and type"), 0.5), (self.figure("batches", "By batch"), 0.5))
        self.alternatives = {
            "measure": stacked((sweeps, 0.5), (roofline, 0.5)),
            "model": stacked((self.figure("products", "The products of one forward pass"), 0.5), (roofline, 0.5)),
        }

    def main_widget(self, result: Animated | Measured | Counted) -> QWidget:
        return self.main_figure("c" if isinstance(result, Animated) else "roofline", result)

    def display(self, result: Animated | Measured | Counted, selection: Selection | None) -> None:
        self._result, self._selection, live = result, selection, result.at(self._states)
        self.topic = result.topic
        self.arranged.emit("" if isinstance(result, Animated) else result.topic)
        self.show_figures(live.figures(selection))
        if isinstance(live, Animated):
            rows, inner, columns = live.working.move or (slice(0, 0),) * 3
            if selection:
                rows, columns = (slice(at, at + 1) for at in (selection.row, selection.column))
                inner = slice(0, live.working.c.shape[0])
            for name, down, across in (("a", rows, inner), ("b", inner, columns), ("c", rows, columns)):
                self.heatmaps[name].mark(
                    down.start if down.stop else None, across.start, down.stop - down.start, across.stop - across.start
                )

    def display_state(self, state: State) -> None:
        self._states = [state]
        if self._result:
            self.display(self._result, self._selection)
