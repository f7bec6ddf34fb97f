"""The window's questions. Each returns nothing when the user backs out."""

from collections.abc import Sequence
from datetime import datetime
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

from .engine.formats import WORKSPACE_SUFFIX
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


def ask_workspace(parent: QWidget, start: str) -> Path | None:
    chosen = QFileDialog.getOpenFileName(parent, "Open Workspace", start, f"Workspaces (*{WORKSPACE_SUFFIX})")[0]
    return Path(chosen) if chosen else None


def ask_number(parent: QWidget, title: str, text: str, value: float, low: float, high: float) -> float | None:
    number, is_accepted = QInputDialog.getDouble(parent, title, text, value, low, high, 2)
    return number if is_accepted else None


def ask_caption(parent: QWidget, number: int) -> str | None:
    text, is_accepted = QInputDialog.getMultiLineText(
        parent, "Add This View to My Lesson", f"The caption of step {number}:"
    )
    return text.strip() if is_accepted else None


def ask_about_unsaved(parent: QWidget, path: Path | None) -> str | None:
    text = f"Save the changes to {path.name}?" if path else "Save this work as a workspace?"
    return _ask(parent, "Unsaved Work", text, {"save": "Save", "discard": "Don't Save", "": "Cancel"})


def ask_about_recovery(parent: QWidget, when: float) -> str | None:
    text = f"Eigenscope ended with unsaved work on {datetime.fromtimestamp(when):%d %B at %H:%M}. Restore it?"
    return _ask(parent, "Restore", text, {"restore": "Restore", "discard": "Discard", "": "Not Now"})


def _ask(parent: QWidget, title: str, text: str, answers: dict[str, str]) -> str | None:
    """The answers are the one that keeps work, the one that loses it, and the way out."""
    box, roles = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent), QMessageBox.ButtonRole
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [
        box.addButton(words, role)
        for words, role in zip(
            answers.values(), (roles.AcceptRole, roles.DestructiveRole, roles.RejectRole), strict=True
        )
    ]
    box.setDefaultButton(buttons[0])
    box.exec()
    box.deleteLater()
    return (
        next((answer for answer, button in zip(answers, buttons, strict=True) if button is box.clickedButton()), None)
        or None
    )


def tell(parent: QWidget, title: str, text: str) -> None:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, QMessageBox.StandardButton.Close, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
