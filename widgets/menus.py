"""Menus that are filled each time they open."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu


def filled_on_show(menu: QMenu, fill: Callable[[QMenu], object]) -> QMenu:
    menu.aboutToShow.connect(lambda: clear(menu))
    menu.aboutToShow.connect(lambda: fill(menu))
    return menu


def clear(menu: QMenu) -> None:
    """Qt's own leaves the submenus behind, and with them whatever their actions hold."""
    menu.clear()
    for inner in menu.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
        inner.deleteLater()
