"""The one place that knows what each device can do."""

import ctypes
import math
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import psutil
import pyarrow
import torch
from numpy.typing import NDArray
from torch import Tensor

from .errors import InputError

CPU = torch.device("cpu")


def resolve(name: str = "auto") -> torch.device:
    """`auto` is CUDA, then MPS, then the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, is_there in present.items() if is_there)
    if not present.get(name):
        raise InputError(f"device {name} is not available to torch {torch.__version__} on this machine")
    return torch.device(name)


def precise(device: torch.device) -> torch.device:
    """Where float64, sparse and eigenvalue work runs: MPS lacks these, so it hands them to the CPU."""
    return CPU if device.type == "mps" else device


def synchronize(device: torch.device) -> None:
    """Wait for queued work, so that a clock measures it."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        reusable = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + reusable
    return max(min([psutil.virtual_memory().available, *_room_under_limits()]), 0)


def _room_under_limits() -> Iterator[int]:
    """What `ulimit -v` and `ulimit -d` leave, as batch systems set them."""
    if sys.platform == "linux":
        import resource

        for kind, used in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                yield limit - getattr(psutil.Process().memory_info(), used)


def require_memory(needed: float, device: torch.device, work: str) -> None:
    """Refuse work that cannot fit before it starts."""
    free = free_bytes(device)
    if needed > free:
        raise InputError(f"{work} needs {min(needed, 1e30) / 1e9:,.1f} GB, and {device} has {free / 1e9:,.1f} GB free")


def release_freed_memory() -> None:
    """glibc holds on to freed blocks that lie between live ones, and a long pass leaves gigabytes of those."""
    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def uninitialised(shape: Sequence[int], like: Tensor) -> Tensor:
    """Like `new_empty`. NumPy asks Linux for huge pages, which makes the first write several times faster."""
    if like.device.type != "cpu" or (size := math.prod(shape) * like.itemsize) < 1 << 22:
        return like.new_empty(shape)
    return torch.from_numpy(np.empty(size, np.uint8)).view(like.dtype).view(*shape)


def to_host(tensor: Tensor) -> NDArray[Any]:
    return tensor.numpy(force=True)


def seeded(seed: int) -> torch.Generator:
    """Random numbers are drawn on the CPU, so that a seed means the same on every device."""
    return torch.Generator(CPU).manual_seed(seed)


def sparse_rows(matrix: Any, device: torch.device) -> Tensor:
    """A SciPy matrix as CSR. Its int32 indices multiply much faster on the CPU than int64 ones."""
    matrix = matrix.tocsr()
    starts, columns, values = (
        torch.from_numpy(part).to(device) for part in (matrix.indptr, matrix.indices, matrix.data)
    )
    return _csr(starts.int(), columns.int(), values, matrix.shape)


def with_values(matrix: Tensor, values: Tensor) -> Tensor:
    """A CSR matrix with the same pattern."""
    return _csr(matrix.crow_indices(), matrix.col_indices(), values, matrix.shape)


def _csr(starts: Tensor, columns: Tensor, values: Tensor, shape: Sequence[int]) -> Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)")
        return torch.sparse_csr_tensor(
            starts, columns, values, tuple(shape), device=values.device, check_invariants=False
        )
