"""The 4×4 matrices, for column vectors in a right-handed world."""

import math

import torch
from torch import Tensor

from ..errors import InputError
from .settings import Convention


def affine(linear: Tensor, shift: Tensor) -> Tensor:
    matrix = torch.eye(4, dtype=linear.dtype, device=linear.device)
    matrix[:3, :3], matrix[:3, 3] = linear, shift
    return matrix


def translation(shift: Tensor) -> Tensor:
    return affine(torch.eye(3, dtype=shift.dtype, device=shift.device), shift)


def scaling(factors: Tensor) -> Tensor:
    return affine(factors.diag(), torch.zeros_like(factors))


def rotation(axis: Tensor, degrees: float) -> Tensor:
    """Rodrigues: R = I + sin θ·K + (1 − cos θ)·K², where Kv is axis × v."""
    x, y, z = (axis / axis.norm()).tolist()
    k = axis.new_tensor([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    if degrees % 90 == 0:  # or 6e-17 would stand where the textbook has 0
        cos, sin = round(cos), round(sin)
    identity = torch.eye(3, dtype=axis.dtype, device=axis.device)
    return affine(identity + sin * k + (1 - cos) * k @ k, torch.zeros_like(axis))


def euler_rotation(degrees: Tensor) -> Tensor:
    """About x, then y, then z."""
    matrix = torch.eye(4, dtype=degrees.dtype, device=degrees.device)
    for axis, angle in zip(matrix[:3, :3], degrees.tolist(), strict=True):
        matrix = rotation(axis, angle) @ matrix if angle else matrix
    return matrix


def look_at(eye: Tensor, target: Tensor, up: Tensor) -> Tensor:
    """The camera sits at the origin and looks down −z."""
    back = eye - target
    right = torch.linalg.cross(up, back)
    if not back.norm() > 0:
        raise InputError("eye and target are the same point, so the camera looks nowhere")
    if not up.any():
        raise InputError("up is zero, so it points nowhere")
    if not right.norm() > 1e-12 * up.norm() * back.norm():
        raise InputError("the camera looks along its up direction, so it has no left or right; change up")
    back, right = back / back.norm(), right / right.norm()
    axes = torch.stack([right, torch.linalg.cross(back, right), back])
    return affine(axes, -axes @ eye)


def perspective(fov: float, aspect: float, near: float, far: float, device: torch.device) -> Tensor:
    """Into OpenGL's clip space. `far` may be infinite."""
    f, ratio = 1 / math.tan(math.radians(fov) / 2), near / far
    rows = [
        [f / aspect, 0, 0, 0],
        [0, f, 0, 0],
        [0, 0, (1 + ratio) / (ratio - 1), 2 * near / (ratio - 1)],
        [0, 0, -1, 0],
    ]
    return torch.tensor(rows, dtype=torch.float64, device=device)


def orthographic(height: float, aspect: float, near: float, far: float, device: torch.device) -> Tensor:
    """Into OpenGL's clip space."""
    scale = torch.tensor([2 / (height * aspect), 2 / height, 2 / (near - far)], dtype=torch.float64, device=device)
    return affine(scale.diag(), scale.new_tensor([0, 0, (far + near) / (near - far)]))


def from_opengl(convention: Convention, device: torch.device) -> Tensor:
    """Takes OpenGL's clip space to this convention's."""
    matrix = torch.eye(4, dtype=torch.float64, device=device)
    if convention != "opengl":
        matrix[2, 2:] = 0.5  # depth from 0 to 1
    if convention == "vulkan":
        matrix[1, 1] = -1
    return matrix


def transform(matrix: Tensor, points: Tensor) -> Tensor:
    """Points (n, 3), given w = 1, through the matrix: (n, 4)."""
    return torch.addmm(matrix[:, 3], points, matrix[:, :3].T)
