"""A graph as the matrix of a random walk along its links."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from ..devices import sparse_rows
from ..readers.edges import EdgeList
from ..readers.words import Array


@dataclass(frozen=True)
class Rules:
    directed: bool
    keeps_mixed: bool = True  # the undirected edges of a mixed graph run both ways
    loops_twice: bool = False

    def returning(self, edges: EdgeList) -> Array | None:
        """Which edges also run backwards."""
        if self.directed and not (self.keeps_mixed and edges.two_way is not None):
            return None
        back: Array = (edges.sources != edges.targets) | self.loops_twice
        return back & edges.two_way if self.directed and edges.two_way is not None else back


@dataclass(frozen=True, eq=False)
class Transitions:
    matrix: Tensor  # sparse (n, n): entry [i, j] is the chance of stepping from j to i
    out_weight: Tensor  # (n,), zero for a node without out-links
    on_host: Any  # the same matrix in SciPy; on the CPU they share their memory

    @classmethod
    def of(cls, edges: EdgeList, rules: Rules, device: torch.device) -> Self:
        """Parallel edges add up."""
        size, sources, targets, weights = len(edges.names), edges.sources, edges.targets, edges.weights
        # Counts take half the memory of weights, and weights are scaled so that their sums cannot overflow.
        weights = np.ones(len(sources), np.int32) if weights is None else weights / (weights.max(initial=0) or 1)
        if (back := rules.returning(edges)) is not None:
            sources, targets = (np.concatenate([sources, targets[back]]), np.concatenate([targets, sources[back]]))
            weights = np.concatenate([weights, weights[back]])
        links = scipy.sparse.csr_array((weights, (targets, sources)), shape=(size, size))
        if edges.weights is not None:
            links.eliminate_zeros()
        out_weight = np.bincount(sources, None if edges.weights is None else weights, size).astype(np.float64)
        chances = out_weight.take(links.indices)
        links.data = np.divide(links.data, chances, out=chances)
        return cls(sparse_rows(links, device), torch.from_numpy(out_weight).to(device), links)

    def __len__(self) -> int:
        return len(self.out_weight)

    @cached_property
    def stranded(self) -> Tensor:
        """The nodes without out-links."""
        return (self.out_weight == 0).nonzero()[:, 0]

    def in_links(self, node: int) -> tuple[Tensor, Tensor]:
        """The nodes that link to this one, and the chance that each steps here."""
        start, stop = self.on_host.indptr[node : node + 2].tolist()
        return self.matrix.col_indices()[start:stop].long(), self.matrix.values()[start:stop]

    def out_links(self, node: int) -> Array:
        receivers: Array = self.on_host.indptr.searchsorted(np.flatnonzero(self.on_host.indices == node), "right") - 1
        return receivers

    def symmetric(self) -> Any:
        """The weights with direction ignored: (A + Aᵀ)/2, in SciPy."""
        links = self.on_host.copy()
        links.data *= self.out_weight.numpy(force=True)[links.indices]
        return ((links + links.T) / 2).tocsr()
