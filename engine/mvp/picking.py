"""The vertex under the pointer."""

import torch
from torch import Tensor

from .drawable import Drawable

_REACH = 12  # pixels from a vertex, where no triangle is hit
_STACKED = 2  # points this much farther from the pointer than the nearest count as lying behind one another


def pick(
    drawable: Drawable,
    matrix: Tensor,
    point: tuple[float, float],
    half_size: tuple[float, float],
    with_faces: bool,
    winding: int = 0,
    nearer: float = -1,
) -> int | None:
    """`matrix` takes the file's coordinates to OpenGL's clip space, in which `point` lies after the divide.

    `half_size` is the picture's in pixels, `winding` is what culling keeps, and `nearer` the way that depth goes.
    """
    x, y, z, w = matrix @ drawable.to_local
    # Rows that give each vertex's offset from the pointer in pixels, times w.
    rows = torch.stack([half_size[0] * (x - point[0] * w), half_size[1] * (y - point[1] * w), z, w]).float()
    across, up, depth, w = torch.addmm(rows[:, 3:], rows[:, :3], drawable.positions.T)

    candidates = _hit_corners(drawable.faces, across, up, depth, w, winding, nearer) if with_faces else None
    is_hit = candidates is not None
    if candidates is None:
        candidates = ((across.abs() < _REACH * w) & (up.abs() < _REACH * w) & (depth.abs() <= w)).nonzero()[:, 0]
    candidates = candidates[w[candidates] > 0]
    if not len(candidates):
        return None
    pixels = torch.hypot(across[candidates], up[candidates]) / w[candidates]
    if is_hit:
        return int(candidates[pixels.argmin()])
    stacked = candidates[pixels <= pixels.min() + _STACKED]
    return int(stacked[(nearer * depth[stacked] / w[stacked]).argmax()])


def _hit_corners(
    faces: Tensor, across: Tensor, up: Tensor, depth: Tensor, w: Tensor, winding: int, nearer: float
) -> Tensor | None:
    """The corners of the nearest triangle under the pointer."""
    # Such a triangle has corners on both sides of the pointer, both ways: all four bits.
    sides = (across > 0).byte().add_(1).bitwise_or_((up > 0).byte().add_(1).mul_(4))
    seen = sides.index_select(0, faces.flatten()).view(-1, 3)
    faces = faces[(seen[:, 0] | seen[:, 1] | seen[:, 2]) == 15].long()
    weights = torch.linalg.cross(across[faces].double(), up[faces].double())  # barycentric, up to a factor
    total = weights.sum(1, keepdim=True)
    weights = weights / total
    hit_w, hit_depth = (weights * w[faces]).sum(1), (weights * depth[faces]).sum(1)
    is_hit = (weights >= 0).all(1) & (hit_depth.abs() <= hit_w) & (winding * total[:, 0] >= 0)
    if not is_hit.any():
        return None
    return faces[is_hit][(nearer * hit_depth / hit_w)[is_hit].argmax()]
