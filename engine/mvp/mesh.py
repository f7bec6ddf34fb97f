"""A mesh on the device, with its bounds."""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ..readers.polygons import FileCamera, MeshFile


@dataclass(frozen=True, eq=False)
class Mesh:
    local: Tensor  # (n, 3) float64
    faces: Tensor  # (triangles, 3)
    colours: Tensor | None  # (n, 3)
    cameras: tuple[FileCamera, ...]
    box_corners: Tensor  # (8, 3)
    centre: Tensor  # (3,)
    radius: float

    @classmethod
    def of(cls, file: MeshFile, device: torch.device) -> Self:
        local, faces = (torch.from_numpy(values).to(device) for values in (file.vertices, file.faces))
        colours = None if file.colours is None else torch.from_numpy(file.colours).to(device)
        corners = torch.cartesian_prod(*(torch.stack(list(axis.aminmax())) for axis in local.T))
        centre = (corners[0] + corners[-1]) / 2
        return cls(
            local, faces, colours, file.cameras, corners, centre, float((local - centre).norm(dim=1).max()) or 1.0
        )

    @property
    def digits(self) -> int:
        """Significant digits that tell vertices apart, however far from the origin the mesh lies."""
        remoteness = float(self.centre.abs().max()) / self.radius
        return 4 if remoteness < 10 else min(6 + math.ceil(math.log10(remoteness)), 15)
