"""The real window, driven for timing."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, pairwise
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from eigenscope.display import application
from eigenscope.interpreter import limit_arenas
from eigenscope.labs import LABS
from eigenscope.preferences import Preferences
from eigenscope.window import Window


@contextmanager
def opened_window(device: str, lab: str = "mvp") -> Iterator[Window]:
    limit_arenas()
    app = application()
    with tempfile.TemporaryDirectory() as folder:
        window = Window(Preferences(Path(folder, "preferences.ini")), device)
        window.show_lab(LABS[lab])
        window.show()
        settle(window)
        yield window
        window.close()
        window.deleteLater()
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class Painted(QObject):
    """Counts the frames of a widget that is no canvas."""

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.frames = 0
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        self.frames += event.type() == QEvent.Type.Paint
        return False


def wait_until(condition: Callable[[], object], every_ms: int = 1) -> None:
    loop, poll = QEventLoop(), QTimer(interval=every_ms, timerType=Qt.TimerType.PreciseTimer)
    poll.timeout.connect(lambda: condition() and loop.quit())
    poll.start()
    loop.exec()
    poll.stop()


def settle(window: Window) -> None:
    wait_until(lambda: window.is_idle)
    assert not window.session.failure, window.session.failure


def open_in(window: Window, name: str, location: object = None, **settings: object) -> float:
    """Seconds from asking to the first picture of the result."""
    lab, start = LABS[name], time.perf_counter()
    source = lab.source(str(location)) if location else None
    window.show_lab(lab, source, lab.settings.of(**settings))
    session = window.session
    wait_until(lambda: session.failure or (session.shown and session.shown.document == session.document))
    panel = window.page.main_panel
    frames = getattr(panel, "frames", 0)
    wait_until(lambda: session.failure or getattr(panel, "frames", 0) > frames or window.page.is_idle)
    return time.perf_counter() - start


def frame_time(act: Callable[[int], object], canvas, seconds: float = 2.0) -> float:
    """The median time between a canvas's frames while a mouse sends an action every 8 ms, compositing included."""
    steps, frames, times = count(), canvas.frames, []
    mouse = QTimer(interval=8, timerType=Qt.TimerType.PreciseTimer)
    mouse.timeout.connect(lambda: act(next(steps)))
    mouse.start()
    start = time.perf_counter()

    def watch() -> bool:
        nonlocal frames
        if canvas.frames > frames:
            frames = canvas.frames
            times.append(time.perf_counter())
        return time.perf_counter() - start > seconds and len(times) > 8

    wait_until(watch)
    mouse.stop()
    return statistics.median(after - before for before, after in pairwise(times[len(times) // 4 :]))


def longest_stall(work: Callable[[], object]) -> float:
    """The longest time for which the event loop did not turn."""
    ticks, clock = [time.perf_counter()], QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    clock.timeout.connect(lambda: ticks.append(time.perf_counter()))
    clock.start()
    work()
    clock.stop()
    return max(after - before for before, after in pairwise([*ticks, time.perf_counter()]))
