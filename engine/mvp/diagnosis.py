"""Why nothing is visible, and the change that brings the mesh back."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..devices import to_host
from ..errors import InputError
from ..progress import Progress, silent
from . import transforms
from .camera import Camera, as_vector
from .mesh import Mesh
from .pasted import looks_transposed, parse_matrix, transposed_message
from .pipeline import NAMES, PASTED, PLANES, Pipeline

_FIRST_LOOK = 2048  # primitives spread through the mesh; nearly always one of them shows
_BAND = 1 << 17
_MOST_CHANGES = 5
_PASSES: dict[str, Callable[[Tensor, float], Tensor]] = {
    "less": operator.lt,
    "lequal": operator.le,
    "greater": operator.gt,
    "gequal": operator.ge,
    "equal": operator.eq,
    "notequal": operator.ne,
    "always": lambda depth, clear: depth == depth,
    "never": lambda depth, clear: depth != depth,
}
# How far the luckiest primitive gets.
_CLIPPED, _FLAT, _CULLED, _BEHIND_DEPTH, _VISIBLE = range(5)


@dataclass(frozen=True)
class Diagnosis:
    cause: str  # a fixed word, for scripts
    message: str
    remedy: str
    changes: dict[str, Any]  # to the settings


def diagnose(pipeline: Pipeline, mesh: Mesh, progress: Progress = silent) -> Diagnosis | None:
    """None if some of the mesh shows. The changes offered have been tried, and work."""
    first = latest = _fault(pipeline, mesh, progress)
    if first is None:
        return None
    changes: dict[str, Any] = {}
    remedies: list[str] = []
    while latest and latest.remedy not in remedies and len(remedies) < _MOST_CHANGES:
        changes |= latest.changes
        remedies.append(latest.remedy)
        try:
            latest = _fault(Pipeline.of(pipeline.settings.changed(**changes), mesh), mesh, progress)
        except InputError:
            break
    if latest:
        kept = ("vertices", "vertices_as", "convention")
        changes = {spec.name: spec.default for spec in pipeline.settings.specs() if spec.name not in kept}
        changes = {name: value for name, value in changes.items() if value != getattr(pipeline.settings, name)}
        remedies = ["reset the settings"]
        if not changes:
            return Diagnosis(first.cause, first.message, "", {})
    remedy = ", and ".join(remedies)
    return Diagnosis(first.cause, first.message, remedy[0].upper() + remedy[1:], changes)


def _fault(pipeline: Pipeline, mesh: Mesh, progress: Progress) -> Diagnosis | None:
    """The first thing wrong, in the pipeline's own order, with a change that is not yet tried."""
    settings, chosen = pipeline.settings, pipeline.chosen
    x, y, width, height = chosen.viewport
    if not all(
        min(a, a + size) < limit and max(a, a + size) > 0 and size
        for a, size, limit in zip((x, y), (width, height), chosen.window, strict=True)
    ):
        return Diagnosis(
            "viewport", "The viewport is empty or lies outside the window.", "fill the window", {"viewport": None}
        )
    fate, shared_planes = _fate(pipeline, mesh, progress)
    is_speck = fate > _CLIPPED and _is_speck(pipeline, mesh)
    if fate == _VISIBLE and not is_speck:
        return None
    if fate == _CULLED and not is_speck:
        other = "cw" if chosen.front_face == "ccw" else "ccw"
        message = f"Every triangle in view is culled by its winding: {chosen.cull} faces are dropped."
        return Diagnosis("culled", message, f"make front faces {other}", {"front_face": other})
    if fate == _BEHIND_DEPTH and not is_speck:
        test = f"“{chosen.depth_function}” against a buffer cleared to {chosen.depth_clear:g}"
        message = f"Every fragment fails the depth test: {test}."
        name = (
            "depth_clear"
            if settings.depth_function in (None, "greater" if chosen.reversed_z else "less")
            else "depth_function"
        )
        return Diagnosis("depth", message, f"restore the {name.replace('_', ' ')}", {name: None})
    return _matrix_fault(pipeline, mesh) or _aim_fault(pipeline, mesh, fate, shared_planes)


def _matrix_fault(pipeline: Pipeline, mesh: Mesh) -> Diagnosis | None:
    settings = pipeline.settings
    for letter, matrix in pipeline.factors:
        if _is_singular(matrix):
            message, name = f"{letter} is singular: it flattens the mesh to nothing.", f"{NAMES[letter]}_matrix"
            if settings.mvp_matrix or getattr(settings, name):
                return Diagnosis(
                    "singular", message, "drop the pasted matrix", {"mvp_matrix" if settings.mvp_matrix else name: None}
                )
            return Diagnosis(
                "singular", message, "make zero scales 1", {"scale": tuple(part or 1.0 for part in settings.scale)}
            )
    matrices = {name: parse_matrix(text, settings.major, name) for name in PASTED if (text := getattr(settings, name))}
    suspects = [name for name, matrix in matrices.items() if looks_transposed(matrix)]
    if matrices and pipeline.chosen.major:
        other = "row" if pipeline.chosen.major == "column" else "column"
        flipped = Pipeline.of(settings.changed(major=other), mesh)
        spoils = any(looks_transposed(matrix.T) for matrix in matrices.values())
        if not spoils and (suspects or _is_framed(flipped, mesh)):
            message = f"The pasted matrices are probably transposed: they make sense when read by {other}."
            return Diagnosis("transposed", message, f"read them by {other}", {"major": other})
    for name in suspects:
        listed = matrices[name] if settings.major == "column" else matrices[name].T
        message = transposed_message(name)
        return Diagnosis("transposed", message, "transpose it", {name: str(listed.tolist())})
    if pipeline.chosen.order != "PVM":
        message = f"The product is in the wrong order: {'·'.join(settings.order)} applies {settings.order[2]} first."
        return Diagnosis("order", message, "multiply as P·V·M", {"order": "PVM"})
    return None


def _aim_fault(pipeline: Pipeline, mesh: Mesh, fate: int, shared_planes: list[str]) -> Diagnosis:
    settings, chosen = pipeline.settings, pipeline.chosen
    centre = as_vector(to_host(transforms.transform(pipeline.model, mesh.centre[None])[0, :3]))
    radius = mesh.radius * float(torch.linalg.matrix_norm(pipeline.model[:3, :3], 2))
    pasted_camera = "mvp_matrix" if settings.mvp_matrix else "view_matrix" if settings.view_matrix else None
    pasted_lens = "mvp_matrix" if settings.mvp_matrix else "projection_matrix" if settings.projection_matrix else None
    aim: tuple[str, dict[str, Any]] = ("aim the camera at the mesh", {"eye": chosen.eye, "target": centre})
    if chosen.target == centre or fate != _CLIPPED:
        framing = Camera.framing(centre, radius, chosen.fov, chosen.aspect)
        aim = ("frame the mesh", {"eye": framing.eye, "target": centre, "height": None})
    if pasted_camera:
        aim = (f"drop the pasted {'matrix' if settings.mvp_matrix else 'V'}", {pasted_camera: None})

    w = mesh.local @ pipeline.combined[3, :3] + pipeline.combined[3, 3]
    depth = -(mesh.local @ pipeline.to_view[2, :3] + pipeline.to_view[2, 3])
    if w.max() <= 0 or ("near" in shared_planes and depth.max() <= 0):
        return Diagnosis(
            "behind",
            "The mesh is behind the camera: "
            + ("w is negative at every vertex." if w.max() <= 0 else "its z in view space is positive."),
            *aim,
        )
    for plane, words in (("near", "nearer than the near plane"), ("far", "beyond the far plane")):
        if plane in shared_planes:
            message = f"The mesh is {words}: it lies {float(depth.min()):.4g} to {float(depth.max()):.4g} away."
            if pasted_lens:
                return Diagnosis(
                    plane, message, f"drop the pasted {'matrix' if settings.mvp_matrix else 'P'}", {pasted_lens: None}
                )
            distance = float(
                f"{float(depth.max() * 2 if plane == 'far' else max(depth.min() / 2, depth.max() / 1000)):.2g}"
            )
            return Diagnosis(plane, message, f"set {plane} to {distance:g}", {plane: distance})
    if fate == _CLIPPED:
        side = f"past the {shared_planes[0]} edge of" if shared_planes else "outside"
        return Diagnosis("outside", f"The mesh lies {side} the view.", *aim)
    if fate == _FLAT and not _is_speck(pipeline, mesh):
        return Diagnosis("flat", "Every triangle is seen edge on, or has no area.", *aim)
    return Diagnosis("small", "The mesh covers less than a pixel.", *aim)


def _fate(pipeline: Pipeline, mesh: Mesh, progress: Progress) -> tuple[int, list[str]]:
    """How far the luckiest primitive gets, and the planes that clip every one."""
    best, shared = _CLIPPED, torch.ones(len(PLANES), dtype=torch.bool, device=mesh.local.device)
    for corners in _primitives(pipeline, mesh):
        progress("Looking for the mesh", None)
        clip = transforms.transform(pipeline.combined, corners.flatten(0, 1)).view(*corners.shape[:2], 4)
        distances = clip @ pipeline.planes.T  # (primitives, corners, planes)
        clipped_by = (distances < 0).all(dim=1)
        shared &= clipped_by.all(dim=0)
        clip = clip[~clipped_by.any(dim=1) & (clip[..., 3] > 0).any(dim=1)]
        best = max(best, _raster_fate(pipeline, clip))
        if best == _VISIBLE:
            break
    return best, [plane for plane, clips_all in zip(PLANES, shared.tolist(), strict=True) if clips_all]


def _primitives(pipeline: Pipeline, mesh: Mesh) -> Iterator[Tensor]:
    """Corners (primitives, 1 or 3, 3): first a few from all over the mesh, then every one."""
    are_points = pipeline.chosen.shading == "points" or not len(mesh.faces)
    count = len(mesh.local if are_points else mesh.faces)
    bands = [slice(start, start + _BAND) for start in range(0, count, _BAND)]
    for band in [slice(None, None, count // _FIRST_LOOK), *bands] if count > 2 * _FIRST_LOOK else bands:
        yield mesh.local[band, None] if are_points else mesh.local[mesh.faces[band]]


def _raster_fate(pipeline: Pipeline, clip: Tensor) -> int:
    chosen = pipeline.chosen
    if not len(clip):
        return _CLIPPED
    screen = clip @ pipeline.to_screen.T
    if clip.shape[1] == 3:
        # The determinant of (x, y, w) has the winding's sign, even with a corner behind the camera.
        a, b, c = screen[..., [0, 1, 3]].unbind(1)
        normal = torch.linalg.cross(b - a, c - a)
        winding = (a * normal).sum(1)
        has_area = winding.abs() > 1e-12 * a.norm(dim=1) * (b - a).norm(dim=1) * (c - a).norm(dim=1)
        if not has_area.any() and chosen.shading != "wireframe":
            return _FLAT
        if side := kept_winding(pipeline):
            screen = screen[has_area & (side * winding > 0)]
        if not len(screen):
            return _CULLED
    depth = ((screen[..., 2] / screen[..., 3])[screen[..., 3] > 0].clamp(-1, 1) + 1) / 2
    return _VISIBLE if _PASSES[chosen.depth_function](depth, chosen.depth_clear).any() else _BEHIND_DEPTH


def kept_winding(pipeline: Pipeline) -> int:
    """1 if culling keeps the triangles that run counter-clockwise on screen, −1 if the others, 0 if all."""
    chosen = pipeline.chosen
    return 0 if chosen.cull == "none" else 1 if (chosen.cull == "back") == (chosen.front_face == "ccw") else -1


def _is_speck(pipeline: Pipeline, mesh: Mesh) -> bool:
    corners = mesh.box_corners
    if (pipeline.coordinates(corners, "clip")[:, 3] <= 0).any() or bool((corners == corners[0]).all()):
        return False
    pixels = pipeline.coordinates(corners, "window")[:, :2]
    return bool((pixels.amax(0) - pixels.amin(0)).max() < 1)


def _is_framed(pipeline: Pipeline, mesh: Mesh) -> bool:
    return not pipeline.outside(mesh.centre[None]).any() and not _is_speck(pipeline, mesh)


def _is_singular(matrix: Tensor) -> bool:
    """Rows and columns are brought to one scale first, or a far translation would pass for singular."""
    for dimension in (0, 1):
        matrix = matrix / matrix.abs().amax(dimension, keepdim=True).clamp(min=1e-300)
    return bool(torch.linalg.matrix_rank(matrix) < 4)
