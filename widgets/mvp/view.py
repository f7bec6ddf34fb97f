"""The camera's picture and the observer's, above the matrices and the vertices."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.figures import Chart, series
from eigenscope.engine.mvp.depth import precision_of
from eigenscope.engine.mvp.diagnosis import diagnose
from eigenscope.engine.mvp.lab import WHOLE, MvpResult
from eigenscope.engine.mvp.morph import STEPS_PER_SPACE
from eigenscope.engine.runs import Playhead

from ..jobs import Jobs
from ..lab_view import LabView, Panel, beside, stacked
from ..matrix_grid import MatrixGrid
from ..plot import Plot
from .advice import DiagnosisCard, FileCameras, lay_over
from .camera_view import CameraView
from .observer import Observer
from .spaces import SpaceSlider
from .vertex_table import VertexTable

_MATRICES = {"model": "M, model", "view": "V, view", "projection": "P, projection", "combined": "P·V·M"}


class View(LabView):
    settings_share = 0.6
    figure_size = (1200, 900)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: MvpResult | None = None
        self.camera, self.observer = CameraView(jobs), Observer(jobs)
        self.cameras, self.card = FileCameras(), DiagnosisCard()
        lay_over(self.camera, self.cameras, self.card)
        self.spaces = SpaceSlider()
        self.vertices = VertexTable(jobs)
        self.depth = Plot()
        self.grids = {name: MatrixGrid(title) for name, title in _MATRICES.items()}
        self.camera.checked.connect(self.checked)
        self.spaces.sought.connect(self.sought)
        for editor in (self.camera, self.cameras, self.card):
            editor.edited.connect(self.edited)
        for picker in (self.camera, self.observer, self.vertices):
            picker.picked.connect(self._on_vertex)

        outside, matrices = QWidget(), QWidget()
        column, square = QVBoxLayout(outside), QGridLayout(matrices)
        for layout in (column, square):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        column.addWidget(self.observer, 1)
        column.addWidget(self.spaces)
        for index, (name, grid) in enumerate(self.grids.items()):
            grid.picked.connect(partial(self._on_entry, name))
            square.addWidget(grid, *divmod(index, 2))
        tabs = [Panel("vertices", "Vertices", self.vertices), Panel("depth", "Depth precision", self.depth)]
        left = stacked(
            (Panel("camera", "What the camera sees", self.camera), 0.61),
            (Panel("matrices", "Matrices", matrices), 0.39),
        )
        right = stacked((Panel("observer", "From outside", outside), 0.61), (tabs, 0.39))
        self.arrangement = beside((left, 0.52), (right, 0.48))

    def display(self, result: MvpResult, selection: Selection | None) -> None:
        if result is not self._result:
            self._result = result
            self.camera.display(result)
            self.observer.display(result)
            self.cameras.display(result.mesh)
            self.grids["combined"].title = "·".join(result.pipeline.chosen.order)
            for name, grid in self.grids.items():
                grid.set_values(to_host(getattr(result.pipeline, name)))
        vertex = selection.row if selection and selection.item == "vertex" else None
        for panel in (self.camera, self.observer, self.vertices):
            panel.choose(vertex)
        for name, grid in self.grids.items():
            grid.choose((selection.row, selection.column) if selection and selection.item == name else None)

    def display_at_rest(self, result: MvpResult) -> None:
        self.vertices.display(result)
        self.complete_figure(result)
        precision = precision_of(result.pipeline)
        if precision:
            gaps = {"24-bit": precision.fixed, "float32": precision.floating}
            lines = [series(name, precision.distances, y) for name, y in gaps.items()]
            self.depth.set_chart(Chart("distance", "smallest gap told apart", lines, log_x=True, log_y=True))
        self.offered.emit("depth", precision is not None)

    def complete_figure(self, result: MvpResult) -> None:
        self.jobs.submit("diagnosis", partial(diagnose, result.pipeline, result.mesh), self.card.display)

    def display_state(self, state: Playhead) -> None:
        self.spaces.display(state.step)
        self.observer.go_to(state.step / STEPS_PER_SPACE)

    def completed(self, changes: dict[str, Any]) -> dict[str, Any]:
        """An automatic eye would back away as the lens narrows, and the picture would hardly change."""
        pipeline = self._result.pipeline if self._result else None
        if pipeline and changes.get("fov") and pipeline.settings.eye is None:
            return {"eye": pipeline.chosen.eye, **changes}
        return changes

    def _on_vertex(self, vertex: int | None) -> None:
        self.selected.emit(Selection("vertex", vertex) if vertex is not None else None)

    def _on_entry(self, name: str, row: int, column: int) -> None:
        self.selected.emit(Selection(name, WHOLE if row < 0 else row, column))
