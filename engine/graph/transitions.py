"""A graph as the matrix of a random walk along its links."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from ..devices import sparse_rows
from ..readers.words import Array


@dataclass(frozen=True)
class Transitions:
    matrix: Tensor  # sparse (n, n): entry [i, j] is the chance of stepping from j to i
    out_weight: Tensor  # (n,), zero for a node without out-links

    @classmethod
    def of(
        cls, size: int, sources: Array, targets: Array, weights: Array | None, directed: bool, device: torch.device
    ) -> Self:
        """Parallel edges add up. An undirected edge runs both ways, and an undirected loop counts once."""
        weights = np.ones(len(sources)) if weights is None else weights / (weights.max() or 1)  # sums must not overflow
        if not directed:
            back = sources != targets
            sources, targets = (np.concatenate([sources, targets[back]]), np.concatenate([targets, sources[back]]))
            weights = np.concatenate([weights, weights[back]])
        links = scipy.sparse.csr_array((weights, (targets, sources)), shape=(size, size))
        links.eliminate_zeros()
        out_weight = np.bincount(sources, weights, size)
        parts = (links.indptr, links.indices, links.data / out_weight[links.indices], out_weight)
        starts, columns, chances, totals = (torch.from_numpy(part).to(device) for part in parts)
        return cls(sparse_rows(starts, columns, chances, size), totals)

    def __len__(self) -> int:
        return len(self.out_weight)

    def in_links(self, node: int) -> tuple[Tensor, Tensor]:
        """The nodes that link to this one, and the chance that each steps here."""
        start, stop = self.matrix.crow_indices()[node : node + 2].tolist()
        return self.matrix.col_indices()[start:stop].long(), self.matrix.values()[start:stop]
