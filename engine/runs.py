"""A run is steps over an immutable state. The shell owns play, pause and step."""

import time
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from .progress import Progress

_LONG_ENOUGH = 60.0  # seconds; a rush with no deadline would keep no history


class State(Protocol):
    @property
    def step(self) -> int: ...


class Run(Protocol):
    """While `key` stays the same a new result carries on from the old state; a new key restarts."""

    @property
    def key(self) -> Hashable: ...

    @property
    def title(self) -> str: ...

    @property
    def steps(self) -> int: ...

    @property
    def pace(self) -> float:
        """Seconds between steps. A run with no pace is a computation: it starts by itself, at full speed."""

    def start(self) -> State: ...

    def advance(self, state: Any) -> State: ...


@runtime_checkable
class Rushing(Protocol):
    """A run whose states are costly to make, and which makes none for the steps that nobody sees."""

    def rush(self, state: Any, seconds: float, progress: Progress, goal: int | None = None) -> Any: ...


@dataclass(frozen=True)
class Playhead:
    step: int


@dataclass(frozen=True)
class Animation:
    """A run whose whole state is how far it has got."""

    key: Hashable
    title: str
    steps: int
    pace: float
    opens_at: int = 0  # the step shown before anything is played

    def start(self) -> Playhead:
        return Playhead(0)

    def advance(self, state: Playhead) -> Playhead:
        return Playhead(state.step + 1)


def is_over(run: Run, state: State) -> bool:
    """A state may say why it has `stopped` early."""
    return state.step >= run.steps or bool(getattr(state, "stopped", ""))


def advance_for(run: Run, state: State, seconds: float, progress: Progress) -> State:
    """At least one step."""
    if isinstance(run, Rushing):
        rushed: State = run.rush(state, seconds, progress)
        return rushed
    deadline, state = time.monotonic() + seconds, run.advance(state)
    while not is_over(run, state) and time.monotonic() < deadline:
        progress(run.title, state.step / run.steps)
        state = run.advance(state)
    return state


def advance_to(run: Run, state: State, goal: int, progress: Progress) -> State:
    """Or to the end, if that comes first."""
    goal = min(goal, run.steps)
    while state.step < goal and not is_over(run, state):
        progress(run.title, state.step / goal)
        state = run.rush(state, _LONG_ENOUGH, progress, goal) if isinstance(run, Rushing) else run.advance(state)
    return state


def state_at(run: Run, step: int | None, progress: Progress) -> State:
    """With no step, where the run rests if it is left alone."""
    if isinstance(run, Animation):
        return Playhead(run.opens_at if step is None else min(step, run.steps))
    return advance_to(run, run.start(), run.steps if step is None and not run.pace else step or 0, progress)


def finish(run: Run, progress: Progress) -> Any:
    """The run's last state."""
    state = run.start()
    return state if is_over(run, state) else advance_for(run, state, float("inf"), progress)
