"""A slider through the spaces, with their names beneath."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QSlider, QToolButton, QWidget

from eigenscope.engine.mvp.morph import STEPS_PER_SPACE
from eigenscope.engine.mvp.pipeline import SPACES


class SpaceSlider(QWidget):
    sought = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, (len(SPACES) - 1) * STEPS_PER_SPACE)
        self.slider.setPageStep(STEPS_PER_SPACE)
        self.slider.setAccessibleName("Space")
        self.slider.valueChanged.connect(self.sought)
        self.buttons: dict[str, QToolButton] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(4, 0, 4, 2)
        grid.setSpacing(0)
        grid.addWidget(self.slider, 0, 1, 1, 2 * len(SPACES) - 2)  # so its ends lie over the outer names' centres
        for index, space in enumerate(SPACES):
            button = self.buttons[space] = QToolButton()
            button.setObjectName("space")
            button.setText(space)
            button.setCheckable(True)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.clicked.connect(partial(self._on_space, index))
            grid.addWidget(button, 1, 2 * index, 1, 2)
            grid.setColumnStretch(2 * index, 1)
            grid.setColumnStretch(2 * index + 1, 1)

    def display(self, step: int) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setValue(step)
        for index, button in enumerate(self.buttons.values()):
            button.setChecked(step == index * STEPS_PER_SPACE)

    def _on_space(self, index: int, *_: object) -> None:
        self.sought.emit(index * STEPS_PER_SPACE)
