"""What every mesh reader returns, and polygons cut into triangles."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import mapbox_earcut
import numpy as np

from ..errors import InputError
from .words import Array

FURTHEST = 3e38  # the shaders work in float32


@dataclass(frozen=True)
class FileCamera:
    name: str
    to_world: Array  # (4, 4); the camera looks down its own −z
    lens: dict[str, Any]  # named as the MVP lab's settings are

    def settings(self, centre: Array) -> dict[str, Any]:
        """With the target as far ahead as `centre` is, so that orbiting turns about the mesh."""
        _, up, back, eye = self.to_world[:3].T
        back, up = back / np.linalg.norm(back), up / np.linalg.norm(up)
        target = eye - back * (abs((eye - centre) @ back) or 1)
        return {"eye": tuple(eye.tolist()), "target": tuple(target.tolist()), "up": tuple(up.tolist()), **self.lens}


@dataclass(frozen=True)
class MeshFile:
    vertices: Array  # (n, 3) float64, in the file's order
    faces: Array = field(default_factory=lambda: np.empty((0, 3), np.int64))  # none in a point cloud
    colours: Array | None = None  # (n, 3) float32 in 0–1
    cameras: tuple[FileCamera, ...] = ()


def unit_colours(values: Array) -> Array:
    """Files give colours in 0–1, 0–255 or 0–65535."""
    white = next((white for white in (1, 255) if values.max(initial=0) <= 1.001 * white), 65535)
    return np.clip(values / white, 0, 1).astype(np.float32)


def require_finite(vertices: Array) -> None:
    if not (finite := np.isfinite(vertices)).all():
        raise InputError(f"vertex {finite.all(axis=1).argmin()} has a coordinate that is NaN or infinite")


def triangulate(vertices: Array, corners: Array, counts: Array, place: Callable[[int], str]) -> Array:
    """Triangles, in order, of polygons given as joined corner indices. `place` locates a polygon in the file."""
    if (counts < 3).any():
        raise InputError(f"{place(int((counts < 3).argmax()))} is cut short: a face needs three corners")
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(vertices):
        outside = (corners < 0) | (corners >= len(vertices))
        polygon = int(np.searchsorted(np.cumsum(counts), outside.argmax(), side="right"))
        raise InputError(f"{place(polygon)} has a bad index: the file has {len(vertices):,} vertices")
    corners = corners.astype(np.int64, copy=False)
    if (counts == 3).all():
        return corners.reshape(-1, 3)

    counts = counts.astype(np.int64)
    triangles, owners, ends = [], [], np.cumsum(counts)
    for count in np.unique(counts):
        members = np.flatnonzero(counts == count)
        polygons = corners[(ends[members] - count)[:, None] + np.arange(count)]
        fans = polygons[:, [(0, corner, corner + 1) for corner in range(1, count - 1)]]  # (polygons, count-2, 3)
        points = vertices[fans]
        normals = np.cross(points[:, :, 1] - points[:, :, 0], points[:, :, 2] - points[:, :, 0])
        overall = normals.sum(axis=1)
        # A fan covers its polygon exactly unless one of its triangles is turned over.
        folded = (np.einsum("ptx,px->pt", normals, overall) < 0).any(axis=1)
        triangles.append(fans[~folded].reshape(-1, 3))
        owners.append(np.repeat(members[~folded], count - 2))
        for index in np.flatnonzero(folded):
            triangles.append(polygons[index][_ears(vertices[polygons[index]], overall[index])])
            owners.append(np.full(len(triangles[-1]), members[index]))
    return np.concatenate(triangles)[np.argsort(np.concatenate(owners), kind="stable")]


def _ears(outline: Array, normal: Array) -> Array:
    flat = np.ascontiguousarray(np.delete(outline - outline[0], np.abs(normal).argmax(), axis=1))
    ears: Array = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    a, b, c = outline[ears].swapaxes(0, 1)
    return ears if np.cross(b - a, c - a).sum(axis=0) @ normal > 0 else ears[:, ::-1]
