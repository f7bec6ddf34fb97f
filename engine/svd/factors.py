"""A = UΣVᵀ: whole, by its top alone, or from two thin factors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ..checks import Check
from ..devices import CPU, require_memory, seeded
from ..pca import rows_at_once
from ..products import linear
from ..progress import Progress, silent

_SPARE, _MOST_BLOCKS = 8, 24  # columns beyond k in a block, and blocks
_CLEAR = {torch.float32: 1e-3, torch.float64: 1e-5}  # of the largest value
_SETTLED = 4e-3  # the last block's change to any value; the next would change it far less


@dataclass(frozen=True, eq=False)
class Svd:
    u: Tensor  # (rows, count)
    values: Tensor  # (count,) float64, falling
    v: Tensor  # (columns, count)
    energy: float  # ‖A‖², the sum of all the squared values, found or not
    is_whole: bool

    def approximation(self, k: int, rows: slice = slice(None), columns: slice = slice(None)) -> Tensor:
        return linear(self.u[rows, :k] * self.values[:k].to(self.u.dtype), self.v[columns, :k])

    def discarded(self, k: int) -> float:
        """The squared values past the first k."""
        return (
            float(self.values[k:].square().sum())
            if self.is_whole
            else max(self.energy - float(self.values[:k].square().sum()), 0)
        )

    def lost(self, a: Tensor, k: int, progress: Progress = silent) -> float:
        """‖A − Aₖ‖², cell by cell."""
        total, size = 0.0, rows_at_once(a)
        for start in range(0, len(a), size):
            progress("Checking", start / len(a))
            rows = slice(start, start + size)
            total += float(self.approximation(k, rows).sub_(a[rows]).square_().sum(1).double().sum())
        return total

    def rank(self, epsilon: float) -> int:
        """As NumPy counts it, for values stored to that precision."""
        return int((self.values > self.values[0] * epsilon * max(len(self.u), len(self.v))).sum())

    @cached_property
    def effective_rank(self) -> float:
        """e to the entropy of the values' shares."""
        return float(torch.special.entr(self.values / self.values.sum()).sum().exp()) if self.energy else 0.0

    def check(self, a: Tensor, k: int, progress: Progress) -> Check:
        error = abs(self.lost(a, k, progress) - self.discarded(k)) / (self.energy or 1)
        method = "‖A − Aₖ‖², cell by cell, against the discarded squared singular values, as a share of ‖A‖²."
        return Check("rebuild error is the discarded values", method, error, 1e-4)


def whole_svd(a: Tensor) -> Svd:
    require_memory(
        32 * a.numel() + 40 * min(a.shape) ** 2, a.device, f"the SVD of {a.shape[0]:,} × {a.shape[1]:,} values"
    )
    if a.is_cpu:
        u, values, vt = map(torch.from_numpy, np.linalg.svd(a.double().numpy(), full_matrices=False))
    else:
        u, values, vt = torch.linalg.svd(a.double(), full_matrices=False)
    return _signed(u.to(a.dtype), values, vt.T.to(a.dtype), float(values.square().sum()), True)


def leading_svd(a: Tensor, k: int, progress: Progress = silent) -> Svd:
    """The top k by the cheapest means that can tell the smallest of them from rounding."""
    noise = 100 * torch.finfo(a.dtype).eps ** 2
    for dtype in dict.fromkeys([a.dtype, torch.float64]):
        require_memory(dtype.itemsize * a.numel() * (dtype != a.dtype), a.device, "this matrix in float64")
        svd = top_svd(a.to(dtype), k, progress)
        clear = int((svd.values > _CLEAR[dtype] * svd.values[0]).sum())
        if clear == k or svd.lost(a.to(dtype), max(clear, 1), progress) <= noise * svd.energy:
            u, v = (pad(part, (0, k - part.shape[1])).to(a.dtype) for part in (svd.u, svd.v))
            return Svd(u, pad(svd.values, (0, k - len(svd.values))), v, svd.energy, False)
    return whole_svd(a)


def top_svd(a: Tensor, k: int, progress: Progress = silent) -> Svd:
    """Block Krylov: the best rank k within the span of AΩ, (AAᵀ)AΩ, …, which grows until the values settle."""
    width, rounding = min(k + _SPARE, *a.shape), _CLEAR[a.dtype] / 1000
    block = torch.randn(width, a.shape[1], generator=seeded(0), device=CPU).to(a)  # vectors are rows throughout
    basis, images = a.new_zeros(0, len(a)), a.new_zeros(0, a.shape[1])  # Qᵀ, and QᵀA
    values, gram = a.new_zeros(0).double(), a.new_zeros(0, 0).double()
    for _ in range(_MOST_BLOCKS):
        progress("Finding the singular values", None)
        fresh = linear(block, a)
        scale = float(fresh.norm())
        for floor in (rounding * scale, 0.1):  # the second round takes out what rounding left of the basis
            fresh = _orthonormal(fresh - linear(linear(fresh, basis), basis.T) if len(basis) else fresh, floor)
        if not len(fresh):
            break
        image = linear(fresh, a.T)
        basis, images = torch.cat([basis, fresh]), torch.cat([images, image])
        gram = torch.cat([pad(gram, (0, len(image))), image.double() @ images.double().T])
        previous, values = values, torch.linalg.eigvalsh(gram).flip(0)[:k].clamp(min=0).sqrt()
        if len(previous) == len(values) and ((values - previous) <= _SETTLED * values + rounding * values[0]).all():
            break
        block = _orthonormal(image, 0)
    if not len(basis):
        return Svd(a.new_zeros(len(a), 1), a.new_zeros(1).double(), a.new_zeros(a.shape[1], 1), 0, True)
    turn = torch.linalg.eigh(gram)[1].flip(1)[:, :k].T.to(a.dtype)
    v = linear(turn, images.T) / values.clamp(min=1e-30)[:, None].to(a.dtype)
    energy = float(torch.linalg.vector_norm(a, dim=1).double().square().sum())
    return _signed(linear(turn, basis.T).T, values, v.T, energy, False)


def svd_of_product(left: Tensor, right: Tensor) -> Svd:
    """Of left·right, which is never formed: QR of each leaves an r × r core."""
    (p, r), (q, s) = torch.linalg.qr(left.double()), torch.linalg.qr(right.T.double())
    u, values, vt = torch.linalg.svd(r @ s.T, full_matrices=False)
    return _signed((p @ u).float(), values, (q @ vt.T).float(), float(values.square().sum()), True)


def _orthonormal(rows: Tensor, floor: float) -> Tensor:
    """Without the directions in which they are shorter than the floor, or only rounding."""
    if not len(rows):
        return rows
    wide = rows.double()
    squares, directions = torch.linalg.eigh(wide @ wide.T)
    is_kept = squares > max(floor**2, 1e-13 * float(squares[-1]))
    return linear((directions[:, is_kept] / squares[is_kept].sqrt()).T.to(rows.dtype), rows.T)


def _signed(u: Tensor, values: Tensor, v: Tensor, energy: float, is_whole: bool) -> Svd:
    signs = torch.where(u.amax(0) < -u.amin(0), -1, 1)
    return Svd((u * signs).contiguous(), values, (v * signs).contiguous(), energy, is_whole)
