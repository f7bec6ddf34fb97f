"""How fast this machine multiplies and moves numbers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from ..checks import Check
from ..devices import CPU, precise, require_memory, seeded, synchronize, to_host, uninitialised
from ..errors import InputError
from ..products import linear
from ..progress import Progress
from ..result import relative_error

_SLOW = 0.12  # seconds for one product, past which a sweep goes no larger
_INNER, _BATCHES, _MOST_LOOPED = 2048, [4**power for power in range(6)], 64


@dataclass(frozen=True)
class Timing:
    shape: tuple[int, int, int]  # m, k, n
    itemsize: int
    seconds: tuple[float, ...]

    @property
    def gflops(self) -> float:
        return flops_of(*self.shape) / min(self.seconds) / 1e9

    @property
    def intensity(self) -> float:
        return flops_of(*self.shape) / (self.itemsize * cells_of(*self.shape))


def flops_of(m: int, k: int, n: int) -> int:
    return 2 * m * k * n


def cells_of(m: int, k: int, n: int) -> int:
    return m * k + k * n + m * n


def clocked(work: Callable[[], object], device: torch.device, budget: float, progress: Progress) -> tuple[float, ...]:
    """Seconds for each of several runs, after one to warm up. Short ones are timed many at a time."""

    def once(repeats: int) -> float:
        progress("Timing", None)
        synchronize(device)
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        synchronize(device)
        return (time.perf_counter() - start) / repeats

    once(1)
    seconds = [once(1)]
    repeats = int(2e-3 / seconds[0]) + 1
    while len(seconds) < 50 and repeats * sum(seconds) < budget * (1 if len(seconds) > 3 else 8):
        seconds.append(once(repeats))
    return tuple(seconds)


def operands(m: int, k: int, n: int, dtype: str, device: torch.device) -> tuple[Tensor, Tensor]:
    """A and Bᵀ."""
    kind = getattr(torch, dtype)
    require_memory(2 * max(kind.itemsize, 4) * cells_of(m, k, n), device, f"a product of {m:,} × {k:,} × {n:,}")
    if kind == torch.float64 and precise(device) != device:
        raise InputError(f"{device} has no float64")
    a, b = (
        torch.rand(rows, k, generator=seeded(seed), device=CPU).sub_(0.5).to(device, kind)
        for seed, rows in enumerate((m, n))
    )
    return a, b


def time_product(
    shape: tuple[int, int, int], dtype: str, device: torch.device, progress: Progress, budget: float = 0.04
) -> Timing:
    a, b = operands(*shape, dtype, device)
    return Timing(shape, a.itemsize, clocked(lambda: linear(a, b), device, budget, progress))


def product_check(shape: tuple[int, int, int], dtype: str, device: torch.device) -> Check:
    a, b = operands(min(shape[0], 128), min(shape[1], 1 << 14), min(shape[2], 1024), dtype, device)
    theirs = torch.from_numpy(to_host(a.to(CPU).double()) @ to_host(b.to(CPU).double()).T)
    error = relative_error(linear(a, b).to(CPU).double(), theirs)
    return Check(
        "matches float64",
        "A corner of the product, against NumPy in float64.",
        error,
        max(4 * torch.finfo(a.dtype).eps, 1e-4),
    )


def bandwidth_of(device: torch.device, progress: Progress) -> float:
    """Bytes a second, read and written, in a copy too large for any cache."""
    source = uninitialised([1 << 26], torch.empty(0, device=device)).fill_(1)
    target = uninitialised(source.shape, source)
    return 2 * source.nbytes / min(clocked(lambda: target.copy_(source), device, 0.1, progress))


def by_size(dtype: str, device: torch.device, progress: Progress) -> list[Timing]:
    timings: list[Timing] = []
    for power in range(5, 14):
        if not timings or 8 * min(timings[-1].seconds) < _SLOW:
            timings.append(time_product((2**power,) * 3, dtype, device, progress))
    return timings


@dataclass(frozen=True, eq=False)
class Sweep:
    sizes: dict[str, list[Timing]]  # by device and type
    batches: list[Timing]
    loops: list[Timing]  # the same as matrix-vector products

    @classmethod
    def of(cls, device: torch.device, progress: Progress) -> "Sweep":
        sizes = {
            f"{place.type} {dtype}": by_size(dtype, place, progress)
            for place in dict.fromkeys([device, CPU])
            for dtype in ("float32", "bfloat16", "float64" if precise(place) == place else "float16")
        }
        rows, weight = operands(_BATCHES[-1], _INNER, _INNER, "float32", device)

        def timed(count: int, work: Callable[[Tensor], object]) -> Timing:
            return Timing((count, _INNER, _INNER), 4, clocked(lambda: work(rows[:count]), device, 0.04, progress))

        return cls(
            sizes,
            [timed(count, lambda some: linear(some, weight)) for count in _BATCHES],
            [
                timed(count, lambda some: [linear(row, weight) for row in some.split(1)])
                for count in _BATCHES
                if count <= _MOST_LOOPED
            ],
        )

    @cached_property
    def table(self) -> np.ndarray[tuple[int, ...], np.dtype[np.str_]]:
        """Each run's name, m, k, n and GFLOP/s."""
        named = {**self.sizes, "batched": self.batches, "looped": self.loops}
        return np.array(
            [(name, *timing.shape, f"{timing.gflops:.6g}") for name, timings in named.items() for timing in timings],
            str,
        )
