"""From the settings to M, V and P."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from torch import Tensor

from ..devices import to_host
from ..errors import InputError
from . import transforms
from .camera import Camera, as_vector
from .mesh import Mesh
from .settings import MvpSettings


@dataclass(frozen=True)
class Pipeline:
    settings: MvpSettings
    camera: Camera
    near: float
    far: float
    model: Tensor
    view: Tensor
    projection: Tensor

    @classmethod
    def of(cls, settings: MvpSettings, mesh: Mesh) -> Self:
        vector, device = mesh.local.new_tensor, mesh.local.device
        model = (
            transforms.translation(vector(settings.translate))
            @ transforms.euler_rotation(vector(settings.rotate))
            @ transforms.scaling(vector(settings.scale))
        )
        target = settings.target or as_vector(to_host(mesh.centre))
        eye = settings.eye or Camera.framing(target, mesh.radius, settings.fov, settings.aspect).eye
        view = transforms.look_at(vector(eye), vector(target), vector(settings.up))

        depth = -float(transforms.transform(view @ model, mesh.centre[None])[0, 2])
        radius = mesh.radius * (max(map(abs, settings.scale)) or 1)
        far = settings.far or max(depth + 1.5 * radius, radius, 2 * (settings.near or 0))
        near = settings.near or min(max(depth - 1.5 * radius, far / 1000), far / 2)
        if near >= far:
            raise InputError(f"near ({near:g}) must be less than far ({far:g})")
        projection = transforms.perspective(settings.fov, settings.aspect, near, far, device)
        projection = transforms.from_opengl(settings.convention, device) @ projection
        return cls(settings, Camera(eye, target, settings.up), near, far, model, view, projection)

    @cached_property
    def combined(self) -> Tensor:
        return self.projection @ self.view @ self.model

    @cached_property
    def to_opengl(self) -> Tensor:
        """From this convention's clip space to that of the OpenGL that draws it."""
        return transforms.from_opengl(self.settings.convention, self.model.device).inverse()
