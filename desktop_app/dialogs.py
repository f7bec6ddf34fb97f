"""The window's questions. Each returns nothing when the user backs out."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QMessageBox,
    QVBoxLayout,
    QWidget,
)

from .labs import Lab
from .widgets.text import label


def ask_file(parent: QWidget, lab: Lab, start: str) -> str:
    patterns = " ".join(lab.patterns)
    filters = f"{lab.title} input ({patterns} {patterns.upper()});;All files (*)" if patterns else "All files (*)"
    return QFileDialog.getOpenFileName(parent, "Open", start, filters)[0]


def ask_folder(parent: QWidget, start: str) -> str:
    return QFileDialog.getExistingDirectory(parent, "Open Folder", start)


def ask_model(parent: QWidget, suggestions: Sequence[str], start: str) -> str:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Open Model")
    name = QComboBox(editable=True)
    name.addItems(suggestions)
    name.setMinimumWidth(380)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
    browse = buttons.addButton("Folder…", QDialogButtonBox.ButtonRole.ActionRole)
    browse.clicked.connect(lambda: name.setEditText(ask_folder(dialog, start) or name.currentText()))
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    column = QVBoxLayout(dialog)
    for widget in (label("A name on huggingface.co, which is downloaded once, or a folder:"), name, buttons):
        column.addWidget(widget)
    if line := name.lineEdit():
        line.selectAll()
    chosen = name.currentText().strip() if dialog.exec() else ""
    dialog.deleteLater()
    return chosen


def ask_lab(parent: QWidget, labs: Sequence[Lab]) -> Lab | None:
    if len(labs) == 1:
        return labs[0]
    titles = [lab.title for lab in labs]
    title, is_accepted = QInputDialog.getItem(
        parent, "Open", "Several labs take this. Open it in:", titles, editable=False
    )
    return labs[titles.index(title)] if is_accepted else None


def ask_picture_path(parent: QWidget, suggested: Path) -> Path | None:
    dialog = QFileDialog(parent, "Save Picture", str(suggested), "PNG image (*.png)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix("png")
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def tell(parent: QWidget, title: str, text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Close, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
