"""Opens the window."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QTimer

from .dialogs import ask_lab
from .document import Document
from .engine.formats import is_workspace
from .engine.settings import Settings
from .engine.sources import Source
from .labs import LABS, Lab
from .preferences import Preferences
from .snapshot import Look, Snapshot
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


def open_window(
    labs: list[Lab],
    source: Source | None,
    settings: Settings | None,
    device: str,
    look: Look | None = None,
    is_guest: bool = False,
) -> Window:
    """With no labs, the one used last; with several, the user picks. A guest leaves recovery to the app itself."""
    preferences = Preferences()
    window = Window(preferences, device)
    first = labs[0] if labs else LABS.get(preferences.text("lab"), LABS["mvp"])
    window.turn_to(first)

    def open_what_was_given() -> None:
        if source and is_workspace(source):
            window.tasks.failed.connect(lambda *_: window.show_lab(window.session.lab))
            return window.keeper.open_workspace(source.path)
        if not (chosen := ask_lab(window, labs) if labs else None):
            return window.show_lab(window.session.lab)
        if window.keeper.has_work_in(chosen.name):  # which has just been restored
            window.show_lab(chosen)
            return window.tasks.said.emit(
                f"Restored the unsaved work, in place of {source.name if source else 'the sample'}"
            )
        if source and look:
            window.bench.restore(Snapshot(chosen.name, Document(source, settings or chosen.settings()), look), True)
        else:
            window.show_lab(chosen, source, settings)
        window.keeper.take_as_given()

    _AfterFirstPaint(
        window, open_what_was_given if is_guest else partial(window.keeper.offer_recovery, open_what_was_given)
    )
    window.show()
    return window
