"""The panels of each of the lab's topics."""

from typing import Any

from PySide6.QtWidgets import QWidget

from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.rope.bands import PARTS, Bands
from eigenscope.engine.rope.contrast import Contrast
from eigenscope.engine.rope.turning import Turning
from eigenscope.engine.runs import Playhead

from ..figure_view import FigureView
from ..jobs import Jobs
from ..lab_view import Edit, Panel, Split, beside, panels_of, stacked
from .dials import Dials
from .helix import HelixView
from .pairings import Pairings

_SHARED_CELLS = (
    ("total", *(f"band{part}" for part in range(PARTS))),
    ("first", "second", "difference"),
    ("moved", "residual"),
)
_OWN_CELLS = ("matrix", "encoding", "similarity", "shift", "learned", "learned_similarity")


class View(FigureView):
    settings_share = 0.48

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: Any = None
        self._selection: Selection | None = None
        self._shift = 0
        self.dials, self.helix, self.pairings = Dials(), HelixView(), Pairings()
        for panel in (self.dials, self.pairings):
            panel.picked.connect(lambda pair: self.selected.emit(Selection("pair", pair)))
        self.arrangement = self._rotation()
        self.alternatives = {
            "sinusoidal": self._sinusoidal(),
            "scaling": self._scaling(),
            "bands": self._bands(),
            "break": self._contrast([]),
            "compare": self._contrast([self.figure("differences", "Where the configs differ", "Configs")]),
            "port": self._port(),
        }

    def main_widget(self, result: Any) -> QWidget:
        panels = panels_of(self.alternatives.get(result.settings.topic, self.arrangement))
        return self.main_figure(panels[0].name, result)

    def display(self, result: Any, selection: Selection | None) -> None:
        self._result, self._selection, topic = result, selection, result.settings.topic
        self.arranged.emit("" if topic == "rotation" else topic)
        self.show_figures(result.figures(selection))
        if isinstance(result, Turning):
            self.pairings.display(len(result.rotor.q), result.rotor.pairing, result.pair_for(selection))
            self.display_state(Playhead(self._shift if self._shift <= result.animation.steps else 0))
        for names in (*_SHARED_CELLS, *((name,) for name in _OWN_CELLS)):
            self.mark(selection, *names)
        for name, title in _titles(result).items():
            self.retitled.emit(name, title)

    def display_state(self, state: Playhead) -> None:
        self._shift, result = state.step, self._result
        if isinstance(result, Turning) and state.step <= result.animation.steps:
            positions, pair = result.positions(state.step), result.pair_for(self._selection)
            self.dials.display(to_host(result.rotor.arrows(*positions)), positions, pair)
            self.helix.display(result.helix(pair, state.step))
            self.heatmaps["scores"].mark(*positions)
            self.show_figures(result.moving_figures(state.step))

    def on_picked(self, name: str, row: int, column: int = 0) -> None:
        if name == "scores":
            self.selected.emit(None)
            self.edited.emit(Edit({"query_position": row, "key_position": column}))
        elif name == "distance":
            last = self._result.setup.length - 1
            distance = min(max(row, -last), last)
            n = min(max(self._result.settings.key_position, -distance), last - distance)
            self.edited.emit(Edit({"query_position": n + distance, "key_position": n}))
        elif name == "heads":
            layer, head, _ = self._result.ranking[row]
            self.edited.emit(Edit({"layer": layer, "head": head}))
        else:
            super().on_picked(name, row, column)

    def _rotation(self) -> Split:
        maps = [
            self.figure("scores", "Scores: every diagonal is constant", "Scores"),
            self.figure("matrix", "The rotation at m: a 2×2 block for each pair", "Matrix R"),
        ]
        plots = [
            self.figure("distance", "Score against distance", "By distance"),
            self.figure("sliding", "Score as both positions slide", "Against additive"),
        ]
        paths = [
            Panel("helix", "One pair along position", self.helix, "Helix"),
            Panel("pairings", "The two pairings, and the permutation between them", self.pairings, "Pairings"),
        ]
        dials = Panel("dials", "Pairs of dimensions, turning", self.dials)
        return beside((stacked((maps, 0.66), (plots, 0.34)), 0.55), (stacked((dials, 0.62), (paths, 0.38)), 0.45))

    def _sinusoidal(self) -> Split:
        fixed = [
            self.figure("encoding", "Sinusoidal encoding", "Encoding"),
            self.figure("similarity", "PE(m) · PE(n)", "Similarity"),
            self.figure("shift", "T takes PE(p) to PE(p + k), for every p; k = m − n", "Shift T"),
        ]
        learned = [
            self.figure("learned", "Learned positions", "Learned"),
            self.figure("learned_similarity", "Cosines between learned positions", "Similarity"),
        ]
        waves = [self.figure("waves", "Single waves", "Waves"), self.figure("norms", "Norm at each position", "Norm")]
        spectrum = self.figure("spectrum", "Fourier spectrum along position")
        return stacked((beside((fixed, 0.52), (learned, 0.48)), 0.62), (beside((waves, 0.52), (spectrum, 0.48)), 0.38))

    def _scaling(self) -> Split:
        side = stacked(
            (self.figure("pairs", "Pairs"), 0.58), (self.figure("slowing", "How much each scheme slows a pair"), 0.42)
        )
        return beside((self.figure("wavelengths", "Wavelengths against the context"), 0.62), (side, 0.38))

    def _bands(self) -> Split:
        parts = [(self.figure(f"band{part}", f"Band {part + 1}"), 0.5) for part in range(PARTS)]
        figures = [
            self.figure("spreads", "Position or content", "Bands"),
            self.figure("lengths", "Where q and k put their length", "Lengths"),
        ]
        whole = stacked((self.figure("total", "Scores: the sum of the bands"), 0.68), (figures, 0.32))
        return beside((whole, 0.4), (stacked((beside(*parts[:2]), 0.5), (beside(*parts[2:]), 0.5)), 0.6))

    def _contrast(self, more: list[Panel]) -> Split:
        second = [
            self.figure("second", "Second", "Weights"),
            self.figure("difference", "Second minus first", "Difference"),
        ]
        plots = [
            self.figure("drift", "Attention moved, by query", "This head"),
            self.figure("heads", "Heads by attention moved", "All heads"),
        ]
        top = beside((self.figure("first", "First"), 0.5), (second, 0.5))
        return stacked(
            (top, 0.62), (beside((self.figure("loss", "Loss by position"), 0.58), ([*more, *plots], 0.42)), 0.38)
        )

    def _port(self) -> Split:
        maps = stacked(
            (self.figure("moved", "After minus before"), 0.5),
            (self.figure("residual", "After minus the best fit"), 0.5),
        )
        found = stacked((self.figure("findings", "Findings"), 0.45), (self.figure("speeds", "Wavelengths"), 0.55))
        return beside((found, 0.6), (maps, 0.4))


def _titles(result: Any) -> dict[str, str]:
    if isinstance(result, Bands):
        parts = zip(result.bands, result.spreads, strict=True)
        return {
            f"band{part}": f"{band.title.capitalize()}: {spread.by_distance:.0%} by distance"
            for part, (band, spread) in enumerate(parts)
        }
    if isinstance(result, Contrast):
        return {name: f"Attention: {title}" for name, title in zip(("first", "second"), result.names, strict=True)}
    return {}
