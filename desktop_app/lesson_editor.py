"""The dialog in which a lecturer orders, rewords and removes the steps of a lesson."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QListWidget, QPlainTextEdit, QPushButton, QWidget

from .labs import LABS
from .lessons import Step


class LessonEditor(QDialog):
    def __init__(self, parent: QWidget, steps: Sequence[Step]) -> None:
        super().__init__(parent)
        self.steps = list(steps)
        self.setWindowTitle("My Lesson")
        self.list, self.caption = QListWidget(), QPlainTextEdit()
        self.list.setAccessibleName("Steps")
        self.caption.setAccessibleName("Caption")
        self.caption.setTabChangesFocus(True)
        self.earlier, self.later, self.remove = map(QPushButton, ("Earlier", "Later", "Remove"))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        grid = QGridLayout(self)
        grid.addWidget(self.list, 0, 0, 4, 1)
        for row, button in enumerate((self.earlier, self.later, self.remove)):
            button.setAutoDefault(False)
            grid.addWidget(button, row, 1)
        grid.addWidget(self.caption, 4, 0, 1, 2)
        grid.addWidget(buttons, 5, 0, 1, 2)
        grid.setRowStretch(3, 1)
        self.resize(640, 460)
        self.list.currentRowChanged.connect(self._on_row)
        self.caption.textChanged.connect(self._on_caption)
        self.earlier.clicked.connect(lambda: self._move(-1))
        self.later.clicked.connect(lambda: self._move(1))
        self.remove.clicked.connect(self._on_remove)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._fill(0)

    def _fill(self, row: int) -> None:
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems([self._line(index) for index in range(len(self.steps))])
            self.list.setCurrentRow(min(row, len(self.steps) - 1))
        self._on_row(self.list.currentRow())

    def _line(self, row: int) -> str:
        snapshot, opening = self.steps[row].snapshot, self.steps[row].text.partition("\n")[0][:70]
        return f"{row + 1}.  {LABS[snapshot.lab].title}, {snapshot.document.source.name}:  {opening}"

    def _on_row(self, row: int) -> None:
        with QSignalBlocker(self.caption):
            self.caption.setPlainText(self.steps[row].text if row >= 0 else "")
        self.earlier.setEnabled(row > 0)
        self.later.setEnabled(0 <= row < len(self.steps) - 1)
        for widget in (self.remove, self.caption):
            widget.setEnabled(row >= 0)

    def _on_caption(self) -> None:
        row = self.list.currentRow()
        self.steps[row] = replace(self.steps[row], text=self.caption.toPlainText())
        self.list.item(row).setText(self._line(row))

    def _move(self, by: int) -> None:
        row = self.list.currentRow()
        self.steps.insert(row + by, self.steps.pop(row))
        self._fill(row + by)

    def _on_remove(self) -> None:
        del self.steps[self.list.currentRow()]
        self._fill(self.list.currentRow())
