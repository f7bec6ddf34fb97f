"""The MVP lab's settings."""

from functools import partial
from typing import Any, Literal

from ..settings import Settings, Vector, setting

Convention = Literal["opengl", "vulkan", "direct3d"]
DepthFunction = Literal["less", "lequal", "greater", "gequal", "equal", "notequal", "always", "never"]
Shading = Literal["smooth", "flat", "wireframe", "points", "depth", "colours"]
Major = Literal["row", "column"]

_model = partial(setting, group="Model")
_view = partial(setting, group="View")
_lens = partial(setting, group="Projection")
_raster = partial(setting, group="Drawing", folded=True)
_pasted = partial(setting, group="Paste your own", folded=True)


def _matrix(title: str, role: str) -> Any:
    return _pasted(None, title, f"{role}: 16 numbers, as GLM, NumPy or JSON prints them.", long_text=True)


class MvpSettings(Settings):
    translate: Vector = _model((0.0, 0.0, 0.0), "Translate", "Moves the mesh.")
    rotate_by: Literal["euler", "axis"] | None = _model(
        None, "Rotate by", "Euler angles, or an axis and an angle. Automatic: axis, if an angle is given."
    )
    rotate: Vector = _model((0.0, 0.0, 0.0), "Rotate", "Degrees about x, then y, then z.")
    axis: Vector = _model((0.0, 1.0, 0.0), "Axis", "The axis of the rotation.")
    angle: float = _model(0.0, "Angle", "Degrees about the axis.", ge=-360, le=360, slider=True)
    scale: Vector = _model((1.0, 1.0, 1.0), "Scale", "Stretches the mesh.")

    camera: int | None = _view(None, "File camera", "A glTF camera, from 0, that gives the automatic values.", ge=0)
    eye: Vector | None = _view(None, "Eye", "Where the camera is. Automatic: it frames the mesh before M.")
    target: Vector | None = _view(None, "Target", "What it looks at. Automatic: the mesh's centre.")
    up: Vector | None = _view(None, "Up", "The direction that points up in the picture. Automatic: +y.")

    projection: Literal["perspective", "orthographic"] | None = _lens(None, "Kind", "Automatic: perspective.")
    fov: float | None = _lens(None, "Field of view", "Vertical, in degrees. Automatic: 45.", gt=0, lt=180, slider=True)
    height: float | None = _lens(None, "Height", "Of the orthographic box. Automatic: as seen at the target.", gt=0)
    aspect: float | None = _lens(None, "Aspect", "Width over height. Automatic: the viewport's, or 4:3.", gt=0)
    near: float | None = _lens(None, "Near", "Distance to the near plane. Automatic: before the mesh.")
    far: float | None = _lens(None, "Far", "Distance to the far plane. Automatic: behind the mesh.")
    infinite_far: bool = _lens(False, "Infinite far", "Puts the far plane of a perspective at infinity.")
    reversed_z: bool = _lens(False, "Reversed Z", "Gives near the highest depth and far the lowest.", sticky=True)
    convention: Convention = _lens(
        "opengl", "Convention", "NDC depth is -1 to 1 in OpenGL, else 0 to 1; Vulkan's y points down.", sticky=True
    )

    model_order: Literal["TRS", "TSR", "RTS", "RST", "STR", "SRT"] = setting(
        "TRS", "M =", "The order of translation, rotation and scale; the last acts first.", group="Order", folded=True
    )
    order: Literal["PVM", "PMV", "VPM", "VMP", "MPV", "MVP"] = setting(
        "PVM", "Clip =", "The order of the product; the last acts first.", group="Order", folded=True
    )

    shading: Shading | None = _raster(None, "Shading", "Automatic: the file's colours if it has them, else smooth.")
    cull: Literal["none", "back", "front"] = _raster("none", "Cull", "Which faces are dropped.")
    front_face: Literal["ccw", "cw"] = _raster("ccw", "Front face", "The winding of a front face, as seen on screen.")
    depth_function: DepthFunction | None = _raster(None, "Depth test", "Automatic: less, or greater with reversed Z.")
    depth_clear: float | None = _raster(None, "Depth clear", "Automatic: 1, or 0 with reversed Z.", ge=0, le=1)
    window: tuple[float, float] | None = _raster(
        None, "Window", "Its size in pixels. Automatic: the viewport's, or 720 high.", parts=("W", "H")
    )
    viewport: tuple[float, float, float, float] | None = _raster(
        None, "Viewport", "In pixels from the convention's origin. Automatic: the window.", parts=("X", "Y", "W", "H")
    )

    major: Major | None = _pasted(
        None, "Listed by", "Whether matrices list rows or columns. Automatic: columns for GLM."
    )
    model_matrix: str | None = _matrix("M", "Replaces the model matrix")
    view_matrix: str | None = _matrix("V", "Replaces the view matrix")
    projection_matrix: str | None = _matrix("P", "Replaces the projection")
    mvp_matrix: str | None = _matrix("P·V·M in one", "Replaces all three matrices")
    vertices: str | None = _pasted(None, "Vertices", "Replaces the mesh: x y z for each vertex.", long_text=True)
    vertices_as: Literal["triangles", "points"] | None = _pasted(
        None, "Joined as", "Automatic: triangles, if the vertices come in threes."
    )
