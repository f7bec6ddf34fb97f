"""Sets Python up for a GUI thread beside workers, and back again."""

import gc
import sys
from contextlib import ExitStack

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 500
_TICKS_PER_FULL_COLLECTION = 240
# Every torch call gives up the interpreter lock. At the default of 5 ms, getting it back costs more than the maths.
_SWITCH_SECONDS = 0.0002


class InterpreterTuning(QObject):
    """Garbage is collected on the GUI thread alone; on a worker that can destroy a Qt object and crash."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._was_collecting, self._switch_seconds = gc.isenabled(), sys.getswitchinterval()
        self._ticks = 0
        self._confinement: ExitStack | None = None
        gc.disable()
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def confine_torch(self) -> None:
        """Once torch is imported: the GUI thread needs no team of threads, and one would slow the workers' teams."""
        if self._confinement is None:
            from .engine.products import leaving_cores_free

            self._confinement = ExitStack()
            self._confinement.enter_context(leaving_cores_free())

    def stop(self) -> None:
        if self._confinement:
            self._confinement.close()
        self._timer.stop()
        sys.setswitchinterval(self._switch_seconds)
        if self._was_collecting:
            gc.enable()

    def _collect(self) -> None:
        # A full pass over torch's and transformers' objects takes a tenth of a second, so it is rare.
        self._ticks += 1
        gc.collect(1 if self._ticks % _TICKS_PER_FULL_COLLECTION else 2)
