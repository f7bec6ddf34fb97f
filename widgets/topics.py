"""The row of a lab's topics."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QTabBar

from eigenscope.engine.settings import Spec

from .text import tooltip


class Topics(QTabBar):
    chosen = Signal(str)

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.setObjectName("topics")
        self.setAccessibleName(spec.title)
        self.setExpanding(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for choice, title in zip(spec.choices, spec.style.parts, strict=True):
            self.setTabToolTip(self.addTab(title), tooltip(f"{spec.flag} {choice}"))
        self.currentChanged.connect(lambda index: self.chosen.emit(spec.choices[index]))

    @property
    def topic(self) -> str:
        return self.spec.choices[self.currentIndex()]

    def display(self, topic: str | None) -> None:
        if topic:
            with QSignalBlocker(self):
                self.setCurrentIndex(self.spec.choices.index(topic))
