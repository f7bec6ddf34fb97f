"""Work on the GUI thread that has to wait now and then, written as a generator."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QObject, QThread, QTimer

from eigenscope.engine.progress import Progress

from .jobs import Jobs

T = TypeVar("T")
Steps = Generator[None, None, T]  # each `yield` gives the event loop a turn
TURN_MS = 4
_TURN_TAKEN: list[bool] = []


def take_turn() -> bool:
    """Whether a costly piece of setting up may happen now. Only one does in each turn of the event loop."""
    if _TURN_TAKEN:
        return False
    _TURN_TAKEN.append(True)
    QTimer.singleShot(TURN_MS, _TURN_TAKEN.clear)
    return True


def until(condition: Callable[[], object]) -> Steps[None]:
    yield
    while not condition():
        yield


def on_worker(jobs: Jobs, channel: object, work: Callable[[Progress], T]) -> Steps[T]:
    values: list[T] = []
    errors: list[Exception] = []
    jobs.submit(channel, work, values.append, errors.append)
    try:
        yield from until(lambda: values or errors)
    finally:
        jobs.cancel(channel)
    if errors:
        raise errors[0]
    return values[0]


def run_to_the_end(steps: Steps[T]) -> T:
    """Where there is no event loop."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            value: T = end.value
            return value
        QThread.msleep(TURN_MS)
        QCoreApplication.processEvents()


class Stepping(QObject):
    """Runs steps from the event loop."""

    def __init__(self, steps: Steps[Any], ended: Callable[[Exception | None], None], parent: QObject) -> None:
        super().__init__(parent)
        self._steps, self._ended = steps, ended
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._turn)
        self._timer.start(0)

    def cancel(self) -> None:
        self._timer.stop()
        self._steps.close()
        self.deleteLater()

    def _turn(self) -> None:
        try:
            next(self._steps)
        except Exception as end:
            self.deleteLater()
            self._ended(None if isinstance(end, StopIteration) else end)
        else:
            self._timer.start(TURN_MS)
