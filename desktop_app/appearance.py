"""The window's theme, and presentation mode."""

from PySide6.QtCore import QChildEvent, QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QMainWindow, QWidget

from .bench import Bench
from .preferences import Preferences
from .widgets import theme

_LAPTOP_HEIGHT = 720  # the panels have room at this many pixels
_DIRECT = Qt.FindChildOption.FindDirectChildrenOnly


class Appearance(QObject):
    """A style sheet on the window would restyle every lab at once. So each part has its own, and a lab's waits."""

    changed = Signal()

    def __init__(self, window: QMainWindow, bench: Bench, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._bench, self._preferences = window, bench, preferences
        self.parts: list[QWidget] = []
        self.left_out: list[QWidget] = []  # of a presentation
        self._state_before: Qt.WindowState | None = None
        self._sheet = ""
        theme.themes().changed.connect(self._apply)
        bench.turned.connect(self._dress_page)
        for parent in (window, bench):
            parent.installEventFilter(self)

    @property
    def is_presenting(self) -> bool:
        return self._state_before is not None

    def choose(self, choice: str) -> None:
        self._preferences.keep("theme", choice)
        theme.themes().choose(choice)

    def present(self) -> None:
        """Start or stop."""
        before, window = self._state_before, self._window
        self._state_before = window.windowState() if before is None else None
        window.setWindowState(Qt.WindowState.WindowFullScreen if before is None else before)
        for widget in self.left_out:
            widget.setVisible(not self.is_presenting)
        largest = min(max(window.screen().size().height() / _LAPTOP_HEIGHT, 1.25), 2)
        theme.themes().magnify(largest if self.is_presenting else 1)
        self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QChildEvent) and event.polished():
            child = event.child()
            if isinstance(child, QWidget) and child.isWindow():  # a dialog or a menu
                self._dress(child)
        return False

    def _apply(self) -> None:
        self._sheet = theme.current().style_sheet()
        self._window.setPalette(theme.current().palette())
        children = [
            child for parent in (self._window, self._bench) for child in parent.findChildren(QWidget, options=_DIRECT)
        ]
        for part in (*self.parts, *filter(QWidget.isWindow, children)):
            self._dress(part)
        self._dress_page()

    def _dress_page(self) -> None:
        if self._bench.count():
            self._dress(self._bench.page)

    def _dress(self, widget: QWidget) -> None:
        if widget.styleSheet() != self._sheet:
            widget.setStyleSheet(self._sheet)
