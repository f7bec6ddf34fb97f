"""The MVP lab's settings."""

from typing import Literal

from ..settings import Settings, Vector, setting

Convention = Literal["opengl", "vulkan", "direct3d"]


class MvpSettings(Settings):
    translate: Vector = setting((0.0, 0.0, 0.0), "Translate", "Moves the mesh, after it is rotated.", group="Model")
    rotate: Vector = setting((0.0, 0.0, 0.0), "Rotate", "Degrees about x, then y, then z.", group="Model")
    scale: Vector = setting((1.0, 1.0, 1.0), "Scale", "Stretches the mesh, before it is rotated.", group="Model")

    eye: Vector | None = setting(None, "Eye", "Where the camera is. Automatic: it frames the mesh.", group="View")
    target: Vector | None = setting(None, "Target", "What it looks at. Automatic: the mesh's centre.", group="View")
    up: Vector = setting((0.0, 1.0, 0.0), "Up", "The direction that points up in the picture.", group="View")

    fov: float = setting(
        45.0, "Field of view", "Vertical, in degrees.", gt=0, lt=180, slider=True, group="Projection", sticky=True
    )
    aspect: float = setting(16 / 9, "Aspect", "Width over height.", gt=0, group="Projection", sticky=True)
    near: float | None = setting(
        None, "Near", "Distance to the near plane. Automatic: before the mesh.", gt=0, group="Projection"
    )
    far: float | None = setting(
        None, "Far", "Distance to the far plane. Automatic: behind the mesh.", gt=0, group="Projection"
    )
    convention: Convention = setting(
        "opengl",
        "Convention",
        "NDC depth is -1 to 1 in OpenGL, else 0 to 1; Vulkan's y points down.",
        group="Projection",
        sticky=True,
    )
