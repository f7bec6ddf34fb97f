"""A mesh as the GPU gets it: float32, about its own centre and of radius 1, so that no digits are lost."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..devices import CPU, seeded, to_host
from ..progress import Progress
from ..readers.words import Array
from .mesh import Mesh
from .transforms import scaling, translation

_COARSEST = 8000  # primitives; about the fewest that keep a shape recognisable
_BAND = 1 << 19


@dataclass(frozen=True)
class Level:
    positions: Array  # (n, 3) float32
    normals: Array | None  # (n, 3) float32; none in a point cloud
    colours: Array | None  # (n, 3) float32
    faces: Array  # (triangles, 3) uint32

    @property
    def primitives(self) -> int:
        return len(self.faces) or len(self.positions)


@dataclass(frozen=True, eq=False)
class Drawable:
    positions: Tensor  # of the whole mesh
    faces: Tensor  # int32
    levels: list[Level]  # the whole mesh, then ever coarser stand-ins for it
    to_local: Tensor  # (4, 4): from these positions back to the file's coordinates


def drawable(mesh: Mesh, progress: Progress) -> Drawable:
    positions, faces = (mesh.local - mesh.centre).div_(mesh.radius).float(), mesh.faces.int()
    parts = [(positions, mesh.colours, faces)]
    if len(faces):
        cell = 2 * _typical_edge(positions, faces)
        while len(parts[-1][2]) > _COARSEST and cell < 0.5:
            progress("Making lighter copies for dragging", 1 - len(parts[-1][2]) / len(faces))
            merged = _clustered(*parts[-1], cell)
            if 0 < len(merged[2]) < 0.7 * len(parts[-1][2]):
                parts.append(merged)
            cell *= 1.6
    else:
        order = torch.randperm(len(positions), generator=seeded(0), device=CPU).to(positions.device)
        while len(order) > _COARSEST:
            order = order[: len(order) // 2]
            progress("Making lighter copies for dragging", 1 - len(order) / len(positions))
            parts.append((positions[order], None if mesh.colours is None else mesh.colours[order], faces))
    levels = [
        Level(
            to_host(points),
            to_host(vertex_normals(points, triangles, progress)) if len(triangles) else None,
            None if colours is None else to_host(colours),
            to_host(triangles).view(np.uint32),
        )
        for points, colours, triangles in parts
    ]
    return Drawable(
        positions, faces, levels, translation(mesh.centre) @ scaling(torch.full_like(mesh.centre, mesh.radius))
    )


def vertex_normals(positions: Tensor, faces: Tensor, progress: Progress) -> Tensor:
    """The mean of the normals of the triangles around each vertex, weighted by area."""
    normals: Tensor = positions.new_zeros(
        3, len(positions)
    )  # an axis at a time scatters much faster than a row at a time
    for start in range(0, len(faces), _BAND):
        progress("Finding normals", start / len(faces))
        corners = faces[start : start + _BAND].T.contiguous()
        a, b, c = (positions.index_select(0, corner) for corner in corners)
        for total, area in zip(normals, torch.linalg.cross(b - a, c - a).T, strict=True):
            total.index_add_(0, corners.flatten(), area.repeat(3))
    normals.div_(normals.square().sum(0).sqrt().clamp(min=1e-30))
    return normals.T.contiguous()


def _typical_edge(positions: Tensor, faces: Tensor) -> float:
    some = positions[faces[:: max(1, len(faces) // 4096)].long()]
    return max(float((some - some.roll(1, dims=1)).norm(dim=2).median()), 1e-5)


def _clustered(
    positions: Tensor, colours: Tensor | None, faces: Tensor, cell: float
) -> tuple[Tensor, Tensor | None, Tensor]:
    """Merge the vertices in each cell of a grid, and drop the triangles that this flattens."""
    x, y, z = ((positions + 1.001) / cell).long().T
    _, cluster, sizes = ((x << 42) | (y << 21) | z).unique(return_inverse=True, return_counts=True)

    def means(values: Tensor) -> Tensor:
        return torch.stack([cluster.bincount(axis.contiguous()) / sizes for axis in values.T], dim=1).float()

    merged = cluster.int().index_select(0, faces.flatten()).view(-1, 3)
    a, b, c = merged.T
    return means(positions), None if colours is None else means(colours), merged[(a != b) & (b != c) & (c != a)]
