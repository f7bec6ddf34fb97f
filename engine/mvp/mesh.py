"""A mesh on the device, with its bounding sphere."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ..readers.polygons import MeshFile


@dataclass(frozen=True, eq=False)
class Mesh:
    local: Tensor  # (n, 3) float64
    faces: Tensor  # (triangles, 3)
    centre: Tensor  # (3,)
    radius: float

    @classmethod
    def of(cls, file: MeshFile, device: torch.device) -> Self:
        local, faces = (torch.from_numpy(values).to(device) for values in (file.vertices, file.faces))
        low, high = (torch.stack(ends) for ends in zip(*(axis.aminmax() for axis in local.T), strict=True))
        centre = (low + high) / 2
        return cls(local, faces, centre, float((local - centre).norm(dim=1).max()) or 1.0)
