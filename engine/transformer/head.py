"""One attention head. Its map is computed for the rows that are asked for, and never stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

_BAND_CELLS = 1 << 20
EVERY = slice(None)


def bands(shape: tuple[int, int], rows: slice = EVERY) -> Iterator[slice]:
    """The rows, a few at a time, so that memory grows with the length and not with its square."""
    start, stop, _ = rows.indices(shape[0])
    height = min(max(64, _BAND_CELLS // shape[1]), 256)
    return (slice(top, min(top + height, stop)) for top in range(start, stop, height))


@dataclass(frozen=True)
class Mask:
    """Query i may look at keys first[i] ≤ j < stop[i]. That covers causal masks and sliding windows."""

    first: Tensor
    stop: Tensor
    exceptions: Tensor | None = None  # (queries, keys), for a mask with gaps

    @classmethod
    def causal(cls, queries: int, device: torch.device) -> Self:
        stop = torch.arange(1, queries + 1, device=device)
        return cls(torch.zeros_like(stop), stop)

    @classmethod
    def of(cls, allowed: Tensor) -> Self:
        flags = allowed.view(torch.uint8)
        first, stop = flags.argmax(1), flags.shape[1] - flags.flip(1).argmax(1)
        return cls(first, stop, None if allowed.count_nonzero(1).equal(stop - first) else allowed)

    def of_rows(self, rows: slice) -> Self:
        return type(self)(self.first[rows], self.stop[rows], None if self.exceptions is None else self.exceptions[rows])

    def hidden(self, rows: slice, columns: range) -> Tensor:
        if self.exceptions is not None:
            return ~self.exceptions[rows, columns.start : columns.stop]
        keys = torch.arange(columns.start, columns.stop, device=self.first.device)
        return (keys < self.first[rows, None]) | (keys >= self.stop[rows, None])


@dataclass(frozen=True)
class Head:
    q: Tensor  # (queries, d)
    k: Tensor  # (keys, d)
    v: Tensor | None  # (keys, dv)
    scale: float  # usually 1/√d
    mask: Mask | None = None
    bias: Tensor | None = None  # (queries, keys), as T5 adds for position
    soft_cap: float | None = None
    sink: float | None = None  # a score that takes a share of the softmax and gives no value
    temperature: float = 1.0
    masks_after: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.q), len(self.k)

    def raw_scores(self, rows: slice, columns: slice = EVERY) -> Tensor:
        """QKᵀ/√d, and whatever else this model does to it before the mask."""
        scores = (self.q[rows] * self.scale) @ self.k[columns].T  # (rows, columns)
        if self.soft_cap:
            scores = self.soft_cap * (scores / self.soft_cap).tanh()
        if self.bias is not None:
            scores += self.bias[rows, columns]
        return scores if self.temperature == 1 else scores / self.temperature

    def scores(self, rows: slice, columns: slice = EVERY, masked: float = -torch.inf) -> Tensor:
        return self._masked(self.raw_scores(rows, columns), rows, columns, masked)

    def weights(self, rows: slice, columns: slice = EVERY, masked: float = 0.0) -> Tensor:
        """softmax(QKᵀ/√d + mask): how much each query attends to each key."""
        wanted, top = range(len(self.k))[columns], rows.indices(len(self.q))[0]
        weights = self.q.new_full((len(self.q[rows]), len(wanted)), masked)
        for band in bands(self.shape, rows):
            seen = self.keys_seen(band)
            start, stop = max(seen.start, wanted.start), min(seen.stop, wanted.stop)
            if start < stop:
                shares = self._softmax(band, seen)[:, start - seen.start : stop - seen.start]
                shares = (
                    self._masked(shares, band, slice(start, stop), masked) if masked or self.masks_after else shares
                )
                weights[band.start - top : band.stop - top, start - wanted.start : stop - wanted.start] = shares
        return weights

    def _softmax(self, rows: slice, keys: slice) -> Tensor:
        scores = self.raw_scores(rows, keys) if self.masks_after else self.scores(rows, keys)
        if self.sink is None:
            return scores.softmax(dim=-1)
        return torch.nn.functional.pad(scores, (0, 1), value=self.sink / self.temperature).softmax(dim=-1)[:, :-1]

    def keys_seen(self, rows: slice) -> slice:
        """Keys that no row may look at need no scores, which halves the work under a causal mask."""
        if self.mask is None or self.masks_after:
            return slice(0, len(self.k))
        return slice(int(self.mask.first[rows].min()), min(int(self.mask.stop[rows].max()), len(self.k)))

    def _masked(self, values: Tensor, rows: slice, columns: slice, fill: float) -> Tensor:
        if self.mask is None:
            return values
        keys = range(len(self.k))[columns]
        if self.mask.exceptions is None and int(self.mask.first[rows].max()) <= keys.start:
            keys = range(
                min(max(keys.start, int(self.mask.stop[rows].min())), keys.stop), keys.stop
            )  # all see the rest
        values[:, values.shape[1] - len(keys) :].masked_fill_(self.mask.hidden(rows, keys), fill)
        return values


@dataclass(frozen=True)
class StoredMap:
    """A map that came ready-made, or that is no single head's."""

    values: Tensor

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def weights(self, rows: slice, columns: slice = EVERY, masked: float = 0.0) -> Tensor:
        return self.values[rows, columns].float()


@dataclass(frozen=True)
class MeanMap:
    heads: list[Head | StoredMap]

    @property
    def shape(self) -> tuple[int, int]:
        return self.heads[0].shape

    def weights(self, rows: slice, columns: slice = EVERY, masked: float = 0.0) -> Tensor:
        total = self.heads[0].weights(rows, columns, masked)
        for head in self.heads[1:]:
            total = total + head.weights(rows, columns)
        return total / len(self.heads)


Map = Head | StoredMap | MeanMap
