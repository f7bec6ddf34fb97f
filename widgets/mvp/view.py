"""The camera's picture above the matrices that make it."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QWidget

from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.mvp.camera import Camera
from eigenscope.engine.mvp.lab import MvpResult

from ..jobs import Jobs
from ..lab_view import Edit, LabView, Panel, stacked
from ..matrix_grid import MatrixGrid
from .camera_view import CameraView

_MATRICES = {"projection": "P, projection", "view": "V, view", "model": "M, model", "combined": "P·V·M"}


class View(LabView):
    settings_share = 0.58
    figure_size = (1280, 720)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: MvpResult | None = None
        self.camera = CameraView()
        self.camera.steered.connect(self._on_steered)
        self.camera.checked.connect(self.checked)
        self.grids = {name: MatrixGrid(title) for name, title in _MATRICES.items()}
        matrices = QWidget()
        row = QHBoxLayout(matrices)
        row.setContentsMargins(4, 0, 4, 2)
        row.setSpacing(0)
        for name, grid in self.grids.items():
            grid.picked.connect(partial(self._on_entry, name))
            row.addWidget(grid)
        self.arrangement = stacked(
            (Panel("camera", "What the camera sees", self.camera), 0.78),
            (Panel("matrices", "Matrices", matrices), 0.22),
        )

    def display(self, result: MvpResult, selection: Selection | None) -> None:
        if result is not self._result:
            self._result = result
            self.camera.display(result)
            for name, grid in self.grids.items():
                grid.set_values(to_host(getattr(result.pipeline, name)))
        for name, grid in self.grids.items():
            grid.choose((selection.row, selection.column) if selection and selection.item == name else None)

    def _on_steered(self, camera: Camera | None, gesture: object) -> None:
        self.edited.emit(Edit({"eye": camera and camera.eye, "target": camera and camera.target}, gesture))

    def _on_entry(self, name: str, row: int, column: int) -> None:
        self.selected.emit(Selection(name, row, column))
