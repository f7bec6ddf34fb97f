"""What a computation gets from its caller: a device, kept stages, a clock and a way to report progress."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import torch

from .devices import synchronize
from .progress import Progress, silent

T = TypeVar("T")
Phase = Literal["load", "compute", "picture"]
Stages = dict[str, tuple[Hashable, Any]]


@dataclass
class Context:
    device: torch.device
    progress: Progress = silent
    pictures: bool = False  # whether the result will be drawn
    stages: Stages = field(default_factory=dict)
    seconds: dict[Phase, float] = field(default_factory=lambda: {"load": 0.0, "compute": 0.0, "picture": 0.0})

    @contextmanager
    def timed(self, phase: Phase) -> Iterator[None]:
        start = time.perf_counter()
        yield
        synchronize(self.device)
        self.seconds[phase] += time.perf_counter() - start

    def stage(self, name: str, key: Hashable, phase: Phase, build: Callable[[], T]) -> T:
        """The kept value of a costly stage, rebuilt when `key` changes. A failure keeps the old value."""
        key = (key, self.device)
        if name not in self.stages or self.stages[name][0] != key:
            with self.timed(phase):
                self.stages[name] = (key, build())
        value: T = self.stages[name][1]
        return value
