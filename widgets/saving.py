"""Asks where to save something, and saves it off the GUI thread."""

from collections.abc import Callable
from pathlib import Path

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
    if path := ask_save_path(parent, title, Path(name)):
        jobs.submit(("export", path), lambda progress: save(path), lambda _: None, failed)


def ask_save_path(parent: QWidget, title: str, suggested: Path) -> Path | None:
    suffix = suggested.suffix[1:]
    dialog = QFileDialog(parent, title, str(suggested), f"{suffix} (*.{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen
