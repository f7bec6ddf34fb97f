"""R ≈ mean + biases + UVᵀ on the known cells, by alternating least squares."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from ..devices import CPU, require_memory, seeded, sparse_rows, with_values
from .reading import Triples

BIAS_PENALTY = 4.0
_AT_ONCE = 1 << 23  # values


@dataclass(frozen=True, eq=False)
class Known:
    """The training ratings, standardised, as sparse rows of users and of items. Each side ends in an unseen one."""

    triples: Triples
    mean: float
    scale: float
    by_user: Any  # in SciPy
    device: torch.device

    @classmethod
    def of(cls, triples: Triples, users: int, items: int, device: torch.device) -> Self:
        mean, scale = float(triples.values.mean(dtype=np.float64)), float(triples.values.std(dtype=np.float64)) or 1.0
        matrix = scipy.sparse.csr_array(
            ((triples.values - mean) / scale, (triples.users, triples.items)), shape=(users + 1, items + 1)
        )
        return cls(triples, mean, scale, matrix, device)

    @cached_property
    def sides(self) -> tuple[Tensor, Tensor]:
        return sparse_rows(self.by_user, self.device), sparse_rows(self.by_user.T, self.device)

    @cached_property
    def bounds(self) -> tuple[float, float]:
        return float(self.triples.values.min()), float(self.triples.values.max())


@dataclass(frozen=True, eq=False)
class Factors:
    """Each row is a bias and then the factors."""

    step: int
    users: Tensor
    items: Tensor
    errors: tuple[tuple[float, float], ...]  # the training and held-out RMSE at each step
    key: Hashable


def solve(ratings: Tensor, other: Tensor, penalty: float) -> Tensor:
    """For each row r, with x = (1, factors) of the others that it knows: (Σxxᵀ + λI)·w = Σ(r − their bias)·x."""
    size = other.shape[1]
    x = torch.cat([torch.ones_like(other[:, :1]), other[:, 1:]], 1)
    down, across = torch.tril_indices(size, size, device=x.device)
    known = with_values(ratings, torch.ones_like(ratings.values()))
    sums = known @ (x.index_select(1, down) * x.index_select(1, across))  # the lower triangles
    targets = with_values(ratings, ratings.values() - other[:, 0].index_select(0, ratings.col_indices())) @ x
    sums[:, down == across] += x.new_tensor([BIAS_PENALTY, *[penalty] * (size - 1)])
    cells = down.new_empty(size, size)
    cells[down, across] = cells[across, down] = torch.arange(len(down), device=x.device)
    cells = torch.cat([cells, len(down) + torch.arange(size, device=x.device)[:, None]], 1).flatten()
    rows = max(_AT_ONCE // 4 // size**2, 1)
    parts = (torch.cat([part.T, target.T]) for part, target in zip(sums.split(rows), targets.split(rows), strict=True))
    return torch.cat([_eliminated(part.index_select(0, cells).view(size, size + 1, -1)) for part in parts])


def _eliminated(systems: Tensor) -> Tensor:
    """Gaussian elimination on many [A | b] at once, along the last axis: for small ones, many times faster than LAPACK
    one by one. They are positive definite, so no pivoting is needed."""
    size = len(systems)
    for j in range(size):
        systems[j, j + 1 :] /= systems[j, j]
        systems[j + 1 :, j + 1 :].addcmul_(systems[j + 1 :, j, None], systems[j, j + 1 :], value=-1)
    for j in range(size - 1, 0, -1):
        systems[:j, size].addcmul_(systems[:j, j], systems[j, size], value=-1)
    return systems[:, size].T


def predicted(known: Known, users: Tensor, items: Tensor) -> Tensor:
    """For rows of users and of items, in pairs; in the ratings' units, and within their range."""
    standard = users[..., 0] + items[..., 0] + (users[..., 1:] * items[..., 1:]).sum(-1)
    return (known.mean + known.scale * standard).clamp(*known.bounds)


@dataclass(frozen=True, eq=False)
class Als:
    known: Known
    held: Triples
    rank: int
    penalty: float
    seed: int
    steps: int
    is_watched: bool  # whether each sweep's errors are worth finding

    title = "Sweep"
    pace = 0.0

    @property
    def key(self) -> Hashable:
        return self.known, self.held, self.rank, self.penalty, self.seed

    def start(self) -> Factors:
        return self._first

    @cached_property
    def _first(self) -> Factors:
        (users, items), size, device = self.known.by_user.shape, self.rank + 1, self.known.device
        require_memory(8 * (users + items) * size**2, device, f"rank {self.rank} for {users + items:,} users and items")
        first = torch.randn(items, size, generator=seeded(self.seed), device=CPU).mul_(0.3).to(device)
        first[:, 0] = 0
        return self._state(0, first.new_zeros(users, size), first, ())

    def advance(self, state: Factors) -> Factors:
        by_user, by_item = self.known.sides
        users = solve(by_user, state.items, self.penalty)
        return self._state(state.step + 1, users, solve(by_item, users, self.penalty), state.errors)

    def rmse(self, users: Tensor, items: Tensor, triples: Triples) -> float:
        total, size = 0.0, _AT_ONCE // 16 // users.shape[1]
        for start in range(0, len(triples), size):
            parts = (triples.users, triples.items, triples.values)
            who, what, values = (
                torch.from_numpy(np.array(part[start : start + size])).to(users.device) for part in parts
            )
            total += float(
                (predicted(self.known, users.index_select(0, who), items.index_select(0, what)) - values).square().sum()
            )
        return float((total / len(triples)) ** 0.5)

    def _state(self, step: int, users: Tensor, items: Tensor, errors: tuple[tuple[float, float], ...]) -> Factors:
        if self.is_watched or step == self.steps:
            errors += ((self.rmse(users, items, self.known.triples), self.rmse(users, items, self.held)),)
        return Factors(step, users, items, errors, self.key)
