"""Exact principal component analysis, through the smaller of the Gram and covariance matrices."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from .checks import Check
from .devices import require_memory, to_host, uninitialised
from .errors import InputError
from .figures import Chart, series
from .products import gram, leaving_cores_free, product, top_eigenpairs
from .progress import Progress, silent

# Forming XᵀX squares the condition number. Below these shares of the top eigenvalue, float32 is too coarse.
_GRAM_FLOOR, _COVARIANCE_FLOOR = 1e-4, 1e-5
_SHARP = 0.99  # of the directions; a trained table often has one or two that hardly vary, and they cost no second pass
_NULL = 1e-11  # in float64
_SMALL = 1 << 19  # values, for which float64 costs nothing
_BLOCK, _LEAST_ROWS = 1 << 21, 8192  # values and rows worked on at once, so that the data is never copied whole


@dataclass(frozen=True, eq=False)
class Pca:
    mean: Tensor  # (features,)
    components: Tensor  # (k, features), orthonormal, each with its largest entry positive
    variances: Tensor  # (k,) float64, along each component
    total: float  # the variance along every direction, kept or not

    @property
    def explained_variance_ratio(self) -> Tensor:
        return self.variances / self.total

    def project(self, x: Tensor, k: int) -> Tensor:
        return along(x, self.mean, self.components[:k])

    def rebuild(self, codes: Tensor) -> Tensor:
        return self.mean + codes @ self.components[: codes.shape[-1]]

    def enough_for(self, share: float) -> int:
        """The fewest components that explain this share of the variance."""
        return min(int((self.explained_variance_ratio.cumsum(0) < share).sum()) + 1, len(self.components))

    def chart(self, k: int | None = None) -> Chart:
        explained = 100 * to_host(self.explained_variance_ratio).cumsum()
        line = series("", np.arange(1, len(explained) + 1), explained)
        return Chart("components k", "variance explained, %", [line], marker=(k, explained[k - 1]) if k else None)

    def checks(self, x: Tensor, k: int, progress: Progress = silent) -> list[Check]:
        kept, lost = self.components[:k], 0.0
        skew = (kept @ kept.T - torch.eye(len(kept), device=x.device)).abs().max()
        for block in x.split(rows_at_once(x)):
            progress("Checking", None)
            centred = block - self.mean
            lost += float(centred.addmm_(centred @ kept.T, kept, alpha=-1).square_().sum(1).double().sum())
        discarded = self.total - float(self.variances[:k].sum())
        return [
            Check("components are orthonormal", "The largest entry of |UUᵀ − I|.", float(skew), 1e-3),
            Check(
                "rebuild error is the discarded variance",
                "The error of rebuilding every row against the dropped eigenvalues, as a share of all variance.",
                abs(lost / (len(x) - 1) - discarded) / self.total,
                1e-5,
            ),
        ]


@leaving_cores_free()
def fit(x: Tensor, k: int | None = None, progress: Progress = silent) -> Pca:
    """The top k components of the rows of x, or all. Directions with no variance are left out."""
    samples, features = x.shape
    if samples < 2:
        raise InputError(f"PCA needs two rows, and there {'is 1' if samples else 'are none'}")
    side, is_wide = min(samples, features), samples <= features
    work = f"PCA of {samples:,} × {features:,} values"
    require_memory(16 * x.numel() * is_wide + 40 * side**2, x.device, work)
    k = min(k or side, samples - 1, features)
    if x.dtype != torch.float64 and x.numel() > _SMALL:
        rough = _from_gram(x, k, x.dtype) if is_wide else _from_covariance(x, k, x.dtype, progress)
        floor, last = (_GRAM_FLOOR, k - 1) if is_wide else (_COVARIANCE_FLOOR, min(k - 1, int(_SHARP * features)))
        if rough and len(rough.variances) > last and rough.variances[last] >= floor * rough.variances[0]:
            return rough
    exact = _from_gram(x, k, torch.float64) if is_wide else _from_covariance(x, k, torch.float64, progress)
    if exact is None:
        raise InputError("every row is the same, or the values are too large, so there is no variance to explain")
    return exact


def covariance(x: Tensor, dtype: torch.dtype, progress: Progress = silent) -> tuple[Tensor, Tensor]:
    """The mean, and the lower triangle of the covariance matrix, in float64 from products in `dtype`."""
    some = x[:: max(len(x) // 64, 1)].double()
    # A large mean would cancel the digits that hold the variance. A small one can be taken out afterwards.
    is_far = dtype == torch.float64 or some.mean(0).square().sum() > some.var(0).sum()
    shift = some.mean(0).to(dtype) * is_far
    sums, products = some.new_zeros(x.shape[1]), some.new_zeros(x.shape[1], x.shape[1])
    for block in _blocks(x, progress):
        block = block - shift if is_far else block
        sums += block.sum(0)
        products += gram(block)
    drift = sums / len(x)
    return shift + drift, products.addr_(drift, drift, alpha=-len(x)).div_(len(x) - 1)


def along(x: Tensor, origin: Tensor, directions: Tensor) -> Tensor:
    """(x − origin)·directionsᵀ, for one row or many."""
    if x.ndim == 1 or x.numel() <= _BLOCK:
        return (x - origin) @ directions.T
    codes, size = x.new_empty(len(x), len(directions)), rows_at_once(x)
    spare = x.new_empty(size, x.shape[1])
    for block, out in zip(x.split(size), codes.split(size), strict=True):
        torch.mm(torch.sub(block, origin, out=spare[: len(block)]), directions.T, out=out)
    return codes


def rows_at_once(x: Tensor) -> int:
    return max(_BLOCK // x.shape[1], 1)


def _blocks(x: Tensor, progress: Progress) -> Iterator[Tensor]:
    size = max(rows_at_once(x), _LEAST_ROWS) * 2
    for start in range(0, len(x), size):
        progress("Finding the components", start / len(x))
        yield x[start : start + size]


def _from_covariance(x: Tensor, k: int, dtype: torch.dtype, progress: Progress) -> Pca | None:
    mean, lower = covariance(x, dtype, progress)
    if not (found := _directions(lower.to(dtype), k)):
        return None
    return _signed(mean.to(x.dtype), found[1].T.contiguous(), found[0], float(lower.trace()))


def _from_gram(x: Tensor, k: int, dtype: torch.dtype) -> Pca | None:
    mean = x.mean(0).to(dtype)
    centred = torch.sub(x, mean, out=uninitialised(x.shape, mean))
    drift = centred.mean(0)  # what rounding left of a large mean
    lower = gram(centred.sub_(drift).T)
    if not (found := _directions(lower.double(), k)):
        return None
    squares, vectors = found
    components = product((vectors / squares.sqrt()).T.to(dtype), centred)  # uᵢ = Xᵀvᵢ / σᵢ
    total = float(lower.diagonal().double().sum())
    return _signed((mean + drift).to(x.dtype), components, squares / (len(x) - 1), total / (len(x) - 1))


def _directions(lower: Tensor, k: int) -> tuple[Tensor, Tensor] | None:
    if not 0 < float(lower.trace()) < torch.inf:
        return None
    values, vectors = top_eigenpairs(lower, k)
    k = int((values > _NULL * values[0]).sum())
    return values[:k], vectors[:, :k]


def _signed(mean: Tensor, components: Tensor, variances: Tensor, total: float) -> Pca:
    components *= torch.where(components.amax(1) < -components.amin(1), -1, 1)[:, None]
    return Pca(mean, components.to(mean.dtype), variances, total)
