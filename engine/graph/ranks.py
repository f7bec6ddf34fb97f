"""Ranks, their order, and how far they have moved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from ..devices import to_host
from ..readers.words import Array
from .pagerank import Surfer


@dataclass(frozen=True, eq=False)
class Ranks:
    surfer: Surfer
    values: Tensor  # (nodes,) float64

    @cached_property
    def order(self) -> Array:
        """Nodes from the highest rank to the lowest."""
        return to_host(self.values.argsort(descending=True, stable=True))

    @cached_property
    def places(self) -> Array:
        """From 1. Ranks that differ by no more than rounding share a place."""
        falling, places = to_host(self.values)[self.order], np.empty_like(self.order)
        is_first = np.append(True, falling[1:] < falling[:-1] * (1 - 1e-9))
        places[self.order] = 1 + np.maximum.accumulate(np.arange(len(falling)) * is_first)
        return places


@dataclass(frozen=True)
class Shift:
    """From the graph before its edits, with restarts anywhere."""

    ranks: Array
    places: Array  # upwards; 0 for a new node
