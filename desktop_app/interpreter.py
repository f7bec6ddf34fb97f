"""Sets Python up for a GUI thread beside workers, and back again."""

import ctypes
import gc
import sys
import threading
from contextlib import ExitStack
from typing import ClassVar

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QCursor

from .widgets.jobs import THREAD_NAME

_INTERVAL_MS = 500
_TICKS_PER_FULL_COLLECTION, _QUIET_TICKS, _MOST_TICKS = 120, 10, 1200
# Every torch call gives up the interpreter lock. At the default of 5 ms, getting it back costs more than the maths.
_SWITCH_SECONDS = 0.0002
_M_ARENA_MAX, _ARENAS = -8, 4


def limit_arenas() -> None:
    """For a process of our own. glibc gives new threads new arenas, and each keeps tens of megabytes that are free."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_ARENA_MAX, _ARENAS)


class InterpreterTuning(QObject):
    """Garbage is collected on the GUI thread alone; on a worker that can destroy a Qt object and crash.

    There is one interpreter, so the first window to start tunes it and the last to stop puts it back.
    """

    _users: ClassVar[set[int]] = set()
    _undoing: ClassVar[ExitStack] = ExitStack()
    _is_confined: ClassVar[bool] = False

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._ticks = self._quiet_ticks = 0
        self._cursor = QCursor.pos()
        self._wants_confinement = False
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self._collect)
        self.start()

    def start(self) -> None:
        if not self._users:
            self._undoing.callback(sys.setswitchinterval, sys.getswitchinterval())
            self._undoing.callback(gc.enable if gc.isenabled() else gc.disable)
            gc.disable()
            sys.setswitchinterval(_SWITCH_SECONDS)
        self._users.add(id(self))
        self._timer.start()
        if self._wants_confinement:
            self.confine_torch()

    def confine_torch(self) -> None:
        """Once torch is imported: the GUI thread needs no team of threads, and one would slow the workers' teams."""
        self._wants_confinement = True
        if id(self) in self._users and not self._is_confined:
            from .engine.products import leaving_cores_free

            InterpreterTuning._is_confined = True
            self._undoing.enter_context(leaving_cores_free())

    def stop(self) -> None:
        self._timer.stop()
        self._users.discard(id(self))
        if not self._users:
            self._undoing.close()
            InterpreterTuning._is_confined = False

    def _collect(self) -> None:
        """A full pass over torch's and transformers' objects stalls the window, so it waits for a quiet spell."""
        cursor, is_working = QCursor.pos(), any(thread.name == THREAD_NAME for thread in threading.enumerate())
        self._quiet_ticks = 0 if is_working or cursor != self._cursor else self._quiet_ticks + 1
        self._ticks, self._cursor = self._ticks + 1, cursor
        is_due = self._ticks > (_TICKS_PER_FULL_COLLECTION if self._quiet_ticks > _QUIET_TICKS else _MOST_TICKS)
        gc.collect(2 if is_due else 1)
        self._ticks *= not is_due
