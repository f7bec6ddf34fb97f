"""Dense products and eigenvectors by each device's fastest route.

torch's CPU build runs on MKL, which is half as fast as OpenBLAS on AMD and cannot use a product's symmetry. SciPy's
calls keep the interpreter from other threads, so a worker's long ones go to NumPy, or the window would stall.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg
import torch
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController
from torch import Tensor
from torch.overrides import TorchFunctionMode

_HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")
_WORTH_ONEDNN = 1 << 21  # multiplications; it takes longer to start
_LONG_PRODUCT, _LONG_EIGENPROBLEM = 4e9, 850  # multiplications, and rows; some 50 ms
_GROUP = 512  # of scores, in a search for the highest


@contextmanager
def leaving_cores_free() -> Iterator[None]:
    """Keeps torch to this thread: its idle threads spin, and would take the cores from the products here."""
    torch.get_num_threads()  # which sets a new thread's count, once
    with _pools().limit(limits=1, user_api="openmp"):
        yield


def product(a: Tensor, b: Tensor) -> Tensor:
    """A matrix times a matrix or a vector."""
    if not a.is_cpu:
        return a @ b
    if b.ndim == 1 or (a.numel() * b.shape[1] > _LONG_PRODUCT and _is_on_a_worker()):
        return torch.from_numpy(a.numpy() @ b.numpy())
    (first, turns_first), (second, turns_second) = _transposed(b), _transposed(a)  # (ab)ᵀ = bᵀaᵀ
    return torch.from_numpy(_blas("gemm", a)(1, first, second, trans_a=turns_first, trans_b=turns_second).T)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x·weightᵀ + bias, among other steps of torch's: oneDNN is as fast as OpenBLAS, and shares torch's threads."""
    if _suits_onednn(x, weight):
        weight = weight if weight.is_contiguous() or weight.T.is_contiguous() else weight.contiguous()
        result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
        return result
    return x @ weight.T if bias is None else torch.addmm(bias, x, weight.T)


class FastLinears(TorchFunctionMode):
    """Within it, a model's linear layers take the route of `linear`."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.linear and not kwargs and _suits_onednn(*args[:2]):
            return linear(*args)
        if function is torch.addmm and not kwargs and args[0].ndim == 1 and _suits_onednn(args[1], args[2].T):
            return linear(args[1], args[2].T, args[0])  # GPT-2's layers
        return function(*args, **(kwargs or {}))


def _suits_onednn(x: Tensor, weight: Tensor) -> bool:
    is_plain = type(weight) in (Tensor, torch.nn.Parameter) and x.dtype == weight.dtype == torch.float32
    return _HAS_ONEDNN and is_plain and x.is_cpu and x.numel() * len(weight) > _WORTH_ONEDNN


def gram(rows: Tensor) -> Tensor:
    """rowsᵀ·rows. Only its lower triangle is sure to be filled."""
    if not rows.is_cpu:
        return rows.T @ rows
    if rows.numel() * rows.shape[1] > 2 * _LONG_PRODUCT and _is_on_a_worker():
        return torch.from_numpy(rows.numpy().T @ rows.numpy())
    values, turns = _transposed(rows)
    return torch.from_numpy(_blas("syrk", rows)(1, values, trans=turns).T)


def top_eigenpairs(lower: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Of a symmetric matrix given by its lower triangle: the largest eigenvalues, falling, and their columns."""
    size = len(lower)
    if not lower.is_cpu:
        values, vectors = torch.linalg.eigh(lower.double())
        return values.flip(0)[:count], vectors.flip(1)[:, :count].to(lower.dtype)
    part: dict[str, Any] = {"subset_by_index": (size - count, size - 1)} if 8 * count < size else {"driver": "evd"}
    found: Any
    if size > _LONG_EIGENPROBLEM and "driver" in part and _is_on_a_worker():  # NumPy cannot find a part alone
        found = np.linalg.eigh(lower.numpy().T, "U")
    else:
        found = scipy.linalg.eigh(lower.numpy().T, lower=False, check_finite=False, **part)
    return torch.from_numpy(found[0][::-1][:count].astype(float)), torch.from_numpy(found[1][:, ::-1][:, :count].copy())


def highest(scores: NDArray[Any], count: int) -> NDArray[np.intp]:
    """Where the highest scores are, falling. All lie in the groups with the highest peaks, so the rest go unsorted."""
    peaks = np.maximum.reduceat(scores, np.arange(0, len(scores), _GROUP))
    places = (_GROUP * np.sort(np.argsort(-peaks, kind="stable")[:count])[:, None] + np.arange(_GROUP)).ravel()
    places = places[places < len(scores)]
    places = places[scores[places] >= np.sort(peaks)[-count]] if count <= len(peaks) else places
    return places[np.argsort(-scores[places], kind="stable")[:count]]


def _is_on_a_worker() -> bool:
    return threading.current_thread() is not threading.main_thread()


def _transposed(matrix: Tensor) -> tuple[NDArray[Any], bool]:
    """For BLAS, which wants columns whole in memory: the transpose, or the matrix and that BLAS must turn it."""
    values = matrix.numpy()
    return (values, True) if values.flags.f_contiguous else (values.T, False)


def _blas(name: str, like: Tensor) -> Any:
    """SciPy's, since NumPy has a second copy with threads of its own."""
    return scipy.linalg.get_blas_funcs(name, [like.numpy()])


@cache
def _pools() -> Any:
    return ThreadpoolController()
