"""Spectral clustering: k-means on the low eigenvectors of L = I − D^(−1/2) A D^(−1/2)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch.nn.functional import normalize

from ..devices import CPU, require_memory, seeded, sparse_rows
from ..errors import InputError
from ..progress import Progress
from ..readers.words import Array
from .settings import MOST_CLUSTERS

TOLERANCE = 1e-4  # on ‖Lv − λv‖
_SMALL_PIECE = 0.1  # of the largest
_DENSE_NODES = 1200
_MOST_ROUNDS, _MOST_DEGREE, _GROWTH = 60, 300, 1e4
_RESTARTS, _SEEDING_ROWS = 12, 4000


@dataclass(frozen=True, eq=False)
class Spectrum:
    nodes: Tensor  # those that take part
    links: Any  # A among them, in SciPy
    values: Tensor  # rising
    vectors: Tensor  # (nodes, values)
    converged: int  # how many of them; the rest are upper bounds

    @property
    def widest_gap(self) -> int:
        """The number of eigenvalues before it, from 2 up."""
        return 2 + int(self.values[1:].diff().argmax()) if len(self.values) > 2 else len(self.values)

    def residual(self) -> float:
        """The largest ‖Lv − λv‖, in SciPy and float64."""
        vectors, values = (x[..., : self.converged].double().numpy(force=True) for x in (self.vectors, self.values))
        scale = self.links.sum(1)[:, None] ** -0.5
        return float(
            np.linalg.norm(vectors - scale * (self.links @ (scale * vectors)) - values * vectors, axis=0).max()
        )


@dataclass(frozen=True, eq=False)
class Clusters:
    spectrum: Spectrum
    labels: Tensor  # (all nodes,), the largest cluster first; −1 in small pieces
    centres: Tensor


def large_pieces(links: Any) -> list[Array]:
    """Every disconnected piece has an eigenvalue of 0 and would claim a cluster, so small ones are set aside."""
    _, piece = connected_components(links, directed=False)
    sizes = np.bincount(piece)
    largest = np.argsort(-sizes, kind="stable")[:MOST_CLUSTERS]
    if sizes.max() < 2:
        raise InputError("clusters need an edge between two nodes")
    return [np.flatnonzero(piece == index) for index in largest if sizes[index] >= max(2, _SMALL_PIECE * sizes.max())]


def spectrum_of(links: Any, pieces: list[Array], count: int, device: torch.device, progress: Progress) -> Spectrum:
    nodes = np.sort(np.concatenate(pieces))
    links = links if len(nodes) == links.shape[0] else links[nodes][:, nodes]
    scale = scipy.sparse.diags_array(links.sum(1) ** -0.5)
    spread, count = scale @ links @ scale, min(count, len(nodes))  # I − L
    if len(nodes) <= max(_DENSE_NODES, 6 * count):
        values, vectors = torch.linalg.eigh(torch.from_numpy(np.eye(len(nodes)) - spread.toarray()).to(device))
        values, vectors = values[: count + 1].float(), vectors[:, : count + 1].float()
    else:
        values, vectors = _lowest(sparse_rows(spread.astype(np.float32), device), count, progress)
    signs = vectors.gather(0, vectors.abs().argmax(0, keepdim=True)).sign()
    return Spectrum(torch.from_numpy(nodes).to(device), links, values.clamp(min=0), vectors * signs, count)


def _lowest(spread: Tensor, count: int, progress: Progress) -> tuple[Tensor, Tensor]:
    """Subspace iteration. A Chebyshev polynomial of L lifts the low eigenvalues over those past the block."""
    size, width = spread.shape[0], count + max(4, count // 4)
    require_memory(24 * size * width, spread.device, f"{count} eigenvectors of {size:,} nodes")
    x, cut = torch.randn(size, width, generator=seeded(0), device=CPU).to(spread.device), 0.5
    for _ in range(_MOST_ROUNDS):
        centre, radius = (2 + cut) / 2, (2 - cut) / 2  # of the eigenvalues to damp
        degree = min(math.ceil(math.acosh(_GROWTH) / math.acosh(centre / radius)), _MOST_DEGREE)
        before, x = x, torch.addmm(x, spread, x, beta=(centre - 1) / radius, alpha=1 / radius)
        for _ in range(degree - 1):
            progress("Finding eigenvectors", None)
            before.neg_().add_(x, alpha=2 * (centre - 1) / radius)
            before, x = x, before.addmm_(spread, x, alpha=2 / radius)
        x = torch.linalg.qr(x).Q.contiguous()
        moved = x - spread @ x  # Lx
        values, turn = torch.linalg.eigh((x.T @ moved).double())
        values, x, moved = values.float(), x @ turn.float(), moved @ turn.float()
        cut = min(max(float(values[-1]), 1e-7), 1.5)
        # Where all the eigenvalues are tiny, so must the residual be.
        if (moved - values * x)[:, :count].norm(dim=0).max() < min(TOLERANCE / 2, max(0.003 * cut, 3e-6)):
            break
    return values[: count + 1], x[:, : count + 1]


def clusters_of(spectrum: Spectrum, count: int, size: int, progress: Progress) -> Clusters:
    if count > len(spectrum.nodes):
        raise InputError(f"there cannot be {count} clusters of {len(spectrum.nodes):,} connected nodes")
    points = normalize(spectrum.vectors[:, :count], eps=1e-30)
    some = points[
        torch.randperm(len(points), generator=seeded(0), device=CPU)[: max(_SEEDING_ROWS, 100 * count)].to(
            points.device
        )
    ]
    tries = [_lloyd(some, _spread_out(some, count, seeded(seed)), progress) for seed in range(_RESTARTS)]
    centres, nearest, _ = _lloyd(points, min(tries, key=lambda found: found[2])[0], progress)
    by_size = nearest.bincount(minlength=count).argsort(descending=True, stable=True)
    labels = nearest.new_full((size,), -1).index_copy_(0, spectrum.nodes, by_size.argsort()[nearest])
    return Clusters(spectrum, labels, centres[by_size])


def _spread_out(points: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """Greedy k-means++: each centre is the best of a few points drawn far from those so far."""
    gaps, chosen = torch.full_like(points[:, 0], 4), []
    for draws in torch.rand(count, 4, generator=generator, device=CPU).to(points.device):
        candidates = torch.searchsorted(gaps.cumsum(0), draws * gaps.sum()).clamp(max=len(points) - 1)
        narrowed = torch.minimum(gaps, (2 - 2 * points[candidates] @ points.T).clamp(min=0))
        best = narrowed.sum(1).argmin()
        gaps = narrowed[best]
        chosen.append(points[candidates[best]])
    return torch.stack(chosen)


def _lloyd(points: Tensor, centres: Tensor, progress: Progress) -> tuple[Tensor, Tensor, float]:
    """Centres, each point's nearest, and the sum of squared distances less a constant."""
    previous = math.inf
    while True:
        progress("Clustering", None)
        distances, nearest = torch.addmm(centres.square().sum(1), points, centres.T, alpha=-2).min(1)
        if not (total := float(distances.sum())) < previous - 1e-6 * len(points):
            return centres, nearest, total
        sizes, previous = nearest.bincount(minlength=len(centres))[:, None], total
        centres = torch.where(sizes > 0, torch.zeros_like(centres).index_add_(0, nearest, points) / sizes, centres)


def agreement(first: Any, second: Any) -> float:
    """Normalised mutual information of two labellings, over the nodes that have both."""
    both = (first >= 0) & (second >= 0)
    if not both.any():
        return 0.0
    joint = scipy.sparse.csr_array((np.ones(both.sum()), (first[both], second[both]))) / both.sum()
    rows, columns, cells = (-(p[p > 0] * np.log(p[p > 0])).sum() for p in (joint.sum(1), joint.sum(0), joint.data))
    return float(2 * (rows + columns - cells) / (rows + columns)) if rows + columns else 1.0
