"""Opens the window."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer

from .dialogs import ask_lab
from .engine.settings import Settings
from .engine.sources import Source
from .labs import LABS, Lab
from .preferences import Preferences
from .window import Window


class _AfterFirstPaint(QObject):
    """Holds the lab back until the window is on screen, since importing torch slows every other thread."""

    def __init__(self, window: Window, start: Callable[[], None]) -> None:
        super().__init__(window)
        self._start = start
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            watched.removeEventFilter(self)
            QTimer.singleShot(0, self, self._start)
        return False


def open_window(labs: list[Lab], source: Source | None, settings: Settings | None, device: str) -> Window:
    """With no labs, the one used last; with several, the user picks."""
    preferences = Preferences()
    window = Window(preferences, device)
    first = labs[0] if labs else LABS.get(preferences.text("lab"), LABS["mvp"])
    window.turn_to(first)

    def start() -> None:
        chosen = ask_lab(window, labs or [first])
        window.show_lab(chosen or first, source if chosen else None, settings)

    _AfterFirstPaint(window, start)
    window.show()
    return window
