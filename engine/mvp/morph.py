"""The mesh and the frustum at any point on the way from local space to the window, for the observer."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from . import transforms
from .decompose import partway
from .mesh import Mesh
from .pipeline import Pipeline

STEPS_PER_SPACE = 24
_WINDOW_DEPTH = 0.35  # how thick the window's box is drawn, beside a height of 2


@dataclass(frozen=True)
class Stage:
    """A vertex v is drawn at `framing` · (h.xyz / max(h.w, w_floor)), where h = `matrix` · v.

    The floor keeps a vertex behind the camera from wrapping round to the far side in the divide.
    """

    matrix: Tensor
    w_floor: float
    framing: Tensor  # into a ball of radius 1 about the origin, as are all the points below
    frustum: Tensor | None  # (2, 4, 3): near corners, then far; None if it does not exist in this space
    eye: Tensor | None  # (3,)
    is_far_cut: bool  # the far plane is too far to draw
    origin: Tensor  # (3,)
    directions: Tensor  # (3,) of ±1: the way that each axis runs on screen
    grid_corner: Tensor  # (3,)
    grid_size: float  # of ten cells
    grid_step: float | None  # in the space's own units; none between units

    def place(self, local: Tensor) -> Tensor:
        """Points (n, 3), as the vertex shader moves them."""
        return transforms.transform(self.framing, _divided(transforms.transform(self.matrix, local), self.w_floor))[
            :, :3
        ]


def stage_at(pipeline: Pipeline, mesh: Mesh, position: float) -> Stage:
    """`position` runs from 0, local space, to 5, the window."""
    (_, first), (_, second), (_, last) = pipeline.factors
    moved, viewed, projected, divided, windowed = (min(max(position - start, 0), 1) for start in range(5))
    ones = first.new_ones(3)
    identity = transforms.scaling(ones)

    # Clip space is left-handed in most conventions. Mirroring it for display spares the mesh a flip through zero.
    determinant = last[2, 2] * last[3, 3] - last[2, 3] * last[3, 2]
    directions = torch.where(torch.stack([last[0, 0], last[1, 1], determinant]) < 0, -ones, ones)
    shown = transforms.scaling(directions) @ last
    corners, true_far, eye, is_far_cut = _frustum(pipeline, mesh)  # in view space
    w_scale = float((corners @ last[3]).abs().mean()) if corners is not None else 1.0

    if position < 2:
        matrix = partway(second, viewed) @ partway(first, moved)
        to_view = pipeline.to_view if position < 1 else second
        inverse, failed = torch.linalg.inv_ex(to_view)
        from_view = (matrix if position < 1 else partway(second, viewed)) @ inverse
        corners = None if failed else corners
    else:
        from_view = torch.lerp(identity, shown, projected)
        from_view[3] = torch.lerp(identity[3], shown[3] / w_scale, divided)
        from_view[:3] /= w_scale**divided  # together these come to a plain divide by w
        matrix = from_view @ pipeline.to_view

    mesh_corners = transforms.transform(matrix, mesh.box_corners)
    w_floor, frustum = 1e-3, None
    if corners is not None:
        points = torch.cat([corners[:4], torch.lerp(corners[4:], true_far, divided)]) @ from_view.T
        w_floor = 0.5 * float(points[:, 3].abs().min().clamp(min=1e-9))
        frustum = _divided(points, w_floor)
    mesh_points = _divided(mesh_corners, w_floor)

    centre = mesh_points.mean(0)
    radius = float((mesh_points - centre).norm(dim=1).max())
    apex = None
    if frustum is not None:
        centre = torch.lerp(centre, (frustum.amin(0) + frustum.amax(0)) / 2, projected)
        if eye is not None and not divided:
            apex = _divided((from_view @ eye)[None], w_floor)[0]
        reach = float((frustum - centre).norm(dim=1).max())
        if eye is not None and position < 4:
            reach = max(reach, (1 - divided) ** 2 * float((_divided((from_view @ eye)[None], 1)[0] - centre).norm()))
        radius = max(reach, (1 - projected) * float((mesh_points - centre).norm(dim=1).max()))
    radius *= 1 + 0.15 * divided  # a cube fills its ball more than a pyramid does
    radius = radius if 0 < radius < math.inf else 1.0

    _, _, width, height = pipeline.chosen.viewport
    shape = ones.new_tensor(
        [abs(width / height) if width and height else 1, 1, _WINDOW_DEPTH / (1 - pipeline.lowest_depth)]
    )
    shape = torch.lerp(ones, shape * math.sqrt(3) / shape.norm(), windowed)
    framing = transforms.scaling(shape / radius) @ transforms.translation(-centre)

    def framed(points: Tensor) -> Tensor:
        return transforms.transform(framing, points.view(-1, 3))[:, :3].view(points.shape)

    # Pixels are counted from a corner, and downwards in Direct3D although its NDC y points up.
    downwards = ones.new_tensor([1, -1 if pipeline.chosen.convention == "direct3d" else 1, 1])
    corner = directions * downwards * ones.new_tensor([-1, -1, pipeline.lowest_depth])
    axes = ones if projected < 0.5 else directions * (downwards if windowed > 0.5 else 1)
    step = 10 ** math.floor(math.log10(radius / 3))
    step *= max(multiple for multiple in (1, 2, 5) if step * multiple <= radius / 3 * (1 + 1e-9))
    grid_corner = (centre / step).round() * step - 5 * step
    low = float(mesh_points[:, 1].min()) if position < 3 else -1.0
    grid_corner[1] = 0 if abs(float(centre[1])) < radius and position < 3.5 else math.floor(low / step) * step
    return Stage(
        matrix,
        w_floor,
        framing,
        None if frustum is None else framed(frustum).view(2, 4, 3),
        None if apex is None else framed(apex),
        is_far_cut and divided < 1,
        framed(windowed * corner),
        axes,
        framed(grid_corner),
        10 * step / radius,
        None if windowed or 0 < divided < 1 else step,
    )


def _divided(points: Tensor, w_floor: float) -> Tensor:
    return points[:, :3] / points[:, 3:].clamp(min=w_floor)


def _frustum(pipeline: Pipeline, mesh: Mesh) -> tuple[Tensor | None, Tensor, Tensor | None, bool]:
    """In view space, with w: the corners to draw, the true far corners, the eye, and whether the two differ."""
    last = pipeline.factors[2][1]
    near, far = (1, pipeline.lowest_depth) if pipeline.chosen.reversed_z else (pipeline.lowest_depth, 1)
    cube = last.new_tensor([[x, y, z, 1] for z in (near, far) for y in (-1, 1) for x in (-1, 1)])
    inverse, failed = torch.linalg.inv_ex(last)
    corners = cube @ inverse.T
    if not failed and (corners[4:, 3] > 1.000001 * corners[:4, 3]).all():  # a pasted P with reversed Z of its own
        corners = corners.roll(4, dims=0)
    if failed or not (corners[:4, 3] > 0).all():
        return None, corners[4:], None, False
    front = corners[:4] / corners[:4, 3:]
    rays = corners[4:] - corners[4:, 3:] * front  # from near to far, times the far corner's w, which may be 0
    lengths = rays.norm(dim=1, keepdim=True)
    enough = 1.8 * transforms.transform(pipeline.to_view, mesh.box_corners)[:, :3].norm(dim=1).max()
    is_far_cut = bool((lengths > enough * corners[4:, 3:]).any())
    back = front + rays * enough / lengths.max() if is_far_cut else corners[4:] / corners[4:, 3:]
    true_far = corners[4:] * (back @ last[3])[:, None]  # with the w in clip space that the drawn corners have
    eye = inverse[:, 2]  # the one point that comes out with x = y = w = 0
    is_perspective = abs(float(eye[3])) > 1e-12 * float(eye.norm())
    return torch.cat([front, back]), true_far, eye / eye[3] if is_perspective else None, is_far_cut
