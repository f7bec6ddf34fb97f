"""Cards over the camera's view: why nothing shows, and the file's own cameras."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QVBoxLayout, QWidget

from eigenscope.engine.mvp.diagnosis import Diagnosis
from eigenscope.engine.mvp.mesh import Mesh

from ..lab_view import Edit
from ..picture import is_for_a_figure
from ..text import label, menu_text, tooltip

# What must be automatic for a file's camera to decide it.
_CAMERA_SETTINGS = ("eye", "target", "up", "projection", "fov", "height", "aspect", "near", "far")


class DiagnosisCard(QFrame):
    edited = Signal(Edit)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(320)
        self.diagnosis: Diagnosis | None = None
        self.message = label(wrap=True)
        self.fix = QPushButton()
        self.fix.clicked.connect(self._on_fix)
        column = QVBoxLayout(self)
        column.setContentsMargins(14, 10, 14, 12)
        for widget in (label("Nothing is visible", "heading"), self.message, self.fix):
            column.addWidget(widget)
        self.hide()

    def display(self, diagnosis: Diagnosis | None) -> None:
        self.diagnosis = diagnosis
        if diagnosis:
            self.message.setText(diagnosis.message)
            self.fix.setText(diagnosis.remedy.replace(", and ", ",\nand "))
            self.fix.setToolTip(tooltip("\n".join(f"{name} = {value}" for name, value in diagnosis.changes.items())))
            self.fix.setVisible(bool(diagnosis.changes) and not is_for_a_figure(self))
            self.setFixedHeight(self.heightForWidth(self.width()))
        self.setVisible(diagnosis is not None)

    def _on_fix(self) -> None:
        if self.diagnosis:
            self.edited.emit(Edit(self.diagnosis.changes))


class FileCameras(QPushButton):
    edited = Signal(Edit)

    def __init__(self) -> None:
        super().__init__("Use the file's camera")
        self.setObjectName("menuButton")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.choices = QMenu(self)
        self.setMenu(self.choices)
        self._mesh: Mesh | None = None
        self.hide()

    def display(self, mesh: Mesh) -> None:
        if mesh is not self._mesh:
            self._mesh = mesh
            self.choices.clear()
            for index, camera in enumerate(mesh.cameras):
                self.choices.addAction(menu_text(f"{index}: {camera.name[:60]}"), partial(self._on_chosen, index))
            self.choices.addAction("None: frame the mesh", partial(self._on_chosen, None))
            self.setVisible(bool(mesh.cameras) and not is_for_a_figure(self))

    def _on_chosen(self, index: int | None) -> None:
        self.edited.emit(Edit({"camera": index, **dict.fromkeys(_CAMERA_SETTINGS)}))


def lay_over(canvas: QWidget, cameras: FileCameras, card: DiagnosisCard) -> None:
    column = QVBoxLayout(canvas)
    column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
    column.addWidget(cameras, alignment=Qt.AlignmentFlag.AlignLeft)
    column.addStretch()
    column.addWidget(card, alignment=Qt.AlignmentFlag.AlignCenter)
    column.addStretch()
