"""Clocks and result rows."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    peer: str = ""
    theirs: float = 0.0
    goal: float | None = None  # for theirs / ours
    note: str = ""
    unit: str = "ms"

    def __str__(self) -> str:
        scale = {"ms": 1e3, "MB": 1e-6}[self.unit]
        text = f"{self.work:<62}ours {scale * self.ours:>8,.1f} {self.unit}"
        if self.peer:
            ratio = self.theirs / self.ours
            text += f"   {self.peer} {scale * self.theirs:,.1f} {self.unit}   ratio {ratio:.2f}×"
            if self.goal:
                text += f" (goal {self.goal:.3g}×: {'met' if ratio >= self.goal else 'MISSED'})"
        return f"{text}   {self.note}".rstrip()


def fastest(work: Callable[[], object], repeats: int, device: str = "cpu") -> float:
    """The best of several runs, each waiting for the device."""
    from eigenscope.engine.devices import resolve, synchronize

    time.sleep(0.3)  # lets the threads of the library timed before stop spinning
    seconds = []
    for _ in range(repeats):
        synchronize(resolve(device))
        start = time.perf_counter()
        work()
        synchronize(resolve(device))
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def measured(script: str, text: str = "") -> tuple[int, str]:
    """The peak memory and the output of a fresh process on Linux, with `text` defined."""
    # ru_maxrss would count what the parent held when it forked.
    whole = f"import sys\ntext = sys.stdin.read()\n{script}\nprint(open('/proc/self/status').read())"
    status = subprocess.run(
        [sys.executable, "-c", whole], input=text, capture_output=True, text=True, check=True
    ).stdout
    return 1024 * int(status.partition("VmHWM:")[2].split()[0]), status
