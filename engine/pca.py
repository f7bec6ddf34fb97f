"""Exact principal component analysis, through the smaller of the Gram and covariance matrices."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .checks import Check
from .devices import require_memory
from .errors import InputError

# Forming XXᵀ squares the condition number. Below this share of the top eigenvalue, float32 is too coarse.
_FLOAT32_FLOOR = 1e-4
_BAND = 100  # fewest rows worth a product of their own


@dataclass(frozen=True)
class Pca:
    mean: Tensor  # (features,)
    components: Tensor  # (k, features), orthonormal, each with its largest entry positive
    spectrum: Tensor  # (directions,) float64: the variance along every direction, kept or not

    @property
    def explained_variance_ratio(self) -> Tensor:
        return self.spectrum / self.spectrum.sum()

    def project(self, x: Tensor, k: int) -> Tensor:
        return (x - self.mean) @ self.components[:k].T

    def rebuild(self, codes: Tensor) -> Tensor:
        return self.mean + codes @ self.components[: codes.shape[-1]]

    def checks(self, x: Tensor, k: int) -> list[Check]:
        kept = self.components[:k]
        skew = (kept @ kept.T - torch.eye(k, device=x.device)).abs().max()
        lost = (x - self.rebuild(self.project(x, k))).square().sum(1).double().sum() / (len(x) - 1)
        gap = (lost - self.spectrum[k:].sum()).abs() / self.spectrum.sum()
        return [
            Check("components are orthonormal", "The largest entry of |UUᵀ − I|.", float(skew), 1e-3),
            Check(
                "rebuild error is the discarded variance",
                "The error of rebuilding every row against the dropped eigenvalues, as a share of all variance.",
                float(gap),
                1e-5,
            ),
        ]


def fit(x: Tensor, k: int | None = None) -> Pca:
    """The top k components of the rows of x, or all. Directions with no variance are left out."""
    samples, features = x.shape
    side = min(samples, features)
    require_memory(20 * x.numel() + 40 * side**2, x.device, f"PCA of {samples:,} × {features:,} values")
    k = min(k or side, samples - 1, features)

    mean = x.mean(0)
    centred = x - mean
    drift = centred.mean(0)  # what rounding left of a large mean
    centred -= drift
    eigenvalues, eigenvectors = _spectrum(centred)
    if not eigenvalues[0] > 0:
        raise InputError("every row is the same, so there is no variance to explain")
    if x.dtype != torch.float64 and eigenvalues[k - 1] < _FLOAT32_FLOOR * eigenvalues[0]:
        centred = x.double()
        centred -= centred.mean(0)
        eigenvalues, eigenvectors = _spectrum(centred)

    k = min(k, int((eigenvalues > 1e-11 * eigenvalues[0]).sum()))
    if samples <= features:
        weights = eigenvectors[:, :k] / eigenvalues[:k].sqrt()  # (samples, k)
        components = weights.T.to(centred.dtype) @ centred  # uᵢ = Xᵀvᵢ / σᵢ
    else:
        components = eigenvectors[:, :k].T.contiguous()
    components *= torch.where(components.amax(1) < -components.amin(1), -1, 1)[:, None]
    return Pca(mean + drift, components.to(x.dtype), eigenvalues[: samples - 1] / (samples - 1))


def _spectrum(centred: Tensor) -> tuple[Tensor, Tensor]:
    """Eigenvalues, largest first, and eigenvectors of XXᵀ or XᵀX, whichever is smaller."""
    rows = centred if centred.shape[0] <= centred.shape[1] else centred.T
    size = len(rows)
    product = torch.zeros(size, size, dtype=torch.float64, device=rows.device)
    band = max(_BAND, size // 8)
    for start in range(0, size, band):  # eigh reads the lower triangle alone
        stop = start + band
        product[start:stop, :stop] = rows[start:stop] @ rows[:stop].T
    eigenvalues, eigenvectors = torch.linalg.eigh(product)
    return eigenvalues.flip(0).clamp(min=0), eigenvectors.flip(1)
