"""One attention head. Its map is computed for the rows that are asked for, and never stored."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

_BAND_CELLS = 1 << 21


@dataclass(frozen=True)
class Head:
    q: Tensor  # (queries, d)
    k: Tensor  # (keys, d)
    v: Tensor  # (keys, dv)
    scale: float  # usually 1/√d
    causal: bool
    mask: Tensor | None  # (queries, keys), True where a query may look
    output: Tensor  # (queries, dv), as the model computed it

    def allowed(self, rows: slice, columns: slice) -> Tensor | None:
        if self.mask is not None:
            return self.mask[rows, columns]
        if not self.causal:
            return None
        positions = torch.arange(len(self.k), device=self.q.device)
        return positions[columns] <= positions[rows, None]

    def scores(self, rows: slice, columns: slice = slice(None), masked: float = -torch.inf) -> Tensor:
        """QKᵀ/√d, with `masked` where the query may not look."""
        scores = (self.q[rows] * self.scale) @ self.k[columns].T  # (rows, columns)
        allowed = self.allowed(rows, columns)
        return scores if allowed is None else scores.masked_fill_(~allowed, masked)

    def weights(self, rows: slice, columns: slice = slice(None), masked: float = 0.0) -> Tensor:
        """softmax(QKᵀ/√d + mask): how much each query attends to each key."""
        weights = torch.cat([self.scores(band).softmax(dim=-1)[:, columns].clone() for band in self.bands(rows)])
        allowed = self.allowed(rows, columns) if masked else None
        return weights if allowed is None else weights.masked_fill_(~allowed, masked)

    def bands(self, rows: slice = slice(None)) -> Iterator[slice]:
        """The rows, a few at a time, so that memory grows with the length and not with its square."""
        start, stop, _ = rows.indices(len(self.q))
        height = max(1, _BAND_CELLS // len(self.k))
        return (slice(top, min(top + height, stop)) for top in range(start, stop, height))


@dataclass(frozen=True)
class Layer:
    """All the heads of a layer. With grouped queries, several heads share one K and V."""

    q: Tensor  # (heads, queries, d)
    k: Tensor  # (groups, keys, d)
    v: Tensor  # (groups, keys, dv)
    scale: float
    causal: bool
    mask: Tensor | None  # (1 or heads, queries, keys)
    output: Tensor  # (heads, queries, dv)

    def head(self, index: int) -> Head:
        group = index // (len(self.q) // len(self.k))
        mask = None if self.mask is None else self.mask[index % len(self.mask)]
        q, k, v, output = (x.float() for x in (self.q[index], self.k[group], self.v[group], self.output[index]))
        return Head(q, k, v, self.scale, self.causal, mask, output)


@dataclass(frozen=True)
class Capture:
    """What is kept of one forward pass."""

    token_ids: list[int]
    tokens: list[str]
    layers: list[Layer]
    x: Tensor | None = None  # (tokens, width): the input of the seeded example
