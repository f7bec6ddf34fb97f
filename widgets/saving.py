"""Asks where to save something, and saves it off the GUI thread."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from .jobs import Jobs


def offer_to_save(
    parent: QWidget,
    title: str,
    name: str,
    save: Callable[[Path], None],
    jobs: Jobs,
    failed: Callable[[Exception], None],
) -> None:
    suffix = name.rpartition(".")[2]
    dialog = QFileDialog(parent, title, name, f"{suffix} (*.{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(
        lambda path: jobs.submit(("export", path), lambda progress: save(Path(path)), lambda _: None, failed)
    )
    dialog.open()
