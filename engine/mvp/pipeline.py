"""From the settings to the matrices that take a vertex to the window."""

import math
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self

import torch
from torch import Tensor

from ..devices import to_host
from ..errors import InputError
from ..settings import require_index
from . import transforms
from .camera import Camera, as_vector
from .decompose import split_combined
from .mesh import Mesh
from .pasted import major_of, parse_matrix
from .settings import MvpSettings

SPACES = ("local", "world", "view", "clip", "NDC", "window")
PLANES = ("left", "right", "bottom", "top", "near", "far")
NAMES = {"M": "model", "V": "view", "P": "projection"}
PASTED = ("model_matrix", "view_matrix", "projection_matrix", "mvp_matrix")
_WINDOW_HEIGHT = 720


@dataclass(frozen=True)
class Pipeline:
    settings: MvpSettings  # as given
    chosen: Any  # the same, with every automatic value filled in
    model: Tensor
    view: Tensor
    projection: Tensor

    @classmethod
    def of(cls, settings: MvpSettings, mesh: Mesh) -> Self:
        vector = mesh.local.new_tensor
        chosen = _choose(settings, mesh)
        pasted = {
            name: vector(parse_matrix(text, settings.major, name.replace("_", " ")))
            for name in PASTED
            if (text := getattr(settings, name))
        }
        if "mvp_matrix" in pasted:
            projection, view = split_combined(pasted["mvp_matrix"], -1 if settings.convention == "vulkan" else 1)
            model = transforms.scaling(vector([1, 1, 1]))
            return cls(settings, chosen.model_copy(update={"order": "PVM"}), model, view, projection)

        if "model_matrix" not in pasted:
            pasted["model_matrix"] = reduce(torch.matmul, model_factors(chosen, mesh.local))
        if "view_matrix" not in pasted:
            pasted["view_matrix"] = transforms.look_at(vector(chosen.eye), vector(chosen.target), vector(chosen.up))
        model, view = pasted["model_matrix"], pasted["view_matrix"]
        if "projection_matrix" in pasted:
            return cls(settings, chosen, model, view, pasted["projection_matrix"])
        chosen = _with_depth_range(chosen, view @ model, mesh)
        return cls(settings, chosen, model, view, _projection(chosen, mesh.local.device))

    @property
    def camera(self) -> Camera | None:
        """None while a pasted matrix stands in for it."""
        is_pasted = self.settings.view_matrix or self.settings.mvp_matrix
        return None if is_pasted else Camera(self.chosen.eye, self.chosen.target, self.chosen.up)

    @property
    def factors(self) -> list[tuple[str, Tensor]]:
        """Each matrix with its letter, in the order in which they act."""
        return [(letter, getattr(self, NAMES[letter])) for letter in reversed(self.chosen.order)]

    @cached_property
    def to_view(self) -> Tensor:
        (_, first), (_, second), _ = self.factors
        return second @ first

    @cached_property
    def combined(self) -> Tensor:
        return self.factors[2][1] @ self.to_view

    @property
    def lowest_depth(self) -> float:
        return -1.0 if self.chosen.convention == "opengl" else 0.0

    @cached_property
    def viewport(self) -> Tensor:
        """From NDC to pixels and a depth in 0…1. Only OpenGL counts pixels from the bottom."""
        x, y, width, height = self.chosen.viewport
        up, low = -1 if self.chosen.convention == "direct3d" else 1, self.lowest_depth
        scale = self.model.new_tensor([width / 2, up * height / 2, 1 / (1 - low)])
        return transforms.affine(scale.diag(), scale.new_tensor([x + width / 2, y + height / 2, -low / (1 - low)]))

    @cached_property
    def to_screen(self) -> Tensor:
        """From clip space to OpenGL's clip space over the whole window, which is what draws it."""
        (width, height), up = self.chosen.window, 1 if self.chosen.convention == "opengl" else -1
        scale = self.model.new_tensor([2 / width, 2 * up / height, 2])
        return transforms.affine(scale.diag(), scale.new_tensor([-1, -up, -1])) @ self.viewport

    @cached_property
    def planes(self) -> Tensor:
        """(6, 4) in the order of PLANES: a clip coordinate is inside where its product with each is ≥ 0."""
        vertical, depth = [[0, 1, 0, 1], [0, -1, 0, 1]], [[0, 0, 1, -self.lowest_depth], [0, 0, -1, 1]]
        vertical = vertical[::-1] if self.chosen.convention == "vulkan" else vertical
        depth = depth[::-1] if self.chosen.reversed_z else depth
        return self.model.new_tensor([[1, 0, 0, 1], [-1, 0, 0, 1], *vertical, *depth])

    def coordinates(self, local: Tensor, space: str) -> Tensor:
        """Points (n, 3) in one of SPACES: (n, 4), with w = 1 once it has been divided out."""
        if space == "local":
            return torch.nn.functional.pad(local, (0, 1), value=1)
        matrix = {"world": self.factors[0][1], "view": self.to_view}.get(space, self.combined)
        points = transforms.transform(matrix, local)
        if space in ("NDC", "window"):
            points = points / points[:, 3:]
        return points @ self.viewport.T if space == "window" else points

    def outside(self, local: Tensor) -> Tensor:
        """(n, 6): which planes clip each point."""
        return transforms.transform(self.planes @ self.combined, local) < 0


def model_factors(chosen: Any, like: Tensor) -> list[Tensor]:
    """T, R and S as they stand in the product."""
    vector = like.new_tensor
    if chosen.rotate_by == "axis" and not any(chosen.axis):
        raise InputError("the axis of the rotation is zero, so it has no direction")
    is_euler = chosen.rotate_by == "euler"
    parts = {
        "T": transforms.translation(vector(chosen.translate)),
        "R": transforms.euler_rotation(vector(chosen.rotate))
        if is_euler
        else transforms.rotation(vector(chosen.axis), chosen.angle),
        "S": transforms.scaling(vector(chosen.scale)),
    }
    return [parts[letter] for letter in chosen.model_order]


def _choose(settings: MvpSettings, mesh: Mesh) -> Any:
    """Fill in every automatic value but near and far, which need the matrices."""
    values = {name: value for name, value in settings if value is not None}
    if settings.camera is not None:
        require_index("camera", settings.camera, len(mesh.cameras))
        for name, value in mesh.cameras[settings.camera].settings(to_host(mesh.centre)).items():
            values[name] = values.get(name) or value
        if settings.far is not None and not settings.infinite_far:
            values["infinite_far"] = False
    if settings.window and min(settings.window) <= 0:
        raise InputError("the window's width and height must be positive")
    size = next(
        (size for size in (settings.viewport and settings.viewport[2:], settings.window) if size and all(size)), None
    )
    aspect = values.setdefault("aspect", abs(size[0] / size[1]) if size else 4 / 3)
    window = values.setdefault(
        "window", tuple(map(abs, size)) if size else (max(1, round(_WINDOW_HEIGHT * aspect)), _WINDOW_HEIGHT)
    )
    fov, target = values.setdefault("fov", 45.0), values.setdefault("target", as_vector(to_host(mesh.centre)))
    eye = values.setdefault("eye", Camera.framing(target, mesh.radius, fov, aspect).eye)
    is_overhead = eye[0] == target[0] and eye[2] == target[2]
    texts = [values[name] for name in PASTED if name in values]
    automatic = {
        "rotate_by": "axis" if settings.angle else "euler",
        "up": (0.0, 0.0, -1.0) if is_overhead else (0.0, 1.0, 0.0),
        "projection": "perspective",
        "height": 2 * math.dist(eye, target) * math.tan(math.radians(fov) / 2),
        "shading": "smooth" if mesh.colours is None else "colours",
        "depth_function": "greater" if settings.reversed_z else "less",
        "depth_clear": 0.0 if settings.reversed_z else 1.0,
        "viewport": (0, 0, *window),
        "major": major_of(texts[0]) if len(set(map(major_of, texts))) == 1 else None,
        "vertices_as": "triangles" if len(mesh.faces) else "points",
    }
    return settings.model_copy(update={**automatic, **values})


def _with_depth_range(chosen: Any, to_view: Tensor, mesh: Mesh) -> Any:
    depth = -float(transforms.transform(to_view, mesh.centre[None])[0, 2])
    radius = mesh.radius * (float(torch.linalg.matrix_norm(to_view[:3, :3], 2)) or 1)
    far = max(depth + 1.5 * radius, radius, 2 * (chosen.near or 0)) if chosen.far is None else chosen.far
    near = min(max(depth - 1.5 * radius, far / 1000), far - abs(far) / 2) if chosen.near is None else chosen.near
    is_perspective = chosen.projection == "perspective"
    if is_perspective and near <= 0:
        name, value = ("far", far) if chosen.near is None else ("near", near)
        raise InputError(f"{name} cannot be {value:g}: a perspective divides by it, so it must be above 0")
    if near >= far and not (is_perspective and chosen.infinite_far):
        raise InputError(f"near ({near:g}) must be less than far ({far:g})")
    return chosen.model_copy(update={"near": near, "far": far})


def _projection(chosen: Any, device: torch.device) -> Tensor:
    if chosen.projection == "orthographic":
        lens = transforms.orthographic(chosen.height, chosen.aspect, chosen.near, chosen.far, device)
    else:
        far = math.inf if chosen.infinite_far else chosen.far
        lens = transforms.perspective(chosen.fov, chosen.aspect, chosen.near, far, device)
    if chosen.reversed_z:
        lens[2] *= -1
    return transforms.from_opengl(chosen.convention, device) @ lens
