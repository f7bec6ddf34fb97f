"""A panel as a picture."""

from PySide6.QtCore import QBuffer
from PySide6.QtWidgets import QWidget


def is_settled(root: QWidget) -> bool:
    """Whether every visible canvas in a widget has its final picture."""
    widgets = (root, *root.findChildren(QWidget))
    return all(getattr(widget, "is_settled", True) for widget in widgets if not widget.visibleRegion().isEmpty())


def png_of(widget: QWidget) -> bytes:
    buffer = QBuffer()
    widget.grab().save(buffer, "PNG")
    return bytes(buffer.data().data())
