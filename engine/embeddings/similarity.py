"""The cosines among a few rows or words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from ..matrix import Axis, Matrix, dense
from ..names import Names, listed_in
from ..readers.words import Array
from .search import Found, Space

MOST_ROWS = 20_000
_OPENING_ROWS = 24


@dataclass(frozen=True, eq=False)
class Comparison:
    title: str
    names: Sequence[str]
    rows: Tensor  # centred if cosines are

    @classmethod
    def of(cls, space: Space, words: str | None, lasso: Array | None, found: Found | None) -> Self | str:
        vectors = space.vectors
        if words:
            listed = listed_in(words.replace("\n", " ")) if "," in words else words.split()
            terms = [space.term(word.strip()) for word in listed if word.strip()] or [space.term(words)]
            return cls(
                "the typed words", [t.word for t in terms], torch.stack([t.vector for t in terms]) - space.origin
            )
        if lasso is not None:
            if len(lasso) > MOST_ROWS:
                return f"The lasso holds {len(lasso):,} rows, and up to {MOST_ROWS:,} can be compared."
            return cls("the lasso", Names(vectors.shown.array.take(lasso)), vectors.x[lasso] - space.origin)
        if found:
            names = [term.word for term in found.terms] + [vectors.shown[row] for row in found.rows.tolist()]
            rows = torch.cat([torch.stack([term.vector for term in found.terms]), vectors.x[found.rows]])
            return cls("the query and its neighbours", names, rows - space.origin)
        return cls("the first rows", vectors.shown[:_OPENING_ROWS], vectors.x[:_OPENING_ROWS] - space.origin)

    @cached_property
    def cosines(self) -> Matrix:
        """NaN for a zero vector."""
        units, axis = self.rows / self.rows.norm(dim=1, keepdim=True), Axis("", len(self.rows), self.names)
        return Matrix("similarity", axis, axis, lambda down, across: units[down] @ units[across].T, (-1, 1), "cosine")

    def values(self, columns: Sequence[str] | None) -> Matrix:
        return dense("values", self.rows, self.cosines.rows, Axis("dimension", self.rows.shape[1], columns))
