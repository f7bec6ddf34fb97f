"""Labelled rows of numbers, wherever they came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import pyarrow as pa
import pyarrow.compute as pc
from torch import Tensor

from ..names import Names
from ..preview import Preview


@dataclass(frozen=True, eq=False)
class Vectors:
    x: Tensor  # (rows, dimensions)
    labels: Names
    noun: Literal["vector", "token", "row", "line"] = "vector"
    attributes: Mapping[str, Names] = field(default_factory=dict)
    columns: Sequence[str] | None = None  # the dimensions' own names
    notes: tuple[str, ...] = ()
    facts: Mapping[str, str] = field(default_factory=dict)  # for the window
    summary: Mapping[str, Any] = field(default_factory=dict)  # for --json
    understood: Mapping[str, Any] = field(default_factory=dict)  # the settings that apply to this source
    preview: Preview | None = None
    tokenize: Callable[[str], list[int]] | None = None
    embed: Callable[[str], Tensor] | None = None
    topics: Sequence[tuple[int, float, str]] = ()  # of LSA: number, singular value and terms
    raw: Tensor | None = None  # x before it was standardised

    @cached_property
    def shown(self) -> Names:
        """The labels, with a token's spaces made visible, and a row's number where they repeat."""
        labels = self.labels.array
        if self.noun == "row" and len(pc.unique(labels[:2000])) < len(labels[:2000]):
            return Names(
                pc.binary_join_element_wise(labels, Names.numbered(len(labels)).array, pa.scalar(" #", labels.type))
            )
        for gap, sign in zip(" \n\t\r", "␣↵⇥␍", strict=True) if self.noun == "token" else ():
            labels = pc.replace_substring(labels, gap, sign)
        return self.labels if labels is self.labels.array else Names(labels)

    def title_of(self, dimension: int) -> str:
        return self.columns[dimension] if self.columns else f"dimension {dimension}"

    def standardised(self) -> Self:
        """A column that never changes becomes zeros."""
        mean, spread = self.x.mean(0), self.x.std(0, correction=0)
        spread = spread.masked_fill(self.x.amin(0) == self.x.amax(0), float("inf"))
        inner = self.embed
        embed = (lambda text: (inner(text).to(mean) - mean) / spread) if inner else None
        return replace(self, x=(self.x - mean).div_(spread), raw=self.x, embed=embed)
