"""Where a graph's nodes go, and the lines between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from ..devices import to_host
from ..readers.edges import EdgeList
from ..readers.words import Array
from .edits import Edited
from .layout import ForceLayout, Positions, fitted

_GOLDEN_ANGLE = 2.399963


def positions_in(edges: EdgeList, dimensions: int) -> Array | None:
    """The file's own, if every node has them and they differ."""
    try:
        axes = [
            pc.cast(edges.attributes[axis].array, pa.float64()).to_numpy(zero_copy_only=False)
            for axis in "xyz"[:dimensions]
        ]
    except (KeyError, pa.ArrowInvalid):
        return None
    points = np.stack(axes, axis=1)
    if not np.isfinite(points).all() or not np.ptp(points[:, -1]):
        return None
    return to_host(fitted(torch.from_numpy(points), draws_in=False).float())


@dataclass(frozen=True, eq=False)
class Drawing:
    """Nodes keep their places through edits: it is the graph before them that is laid out."""

    graph: Edited
    placing: ForceLayout | Array | None  # None when no node of the file is left
    dimensions: int
    follows_edits: bool  # unless the edited graph was asked for

    @cached_property
    def lines(self) -> Array:
        """(edges, 2), shuffled so that any first part is a fair sample."""
        edges = self.graph.edges
        lines = np.stack([edges.sources, edges.targets], axis=1).astype(np.uint32)
        np.random.default_rng(0).shuffle(lines.view(np.uint64)[:, 0])
        return lines

    def points(self, state: Positions | None) -> Array | None:
        """None until the layout has begun."""
        placing, origin = self.placing, self.graph.origin
        if isinstance(placing, ForceLayout):
            if state is None or state.fitted is None or len(state.fitted) != len(placing.edges.names):
                return None
            origin = None if self.follows_edits else origin
            placing = to_host(state.fitted)
        if origin is None:
            return placing
        points, new = np.zeros((len(origin), self.dimensions), np.float32), np.flatnonzero(origin < 0)
        if placing is not None:
            points[origin >= 0] = placing[origin[origin >= 0]]
        turns = _GOLDEN_ANGLE * np.arange(len(new))
        points[new, :2] = 0.9 * np.stack([np.sin(turns), np.cos(turns)], axis=1)
        for node, place in self.graph.places.items():
            points[node, :2] = place
        return points
