"""Work off the GUI thread. Within a channel one job runs at a time, and the newest request wins."""

import logging
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from eigenscope.engine.errors import Cancelled
from eigenscope.engine.progress import Progress

T = TypeVar("T")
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
        self._pool: ThreadPoolExecutor | None = ThreadPoolExecutor(6, "eigenscope")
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

    def close(self) -> None:
        """Cancel everything, and wait for the threads to end."""
        pool, self._pool = self._pool, None
        for channel in list(self._running):
            self.cancel(channel)
        if pool:
            pool.shutdown()

    def _start(self, job: _Job) -> None:
        if self._pool:
            self._running[job.channel] = job
            self._pool.submit(self._run, job)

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
