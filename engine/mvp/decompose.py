"""A 4×4 matrix taken apart into the numbers that would build it."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .transforms import affine, rotation, scaling


@dataclass(frozen=True)
class Placement:
    """matrix = translation · rotation · stretch"""

    translation: Tensor  # (3,)
    rotation: Tensor  # (3, 3), proper
    stretch: Tensor  # (3, 3) upper triangular: scale on the diagonal, shear above it

    @property
    def axis_and_angle(self) -> tuple[Tensor, float]:
        r = self.rotation
        skew = torch.stack([r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]])  # 2·sin θ·axis
        # The axis is the eigenvector that R leaves alone; the skew part alone would lose it at 180°.
        axis = torch.linalg.eigh(r + r.T).eigenvectors[:, -1]
        axis = -axis if axis @ skew < 0 else axis
        return axis, math.degrees(math.atan2(float(skew.norm()), float(r.trace()) - 1))

    @property
    def euler(self) -> list[float]:
        """Degrees about x, then y, then z."""
        r = self.rotation.tolist()
        cos_y = math.hypot(r[0][0], r[1][0])
        x, z = math.atan2(r[2][1], r[2][2]), math.atan2(r[1][0], r[0][0])
        if cos_y < 1e-9:  # gimbal lock: x and z turn about the same line
            x, z = math.atan2(-r[1][2], r[1][1]), 0.0
        return [math.degrees(angle) for angle in (x, math.atan2(-r[2][0], cos_y), z)]


@dataclass(frozen=True)
class Lens:
    is_perspective: bool
    opening: float  # the vertical field of view in degrees, or the box's height
    aspect: float
    near: float
    far: float
    is_reversed: bool


def is_affine(matrix: Tensor) -> bool:
    return matrix[3].tolist() == [0, 0, 0, 1]


def placement_of(matrix: Tensor) -> Placement:
    q, r = torch.linalg.qr(matrix[:3, :3])
    signs = torch.where(r.diagonal() < 0, -1, 1)
    if torch.linalg.det(q * signs) < 0:  # a mirror goes into the scale of the axis that it turns over most
        signs[(q * signs).diagonal().argmin()] *= -1
    return Placement(matrix[:3, 3], q * signs, signs[:, None] * r)


def partway(matrix: Tensor, share: float) -> Tensor:
    """Between the identity and a matrix. A rotation turns, where mixing its entries would squash the mesh."""
    identity = torch.eye(4, dtype=matrix.dtype, device=matrix.device)
    if share in (0, 1) or not is_affine(matrix):
        return torch.lerp(identity, matrix, share)
    placement = placement_of(matrix)
    axis, angle = placement.axis_and_angle
    stretch = torch.lerp(identity[:3, :3], placement.stretch, share)
    return affine(rotation(axis, share * angle)[:3, :3] @ stretch, share * placement.translation)


def lens_of(projection: Tensor, lowest_depth: float) -> Lens | None:
    """None unless x and y stay out of depth and w, as in every usual projection."""
    (sx, _, _, _), (_, sy, _, _), (zx, zy, a, b), (wx, wy, c, d) = projection.tolist()
    if not (sx and sy and a * d != b * c) or max(map(abs, (zx, zy, wx, wy))) > 1e-4 * max(abs(a), abs(c)):
        return None
    is_perspective = abs(c) > 1e-12
    ahead = math.copysign(1, c) if is_perspective else -1  # the sign of z in front of the camera
    ends = [
        ahead * (depth * d - b) / (a - depth * c) if abs(a - depth * c) > 1e-14 * abs(c) else math.inf
        for depth in (lowest_depth, 1)
    ]
    opening = 2 * math.degrees(math.atan(abs(c / sy))) if is_perspective else abs(2 * d / sy)
    return Lens(is_perspective, opening, abs(sy / sx), min(ends), max(ends), ends[0] > ends[1])


def split_combined(combined: Tensor, y_sign: float) -> tuple[Tensor, Tensor]:
    """P and V of one P·V·M, taking M as the identity and V as rigid. With no camera to be found, V is I too."""
    x, y, _, w = combined[:, :3]
    is_perspective = bool(w.norm() > 0)
    back = -w if is_perspective else torch.linalg.cross(x, y_sign * y)
    right = torch.linalg.cross(y_sign * y, back)
    rows = combined[[0, 1, 3]]
    if not right.norm() > 0 or (is_perspective and torch.linalg.matrix_rank(rows[:, :3]) < 3):
        return combined, scaling(torch.ones_like(x))
    back, right = back / back.norm(), right / right.norm()
    axes = torch.stack([right, torch.linalg.cross(back, right), back])
    eye = torch.linalg.solve(rows[:, :3], -rows[:, 3]) if is_perspective else torch.zeros_like(x)  # x = y = w = 0
    return combined @ affine(axes.T, eye), affine(axes, -axes @ eye)
