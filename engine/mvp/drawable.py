"""A mesh as the GPU gets it: float32, about its own centre and of radius 1, so that no digits are lost."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..devices import to_host
from ..progress import Progress
from ..readers.words import Array
from .mesh import Mesh
from .transforms import scaling, translation


@dataclass(frozen=True)
class Level:
    positions: Array  # (n, 3) float32
    normals: Array  # (n, 3) float32
    faces: Array  # (triangles, 3) uint32

    @property
    def primitives(self) -> int:
        return len(self.faces) or len(self.positions)


@dataclass(frozen=True, eq=False)
class Drawable:
    levels: list[Level]  # the whole mesh first
    to_local: Tensor  # (4, 4): from these positions back to the file's coordinates


def drawable(mesh: Mesh, progress: Progress) -> Drawable:
    progress("Finding normals", None)
    positions = ((mesh.local - mesh.centre) / mesh.radius).float()
    whole = Level(
        to_host(positions), to_host(vertex_normals(positions, mesh.faces)), to_host(mesh.faces).astype(np.uint32)
    )
    return Drawable([whole], translation(mesh.centre) @ scaling(torch.full_like(mesh.centre, mesh.radius)))


def vertex_normals(positions: Tensor, faces: Tensor) -> Tensor:
    """The mean of the normals of the triangles around each vertex, weighted by area."""
    a, b, c = (positions.index_select(0, corner) for corner in faces.T)
    areas = torch.linalg.cross(b - a, c - a)
    normals = torch.zeros_like(positions)
    for corner in faces.T:
        normals.index_add_(0, corner, areas)
    return torch.nn.functional.normalize(normals, eps=1e-30)
