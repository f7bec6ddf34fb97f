"""Plays, pauses and steps a result's run, off the GUI thread."""

import time
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from .engine.progress import Progress
from .engine.runs import Animation, Playhead, Run, Rushing, State, advance_for, is_over, state_at
from .widgets.jobs import Jobs

_SNAPSHOT_SECONDS = 0.04
_LONG_STEP_SECONDS = 0.15
_FIRST_RUSH, _LONGEST_RUSH, _WORK_PER_DRAWING = 0.3, 2.0, 16
_YIELD_MS = 200


class Player(QObject):
    advanced = Signal(object)  # the newest state
    changed = Signal()

    def __init__(self, jobs: Jobs, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs = jobs
        self.run: Run | None = None
        self.state: State | None = None
        self.is_playing = False
        self._has_run_out = False
        self._waiting: tuple[object, State | None, bool] | None = None
        self._seconds = 0.0  # that the last job took beyond its time
        self._gui_clock = 0.0
        self._next = QTimer(self, singleShot=True)
        self._next.timeout.connect(self._advance)

    @property
    def step_count(self) -> int:
        return self.state.step if self.state else 0

    @property
    def has_steps_left(self) -> bool:
        return self.run is not None and self.state is not None and not is_over(self.run, self.state)

    def adopt(self, run: Run | None) -> None:
        """A computation that drops out of view waits where it is, in case it comes back."""
        previous, self.run = self.run, run
        if run is None and previous and not previous.pace:
            self._waiting = (previous.key, self.state, self.is_playing)
        if run and previous and run.key == previous.key:
            if self._has_run_out and not run.pace and self.has_steps_left:  # it has been given more steps
                self.play()
            return
        if run and self._waiting and run.key == self._waiting[0]:
            (_, state, was_playing), self._waiting = self._waiting, None
            self._show(state)
            return self.play() if was_playing else None
        self.rewind()
        if isinstance(run, Animation):
            self.seek(run.opens_at)
        elif run and not run.pace:
            self._waiting = None
            self.play()

    def seek(self, step: int) -> None:
        """Only an animation can jump."""
        self.pause()
        self._show(Playhead(step))

    @property
    def chosen_step(self) -> int | None:
        """None where the run is, or is on its way to, where it rests if it is left alone."""
        run = self.run
        if run is None or (not run.pace and (self.is_playing or not self.has_steps_left)):
            return None
        return None if run.pace and self.step_count == getattr(run, "opens_at", 0) else self.step_count

    def go_to(self, step: int | None) -> None:
        """As `chosen_step` gives it. Any run but an animation gets there from its start."""
        if (run := self.run) is None or (step == self.chosen_step and not self.is_playing):
            return
        if step is None and not run.pace:
            return None if self.is_playing else self.play()
        self.pause()
        self._jobs.submit(self, partial(state_at, run, step), self._show)

    def play(self) -> None:
        if not self.has_steps_left:
            self.rewind()
        self.is_playing = self.has_steps_left
        self._advance()
        self.changed.emit()

    def pause(self) -> None:
        self.is_playing = False
        self._next.stop()
        self._jobs.cancel(self)
        self.changed.emit()

    def toggle(self) -> None:
        self.pause() if self.is_playing else self.play()

    def step(self) -> None:
        self.pause()
        self._advance()

    def rewind(self) -> None:
        self.pause()
        self._show(self.run.start() if self.run else None)

    def _advance(self) -> None:
        run, state = self.run, self.state
        if run is None or state is None or not self.has_steps_left:
            return
        seconds = _SNAPSHOT_SECONDS if self.is_playing and not run.pace else 0
        if seconds and isinstance(run, Rushing):
            # Drawing gets a fixed share of the time, so a slow screen draws less often.
            drawing, self._gui_clock = time.thread_time() - self._gui_clock, time.thread_time()
            seconds = min(max(_WORK_PER_DRAWING * drawing, seconds), _LONGEST_RUSH) if state.step else _FIRST_RUSH

        def work(progress: Progress) -> State:
            deadline, newest = time.monotonic() + seconds, advance_for(run, state, seconds, progress)
            self._seconds = time.monotonic() - deadline + min(seconds, _SNAPSHOT_SECONDS)
            return newest

        if self._is_yielding() and self.is_playing and not run.pace:
            return self._next.start(_YIELD_MS)
        self._jobs.submit(self, work, self._show)
        if self.is_playing and run.pace:
            self._next.start(round(1000 * run.pace))

    def _is_yielding(self) -> bool:
        """A run of long steps would take the cores from under a drag."""
        return self._seconds > _LONG_STEP_SECONDS and QGuiApplication.mouseButtons() != Qt.MouseButton.NoButton

    def _show(self, state: State | None) -> None:
        self.state = state
        self._has_run_out = not self.has_steps_left
        self.is_playing &= self.has_steps_left
        if not self.is_playing:
            self._next.stop()
        elif not self._next.isActive():
            self._next.start(0)
        if state:
            self.advanced.emit(state)
        self.changed.emit()
