"""Keeps garbage collection on the GUI thread; on a worker it can destroy a Qt object and crash."""

import gc

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 500
_TICKS_PER_FULL_COLLECTION = 240


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._was_enabled = gc.isenabled()
        self._ticks = 0
        gc.disable()
        self._timer = QTimer(self, interval=_INTERVAL_MS)
        self._timer.timeout.connect(self._collect)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        if self._was_enabled:
            gc.enable()

    def _collect(self) -> None:
        # A full pass over torch's and transformers' objects takes a tenth of a second, so it is rare.
        self._ticks += 1
        gc.collect(1 if self._ticks % _TICKS_PER_FULL_COLLECTION else 2)
