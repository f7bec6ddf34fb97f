"""Every row's nearest rows, exactly."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .devices import to_host
from .products import linear
from .progress import Progress

_PAIRS_AT_ONCE = 1 << 24


def nearest_rows(x: Tensor, count: int, progress: Progress) -> tuple[NDArray[Any], NDArray[Any]]:
    """(rows, count): who they are, the nearest first, and their Euclidean distances."""
    squares, size, found = x.square().sum(1), max(_PAIRS_AT_ONCE // len(x), 1), []
    for start in range(0, len(x), size):
        progress("Finding neighbours", start / len(x))
        gaps = linear(-2 * x[start : start + size], x, squares)  # ‖a − b‖² less ‖a‖²
        gaps.diagonal(start).fill_(torch.inf)
        near, rows = gaps.topk(count, largest=False)
        distances = (near + squares[start : start + size, None]).clamp(min=0).sqrt()
        found.append((to_host(rows), to_host(distances).astype(float)))
    rows_parts, distance_parts = zip(*found, strict=True)
    return np.concatenate(rows_parts), np.concatenate(distance_parts)
