"""Work off the GUI thread. Within a channel one job runs at a time, and the newest request wins."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from eigenscope.engine.errors import Cancelled
from eigenscope.engine.progress import Progress

T = TypeVar("T")
THREAD_NAME = "eigenscope"
# A young job may finish although a newer one waits. Otherwise a dragged slider would never get a picture.
_GRACE_SECONDS = 0.25
_REPORT_SECONDS = 0.05
_log = logging.getLogger(__name__)


@dataclass
class _Job:
    channel: Hashable
    work: Callable[[Progress], Any]
    done: Callable[[Any], None]
    failed: Callable[[Exception], None] | None
    cancelled: bool = False
    superseded: bool = False
    value: Any = None
    error: BaseException | None = None


class Jobs(QObject):
    progressed = Signal(object, str, object)  # channel, activity, share or None
    changed = Signal()  # a job started or ended
    _ended = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._is_closed = False
        self._threads: list[threading.Thread] = []
        self._running: dict[Hashable, _Job] = {}
        self._waiting: dict[Hashable, _Job] = {}
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        channel: Hashable,
        work: Callable[[Progress], T],
        done: Callable[[T], None],
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """Run `work` on a thread, then `done` or `failed` on the GUI thread."""
        job = _Job(channel, work, done, failed)
        if channel in self._running:
            self._running[channel].superseded = True
            self._waiting[channel] = job
        else:
            self._start(job)
        self.changed.emit()

    def cancel(self, channel: Hashable) -> None:
        self._waiting.pop(channel, None)
        if channel in self._running:
            self._running[channel].cancelled = True
        self.changed.emit()

    def is_busy(self, channel: Hashable) -> bool:
        return channel in self._waiting or (channel in self._running and not self._running[channel].cancelled)

    @property
    def is_idle(self) -> bool:
        return not self._running

    def stop(self) -> None:
        """Cancel everything, and start nothing more."""
        self._is_closed = True
        for channel in list(self._running):
            self.cancel(channel)

    def close(self) -> None:
        """Stop, and wait for the threads to end."""
        self.stop()
        for thread in self._threads:
            thread.join()

    def _start(self, job: _Job) -> None:
        """On a thread of its own. A kept one would keep its team of OpenMP threads, and once there are more of those
        than cores they all sleep between steps, which makes small torch calls several times slower."""
        if not self._is_closed:
            self._running[job.channel] = job
            thread = threading.Thread(target=self._run, args=(job,), name=THREAD_NAME)
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def _run(self, job: _Job) -> None:
        started = time.monotonic()
        reported = (started, "")

        def progress(activity: str, share: float | None) -> None:
            nonlocal reported
            now = time.monotonic()
            if job.cancelled or (job.superseded and now - started > _GRACE_SECONDS):
                raise Cancelled
            if activity != reported[1] or now - reported[0] > _REPORT_SECONDS:
                reported = (now, activity)
                self.progressed.emit(job.channel, activity, share)

        try:
            job.value = job.work(progress)
        except (Exception, Cancelled) as error:
            job.error = error
        self._ended.emit(job)

    def _deliver(self, job: _Job) -> None:
        del self._running[job.channel]
        if job.channel in self._waiting:
            self._start(self._waiting.pop(job.channel))
        try:
            if job.cancelled:
                return
            if job.error is None:
                job.done(job.value)
            elif isinstance(job.error, Exception) and not job.superseded:
                if job.failed:
                    job.failed(job.error)
                else:
                    _log.error("A background job failed", exc_info=job.error)
        finally:
            self.changed.emit()
