"""The matrix lab's panels, arranged for each topic."""

from typing import Any

from PySide6.QtWidgets import QWidget

from eigenscope.engine.explanation import Selection
from eigenscope.engine.runs import Playhead
from eigenscope.engine.svd.geometry import CAPTIONS, FRAMES, Geometry
from eigenscope.engine.svd.in_models import Changes
from eigenscope.engine.svd.result import MatrixResult

from ..cloud import CloudView
from ..figure_view import FigureView
from ..jobs import Jobs
from ..lab_view import Edit, Panel, beside, stacked
from .tree import TensorTree

_MAIN = {"svd": "approximation", "solve": "fit", "changes": "a", "truncate": "losses"}


class View(FigureView):
    settings_share = 0.45

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: MatrixResult | None = None
        self._frame = 3 * FRAMES
        self.ball, self.tensors = CloudView(), TensorTree()
        self.tensors.picked.connect(self._on_tensor)
        a, spectrum, tree = (
            self.figure("a", "A"),
            self.figure("spectrum", "Spectrum"),
            Panel("tensors", "Tensors", self.tensors),
        )
        rebuilt = [self.figure("approximation", "Rank k", "Approximation"), self.figure("residual", "Residual")]
        factors = [self.figure("u", "U"), self.figure("sigma", "Σ"), self.figure("vt", "Vᵀ")]
        facts, top = self.figure("facts", "Figures"), beside((a, 0.5), (rebuilt, 0.5))
        self.arrangement = stacked((top, 0.58), (beside((factors, 0.36), (spectrum, 0.36), (facts, 0.28)), 0.42))
        self.alternatives = {
            "model": stacked((top, 0.54), (beside((tree, 0.32), ([spectrum, *factors], 0.38), (facts, 0.3)), 0.46)),
            "geometry": beside(
                (Panel("ball", "", self.ball), 0.68),
                (stacked((a, 0.6), (self.figure("pairs", "Stretches"), 0.4)), 0.32),
            ),
            "solve": stacked(
                (self.figure("fit", "The fit"), 0.58),
                (beside((spectrum, 0.6), (self.figure("solution", "Solution"), 0.4)), 0.42),
            ),
            "changes": beside(
                (self.figure("changes", "What moved"), 0.52), (stacked((a, 0.56), (spectrum, 0.44)), 0.48)
            ),
            "truncate": stacked(
                (
                    beside(
                        (self.figure("tokens", "Chances of the next token"), 0.4), (self.figure("losses", "Loss"), 0.6)
                    ),
                    0.52,
                ),
                (beside((tree, 0.4), (spectrum, 0.6)), 0.48),
            ),
            "lack": stacked((self.figure("lack", "Nothing to show yet"), 1)),
        }

    def main_widget(self, result: MatrixResult) -> QWidget:
        if isinstance(result.part, Geometry):
            return self.ball
        return self.main_figure("lack" if result.lack else _MAIN[result.topic], result)

    def display(self, result: MatrixResult, selection: Selection | None) -> None:
        self._result, part, opened = result, result.part, result.opened
        has_choice = len(opened.tensors) > 1
        self.topic = result.topic
        self.arranged.emit(
            "lack" if result.lack else result.topic if result.topic != "svd" else "model" if has_choice else ""
        )
        self.show_figures(result.figures())
        self.mark(selection, "a", "approximation", "residual")
        for name in ("u", "sigma", "vt"):
            self.mark(selection, name)
        self.tensors.display(opened.tensors, opened.name)
        self.retitled.emit("a", "ΔW" if isinstance(part, Changes) else "A")
        self.retitled.emit("approximation", f"Rank {part.k}")
        self.display_state(Playhead(self._frame))

    def display_state(self, state: Playhead) -> None:
        if self._result and isinstance(part := self._result.part, Geometry):
            self._frame = state.step
            self.ball.set_cloud(part.cloud(state.step))
            self.retitled.emit(
                "ball", "A = UΣVᵀ: press play" if state.step in (0, 3 * FRAMES) else CAPTIONS[state.step // FRAMES]
            )

    def stale_after(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Another matrix may be too small for the old rank."""
        stale = ("rank",) if {"tensor", "values"} & set(changes) else ("tensor", "rank") * ("against" in changes)
        return dict.fromkeys(stale)

    def on_picked(self, name: str, row: int, column: int = 0) -> None:
        assert self._result
        part = self._result.part
        if name == "spectrum" and self._result.topic not in ("solve", "geometry"):
            self.edited.emit(Edit({"rank": min(max(row, 1), len(part.svd.values))}))
        elif name == "changes" and isinstance(part, Changes):
            self._on_tensor(part.names[row])
        else:
            super().on_picked(name, row, column)

    def _on_tensor(self, name: str) -> None:
        self.edited.emit(Edit(self.completed({"tensor": name})))
