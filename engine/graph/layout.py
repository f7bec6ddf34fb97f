"""A force layout. Plain springs untangle the whole; then t-SNE's heavy-tailed forces draw the communities apart."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from ..devices import CPU, seeded, sparse_rows, with_values
from ..readers.edges import EdgeList

_EXACT_NODES = 600  # up to here every node pushes every other
_BAND_CELLS = 1 << 18
_SPRING, _FAR, _NEAR, _GRAVITY = 0.02, 0.02, 2.0, 0.02


@dataclass(frozen=True)
class Positions:
    step: int
    points: Tensor | None = None  # (nodes, 2 or 3); None until the first step has placed them
    velocity: Tensor | None = None
    fitted: Tensor | None = None


def fitted(points: Tensor, draws_in: bool = True) -> Tensor:
    """The points in −1…1. Stragglers are drawn in, or the core would shrink to a dot."""
    if draws_in:
        points = points - points.mean(0)
        radius = points.norm(dim=1, keepdim=True).clamp(min=1e-9)
        core = 1.4 * radius.square().mean().sqrt()
        points = (
            points
            * (radius.clamp(max=core) + 0.3 * core * ((radius - core).clamp(min=0) / (0.3 * core)).log1p())
            / radius
        )
    low, high = points.amin(0), points.amax(0)
    return (points - (low + high) / 2) / ((high - low).max() / 2).clamp(min=1e-30)


@dataclass(frozen=True, eq=False)
class ForceLayout:
    edges: EdgeList
    dimensions: int
    device: torch.device

    title = "Laying out"
    pace = 0.0

    @property
    def key(self) -> "ForceLayout":
        return self

    @property
    def steps(self) -> int:
        return 300 if len(self.edges.names) <= _EXACT_NODES else 160

    @cached_property
    def _links(self) -> tuple[Tensor, Tensor]:
        """Springs, stiffer where either end has few; and the row of each entry."""
        size, apart = len(self.edges.names), self.edges.sources != self.edges.targets
        ends = self.edges.sources[apart], self.edges.targets[apart]
        links = scipy.sparse.csr_array((np.ones(len(ends[0]), bool), ends), shape=(size, size))
        links = (links + links.T).tocsr()
        degrees = np.diff(links.indptr)
        rows, halves = (
            np.repeat(np.arange(size, dtype=np.int32), degrees),
            0.5 / np.maximum(degrees, 1, dtype=np.float32),
        )
        links.data = halves[rows] + halves[links.indices]
        return sparse_rows(links, self.device), torch.from_numpy(rows).to(self.device)

    def start(self) -> Positions:
        return Positions(0)

    def advance(self, state: Positions) -> Positions:
        x = self._untangled() if state.points is None else state.points
        done = state.step / self.steps
        tail = min(max((done - 0.2) / 0.3, 0), 1)  # from springs to heavy tails
        pull, stiffness = self._pull(x, tail)
        push, crowding = self._push(x, tail, state.step)
        gravity = _GRAVITY * (_SPRING + (1 - tail) / 2) * (x.mean(0) - x)  # holds loose pieces near
        move = (pull + push + gravity) / (stiffness + crowding / 2 + 0.05) * min(1, 4 * (1 - done))
        velocity = move if state.velocity is None else move.add_(state.velocity, alpha=0.8 * (1 - done**4))
        return Positions(state.step + 1, x + velocity, velocity, fitted(x + velocity))

    def _untangled(self) -> Tensor:
        """Random places, averaged over neighbours again and again, tend to the Laplacian's low eigenvectors."""
        springs, size = self._links[0], len(self.edges.names)
        noise = torch.randn(size, self.dimensions, generator=seeded(0), device=CPU).to(self.device)
        x, total = noise, springs @ noise.new_ones(size, 1)
        for _ in range(min(max(5_000_000 // (len(springs.values()) + size), 8), 200)):
            x = (x * total + springs @ x) / (2 * total).clamp(min=1e-9)
        x = x - x.mean(0)
        axes = torch.linalg.svd(x.cpu(), full_matrices=False).U.to(self.device) if size > self.dimensions else x
        return math.sqrt(size) / 10 * ((math.sqrt(size) * axes).clamp(-3, 3) + 0.1 * noise)

    def _pull(self, x: Tensor, tail: float) -> tuple[Tensor, Tensor]:
        """Σⱼ kᵢⱼ (xⱼ − xᵢ) over the neighbours, and Σⱼ kᵢⱼ."""
        springs, rows = self._links
        if tail:
            squared = torch.ones_like(springs.values())  # 1 + ‖xᵢ − xⱼ‖²; one axis at a time gathers far faster
            for axis in x.T.contiguous():
                gap = axis.index_select(0, rows).sub_(axis.index_select(0, springs.col_indices()))
                squared.addcmul_(gap, gap)
            stiffness = squared.reciprocal_().mul_(tail).add_(_SPRING + (1 - tail) / 2)
            springs = with_values(springs, stiffness.mul_(springs.values()))
        sums = (springs @ _with_ones(x)) * (1 if tail else _SPRING + 0.5)
        return sums[:, :-1] - x * sums[:, -1:], sums[:, -1:]

    def _push(self, x: Tensor, tail: float, step: int) -> tuple[Tensor, Tensor]:
        """The mean of kᵢⱼ (xᵢ − xⱼ) over all nodes, or over a fresh sample of them, and the mean of kᵢⱼ.

        With q = 1 / (1 + ‖xᵢ − xⱼ‖²), k has a far part in q and a near part in q².
        """
        pushers = x
        if len(x) > _EXACT_NODES:
            count = 256 if len(x) < 100_000 else 96
            pushers = x[torch.randint(len(x), (count,), generator=seeded(step), device=CPU).to(x.device)]
        lifted = torch.cat([_with_ones(x), x.square().sum(1, keepdim=True)], dim=1)
        against = _with_ones(torch.cat([-2 * pushers, 1 + pushers.square().sum(1, keepdim=True)], dim=1)).T
        weights = _with_ones(pushers).T / len(pushers)
        far, near = x.new_empty(2, self.dimensions + 1, len(x))
        band = len(x) if x.device.type != "cpu" and len(x) < 1 << 20 else _BAND_CELLS // len(pushers)
        for start in range(0, len(x), band):
            q = (against.T @ lifted[start : start + band].T).clamp_(min=1).reciprocal_()  # (pushers, band)
            far[:, start : start + band] = weights @ q
            near[:, start : start + band] = weights @ q.square_()
        sums = (_FAR * math.sqrt(len(x)) * far + _NEAR * tail / far[-1].mean() * near).T
        return x * sums[:, -1:] - sums[:, :-1], sums[:, -1:]


def _with_ones(x: Tensor) -> Tensor:
    return torch.nn.functional.pad(x, (0, 1), value=1)
