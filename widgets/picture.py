"""A panel as a picture."""

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtWidgets import QWidget


def is_settled(root: QWidget) -> bool:
    """Whether every visible canvas in a widget has its final picture."""
    widgets = (root, *root.findChildren(QWidget))
    return all(getattr(widget, "is_settled", True) for widget in widgets if not widget.visibleRegion().isEmpty())


def is_for_a_figure(widget: QWidget) -> bool:
    """Hints and buttons have no place in one."""
    return widget.window().testAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)


def png_of(widget: QWidget) -> bytes:
    buffer = QBuffer()
    widget.grab().save(buffer, "PNG")
    return bytes(buffer.data().data())
