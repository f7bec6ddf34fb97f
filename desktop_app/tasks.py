"""What the window does besides its labs' own work: saving, opening and exporting."""

import logging
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from .engine.errors import InputError
from .engine.progress import Progress
from .widgets.jobs import Jobs
from .widgets.steps import Stepping, Steps, on_worker

T = TypeVar("T")
_log = logging.getLogger(__name__)


class Tasks(QObject):
    changed = Signal()
    said = Signal(str)  # what has been done
    failed = Signal(str, str)  # what was not done, and why

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.jobs = Jobs(self)
        self._running: dict[int, Stepping] = {}
        self._numbers = count()

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def start(self, steps: Steps[str], failure: str) -> None:
        """The steps end with what to tell the user."""

        def telling() -> Steps[None]:
            self.said.emit((yield from steps))

        number = next(self._numbers)
        self._running[number] = Stepping(telling(), partial(self._on_end, number, failure), self)
        self.changed.emit()

    def work(self, work: Callable[[Progress], T]) -> Steps[T]:
        return on_worker(self.jobs, object(), work)

    def cancel(self) -> None:
        while self._running:
            self._running.popitem()[1].cancel()
        self.changed.emit()

    def close(self) -> None:
        self.cancel()
        self.jobs.close()

    def _on_end(self, number: int, failure: str, error: Exception | None) -> None:
        self._running.pop(number, None)
        self.changed.emit()
        if error and not isinstance(error, InputError):
            _log.error(failure, exc_info=error)
            error = InputError(f"Eigenscope itself failed: {error!r}")
        if error:
            self.failed.emit(failure, str(error))
