"""The transition matrix for a heatmap. It is never made dense."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..matrix import Axis, Entries, Matrix
from ..names import Names
from ..readers.words import Array
from .transitions import Transitions


def transition_matrix(walk: Transitions, names: Names, order: Array) -> Matrix:
    place = np.empty_like(order)
    place[order] = np.arange(len(order))

    def entries(rows: slice, columns: slice) -> Entries:
        part, (start, stop, _) = walk.on_host[order[rows]].tocoo(), columns.indices(len(order))
        across = place[part.col]
        inside = (start <= across) & (across < stop)
        down, across, values = map(torch.from_numpy, (part.row[inside], across[inside] - start, part.data[inside]))
        return down.long(), across, values

    def block(rows: slice, columns: slice) -> Tensor:
        down, across, values = entries(rows, columns)
        return values.new_zeros(len(order[rows]), len(order[columns])).index_put_((down, across), values)

    labels: Sequence[str] = Names(names.array.take(order))
    axes = Axis("to", len(order), labels), Axis("from", len(order), labels)
    return Matrix("P", *axes, block, (0, 1), "chance", power=1 / 4, entries=entries, leads_from_columns=True)
