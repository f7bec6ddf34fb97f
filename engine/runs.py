"""A run is steps over an immutable state. The shell owns play, pause and step."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Protocol

from .progress import Progress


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


def finish(run: Run, progress: Progress) -> Any:
    """The run's last state."""
    state = run.start()
    while state.step < run.steps:
        progress(run.title, state.step / run.steps)
        state = run.advance(state)
    return state
