"""A plane of two inputs: how the network divides it, and how each layer bends it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..devices import CPU, to_host
from ..products import top_eigenpairs
from ..readers.words import Array
from .data import Split
from .layers import Network

_FIELD, _LINES, _ALONG = 128, 13, 60  # cells a side; grid lines each way, and points along one
_MOST_POINTS = 3000


@dataclass(frozen=True, eq=False)
class Plane:
    title: str
    points: Array  # (n, 2), in a square from 0 to 1
    kinds: Array  # each point's class; all 0 for numbers
    classes: Sequence[str]
    axes: Sequence[str] = ()
    field: Array | None = None  # (y, x, 2): the likeliest class and its lead over the next
    lines: Array | None = None  # (lines, points, 2)


def boundary(network: Network, data: Split) -> Plane:
    low, size = _bounds(data.x)
    steps = (torch.arange(_FIELD, device=low.device) + 0.5) / _FIELD
    chances = network.outputs(low + size * torch.cartesian_prod(steps, steps).flip(1)).softmax(1).topk(2)
    field = torch.stack([chances.indices[:, 0].float(), chances.values[:, 0] - chances.values[:, 1]], 1)
    ends = [to_host(end) * data.scaling.scale[:2] + data.scaling.mean[:2] for end in (low, low + size)]
    axes = [
        f"{name}, from {first:.3g} to {last:.3g}"
        for name, first, last in zip(data.rows.inputs or "xy", *ends, strict=True)
    ]
    points, kinds = _some(data)
    title = "" if len(points) == len(data.x) else f"{len(points):,} of {len(data.x):,} training rows"
    return Plane(
        title,
        to_host((points - low) / size),
        kinds,
        data.rows.classes or (),
        axes,
        to_host(field.view(_FIELD, _FIELD, 2)),
    )


def bendings(network: Network, data: Split) -> list[Plane]:
    """A wider layer is seen along the two directions in which it spreads the grid most."""
    low, size = _bounds(data.x)
    lines = torch.cartesian_prod(*(torch.linspace(0, 1, count, device=low.device) for count in (_LINES, _ALONG)))
    grid, (points, kinds) = low + size * torch.cat([lines, lines.flip(1)]), _some(data)
    forward, planes = network.forward(torch.cat([grid, points])), []
    for layer, values in enumerate([*forward.inputs, forward.sums[-1]]):
        flat = _flattened(values.to(CPU))
        corner, extent = _bounds(flat)
        placed = to_host((flat - corner) / extent)
        title = "input" if not layer else "output" if layer == len(network.weights) else f"after layer {layer - 1}"
        title += f": 2 of {values.shape[1]} directions" * (values.shape[1] > 2)
        planes.append(
            Plane(
                title,
                placed[len(grid) :],
                kinds,
                data.rows.classes or (),
                lines=placed[: len(grid)].reshape(-1, _ALONG, 2),
            )
        )
    return planes


def _flattened(values: Tensor) -> Tensor:
    if values.shape[1] <= 2:
        return torch.nn.functional.pad(values, (0, 2 - values.shape[1]))
    centred = (values - values.mean(0)).double()
    directions = top_eigenpairs(centred.T @ centred, 2)[1]
    return centred @ (directions * directions.sum(0).sign())


def _bounds(points: Tensor) -> tuple[Tensor, Tensor]:
    low, high = points.aminmax(dim=0)
    size = (high - low).clamp(min=1e-9)
    return low - 0.04 * size, 1.08 * size


def _some(data: Split) -> tuple[Tensor, Array]:
    stride = -(-len(data.x) // _MOST_POINTS)
    points = data.x[::stride]
    return points, to_host(data.y[::stride]) if data.rows.classes else np.zeros(len(points), int)
