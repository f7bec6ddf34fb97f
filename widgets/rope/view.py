"""Turning pairs, the scores that they give, and how fast each turns."""

import numpy as np

from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.rope.lab import RopeResult
from eigenscope.engine.runs import Playhead

from ..heatmap import Heatmap
from ..jobs import Jobs
from ..lab_view import Edit, LabView, Panel, beside, stacked
from ..plot import Plot
from .dials import Dials


class View(LabView):
    settings_share = 0.42

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: RopeResult | None = None
        self._pair: int | None = None
        self._shift = 0
        self.dials = Dials()
        self.scores = Heatmap(jobs)
        self.by_distance = Plot("distance m − n", "score")
        self.wavelengths = Plot("pair", "positions per turn", log_y=True)
        self.dials.picked.connect(self._on_pair)
        self.wavelengths.picked.connect(self._on_pair)
        self.scores.failed.connect(self.failed)
        self.scores.picked.connect(self._on_cell)
        top = beside(
            (Panel("scores", "Scores: every diagonal is constant", self.scores), 0.52),
            (Panel("dials", "Pairs of dimensions, turning", self.dials), 0.48),
        )
        bottom = beside(
            (Panel("distance", "Score against distance", self.by_distance), 0.52),
            (Panel("wavelengths", "Wavelengths", self.wavelengths), 0.48),
        )
        self.arrangement = stacked((top, 0.68), (bottom, 0.32))

    def display(self, result: RopeResult, selection: Selection | None) -> None:
        self._result, self._pair = result, selection.row if selection else None
        self.scores.set_matrix(result.scores)
        distances, scores = map(to_host, result.curve)
        self.by_distance.set_curve(distances, scores)
        m, n = result.positions()
        self.by_distance.set_marker(m - n, scores[m - n - distances[0]])
        wavelengths = to_host(result.wavelengths)
        self.wavelengths.set_curve(np.arange(len(wavelengths)), wavelengths)
        self.wavelengths.set_marker(self._pair, wavelengths[self._pair or 0])
        self.display_state(Playhead(self._shift))

    def display_state(self, state: Playhead) -> None:
        self._shift = state.step
        if self._result:
            positions = self._result.positions(state.step)
            self.dials.display(to_host(self._result.rotor.arrows(*positions)), positions, self._pair)
            self.scores.mark(*positions)

    def _on_pair(self, pair: float) -> None:
        if 0 <= round(pair) < self.dials.arrows.shape[1]:
            self.selected.emit(Selection("pair", round(pair)))

    def _on_cell(self, m: int, n: int) -> None:
        self.selected.emit(None)
        self.edited.emit(Edit({"query_position": m, "key_position": n}))
