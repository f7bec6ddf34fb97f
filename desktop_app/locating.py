"""The list of a workspace's files that are missing or have changed."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QListWidget, QVBoxLayout, QWidget

from .file_marks import Trouble
from .widgets.text import label

_SAYINGS = {"missing": "is missing", "changed": "has changed since the workspace was saved"}


class Locator(QDialog):
    located = Signal(str, str)  # the path that the workspace has, and the new one

    def __init__(self, parent: QWidget, troubles: Mapping[str, Trouble]) -> None:
        super().__init__(parent)
        self._troubles = troubles
        self._paths: list[str] = []
        self.setWindowTitle("Files of the Workspace")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.list = QListWidget()
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.file, self.folder = (
            buttons.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
            for text in ("Locate File…", "Locate Folder…")
        )
        self.file.clicked.connect(lambda: self._on_chosen(QFileDialog.getOpenFileName(self, "Locate File")[0]))
        self.folder.clicked.connect(lambda: self._on_chosen(QFileDialog.getExistingDirectory(self, "Locate Folder")))
        buttons.rejected.connect(self.reject)
        advice = "A file that has changed opens as it is now. A lab whose file is missing keeps its settings."
        column = QVBoxLayout(self)
        for widget in (label(advice, wrap=True), self.list, buttons):
            column.addWidget(widget)
        self.resize(620, 240)
        self.refresh()

    def refresh(self) -> None:
        if not self._troubles:
            return QTimer.singleShot(0, self, self.accept)
        if self._paths != (paths := list(self._troubles)):
            self._paths = paths
            self.list.clear()
            self.list.addItems([f"{Path(path).name} {_SAYINGS[self._troubles[path]]}\n{path}" for path in paths])
            self.list.setCurrentRow(0)

    def _on_chosen(self, path: str) -> None:
        if path:
            self.located.emit(self._paths[self.list.currentRow()], path)
