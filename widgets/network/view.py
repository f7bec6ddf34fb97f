"""The network lab's panels."""

from typing import Any

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from eigenscope.engine.explanation import Selection
from eigenscope.engine.network.result import NetworkResult
from eigenscope.engine.network.strokes import Strokes, strokes_in, text_of

from ..controls import text_button
from ..jobs import Jobs
from ..lab_view import Edit, Panel, beside, stacked
from ..live_view import LiveView
from ..saving import offer_to_save
from ..text import ElidedLabel
from .pad import Pad
from .planes import Planes
from .wiring import WiringView

_MAIN = {"train": "learnt", "bending": "collapsed", "activations": "functions", "race": "curves"}


class View(LiveView):
    result: NetworkResult
    live: NetworkResult
    settings_share = 0.5

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.planes = {"boundary": Planes(), "bending": Planes()}
        self.wiring, self.pad, self.score = WiringView(), Pad(), ElidedLabel(role="heading")
        self.save = text_button("Save weights…", "As safetensors; Files > Start from loads them")
        self.wiring.picked.connect(self.selected)
        self.pad.drawn.connect(self._on_drawn)
        self.save.clicked.connect(self._on_save)

        weights, gradients = (
            self.figure("weights", "Weights W", "W"),
            self.figure("gradients", "Gradient ∂L/∂W", "∂L/∂W"),
        )
        maps = [weights, self.figure("activations", "Activations h", "h"), gradients]
        curves = [self.figure("loss", "Loss"), self.figure("score", "Held-out score", "Score")]
        confusion, layers = self.figure("confusion", "Held-out rows"), self._layers_panel()
        below = beside((curves, 0.34), (confusion, 0.33), (layers, 0.33))
        boundary = Panel("boundary", "Decision boundary", self.planes["boundary"])
        facts, collapsed = (
            self.figure("facts", "That one matrix"),
            self.figure("collapsed", "The layers multiplied together"),
        )
        self.arrangement = stacked(
            (beside((self.figure("learnt", "What it has learnt"), 0.6), (maps, 0.4)), 0.57), (below, 0.43)
        )
        self.alternatives = {
            "plane": stacked((beside((boundary, 0.5), (maps, 0.5)), 0.57), (below, 0.43)),
            "table": stacked(
                (beside((confusion, 0.5), (maps, 0.5)), 0.57), (beside((curves, 0.6), (layers, 0.4)), 0.43)
            ),
            "example": stacked(
                (Panel("wiring", "One example: play or step, forward and then back", self.wiring), 0.62),
                (
                    beside(
                        (Panel("pad", "Your digit", self.pad), 0.27),
                        (self.figure("guesses", "Outputs"), 0.23),
                        ([weights, gradients], 0.5),
                    ),
                    0.38,
                ),
            ),
            "bending": stacked(
                (Panel("bending", "The plane, layer by layer", self.planes["bending"]), 0.48),
                (beside((boundary, 0.4), (stacked((collapsed, 0.55), (facts, 0.45)), 0.6)), 0.52),
            ),
            "collapse": stacked((collapsed, 0.68), (facts, 0.32)),
            "activations": stacked(
                (
                    beside(
                        (self.figure("functions", "Activations"), 0.5),
                        (self.figure("slopes", "Their derivatives"), 0.5),
                    ),
                    0.52,
                ),
                (
                    beside(
                        (self.figure("depths", "Gradient size by depth, before training"), 0.5),
                        (
                            [
                                self.figure("choices", "Pick one for its formula", "Formulas"),
                                self.figure("errors", "GELU's approximations", "GELU"),
                            ],
                            0.5,
                        ),
                    ),
                    0.48,
                ),
            ),
            "race": stacked(
                (self.figure("curves", "Inside the training range, and beyond it"), 0.56),
                (
                    beside(
                        (self.figure("spectra", "Spectra, over the whole range"), 0.62),
                        (self.figure("standings", "RMS error"), 0.38),
                    ),
                    0.44,
                ),
            ),
        }

    def main_widget(self, result: NetworkResult) -> QWidget:
        start = result.at(())
        if planes := list(start.planes):
            return self.planes[planes[-1]]
        return self.wiring if result.topic == "example" else self.main_figure(_MAIN[result.topic], start)

    def display(self, result: NetworkResult, selection: Selection | None) -> None:
        is_divided = result.is_planar and result.run.data.rows.classes
        data = result.run.data
        is_pictured = data.rows.shape or (data.x.shape[1] == 1 and not data.rows.classes)
        by_topic = {
            "train": "plane" if is_divided else "" if is_pictured else "table",
            "bending": "bending" if result.is_planar else "collapse",
        }
        self.topic = result.topic
        self.arranged.emit(by_topic.get(result.topic, result.topic))
        self.offered.emit("pad", result.run.data.rows.shape is not None)
        self.offered.emit("boundary", bool(is_divided))
        self.pad.display(strokes_in(result.settings.drawing if result.topic == "example" else None))
        super().display(result, selection)

    def stale_after(self, changes: dict[str, Any]) -> dict[str, Any]:
        return {"drawing": None} if "example" in changes else {"example": 0} if "dataset" in changes else {}

    def on_picked(self, name: str, row: int, column: int = 0) -> None:
        if name == "layers" and self.result:
            self.edited.emit(Edit({"layer": min(row, self.result.depth - 1)}))
        elif name == "guesses" and self.live:
            self.selected.emit(Selection("neuron", self.live.depth - 1, self.live.example.order[row]))
        else:
            super().on_picked(name, row, column)

    def _layers_panel(self) -> Panel:
        holder, bar = QWidget(), QHBoxLayout()
        bar.setContentsMargins(10, 0, 4, 0)
        bar.addWidget(self.score, 1)
        bar.addWidget(self.save)
        column = QVBoxLayout(holder)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(bar)
        column.addWidget(self.figure("layers", "").widget, 1)
        return Panel("layers", "Layers", holder)

    def prepare(self, live: NetworkResult) -> None:
        _ = live.planes, live.topic == "example" and live.example.wiring

    def show_live(self, live: NetworkResult) -> None:
        rows, selection, figures = live.run.data.rows, self.selection, live.figures()
        wiring = live.example.wiring if live.topic == "example" else None
        for name in figures:
            self.mark(selection, *(("weights", "gradients") if name in ("weights", "gradients") else (name,)))
        for name, planes in live.planes.items():
            self.planes[name].display(planes)
        if wiring:
            self.wiring.display(wiring, selection)
        layer = live.example.layer if wiring else live.watching.layer
        for name, title in (
            ("weights", "Weights W"),
            ("activations", "Activations h"),
            ("gradients", "Gradient ∂L/∂W"),
        ):
            self.retitled.emit(name, f"{title} of layer {layer}")
        self.retitled.emit("learnt", "The first layer's rows, as images" if rows.shape else "The fit")
        score = live.state.history[-1].score
        self.score.setText(f"{score:.1%} right" if rows.classes else f"R² {score:.3f}")

    def _on_drawn(self, strokes: Strokes, gesture: object) -> None:
        self.edited.emit(Edit(self.completed({"drawing": text_of(strokes)}), gesture))

    def _on_save(self) -> None:
        if self.live:
            offer_to_save(
                self.save, "Save the weights", "network.safetensors", self.live.save, self.jobs, self.failed.emit
            )
