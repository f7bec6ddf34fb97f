"""Matrices and vertices as programs print them."""

import re

import numpy as np

from ..errors import InputError
from ..readers.polygons import FURTHEST, MeshFile
from ..readers.words import Array
from .settings import Major

# Digits inside a name, as in mat4x4 or float32, are no number.
_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan\b|inf(?:inity)?\b)", re.IGNORECASE)
_NOISE = re.compile(r"(?://|#).*|\[\d+\]\s*[:=]?|\b(?:device|grad_fn)=[^,)]*")
_COLUMN_PRINTERS = re.compile(r"mat4|\belements\b")  # GLM, GLSL and three.js


def _numbers(text: str, name: str) -> list[float]:
    values = [float(word) for word in _NUMBER.findall(text)]
    if not (np.abs(values) <= FURTHEST).all():
        raise InputError(f"{name} holds NaN or infinity, or a number beyond float32")
    return values


def _cleaned(text: str) -> str:
    return _NOISE.sub(" ", text).replace("−", "-")


def major_of(text: str) -> Major:
    return "column" if _COLUMN_PRINTERS.search(text) else "row"


def parse_matrix(text: str, major: Major | None, name: str) -> Array:
    values = _numbers(_cleaned(text), name)
    if len(values) != 16:
        raise InputError(f"{name} has {len(values)} numbers, and a 4×4 matrix has 16 (the decimal mark is a point)")
    listed = np.reshape(values, (4, 4))
    return listed.T.copy() if (major or major_of(text)) == "column" else listed


def parse_vertices(text: str, joined_as: str | None) -> MeshFile:
    """Each line or bracket is one vertex of 2, 3 or 4 numbers. One long run of numbers is read in threes."""
    groups = [row for part in re.split(r"[\n;()\[\]{}]", _cleaned(text)) if (row := _numbers(part, "vertices"))]
    widths = {len(group) for group in groups}
    if widths == {2} or widths == {4}:
        points = np.array([[*group, 0, 1][:4] for group in groups])
        if not points[:, 3].all():
            raise InputError("a vertex has w = 0, which makes it a direction")
        points = points[:, :3] / points[:, 3:]
    elif widths == {3} or (len(groups) == 1 and len(groups[0]) % 3 == 0):
        points = np.reshape(groups, (-1, 3))
    else:
        counts = " or ".join(map(str, sorted(widths))) or "no"
        raise InputError(f"each vertex needs x, y and z, and these have {counts} numbers")
    if joined_as == "triangles" and len(points) % 3:
        raise InputError(f"{len(points)} vertices do not make whole triangles")
    if joined_as == "points" or len(points) % 3:
        return MeshFile(points)
    return MeshFile(points, np.arange(len(points)).reshape(-1, 3))


def looks_transposed(matrix: Array) -> bool:
    """Whether the columns end as the rows should."""

    def ends_well(rows: Array) -> bool:
        """Affine, or a perspective: there z and w both follow the distance, so their rows are parallel."""
        z, w = rows[2, :3], rows[3, :3]
        if not w.any():
            return bool(rows[3, 3] == 1)
        is_lens = not w[:2].any()  # it looks straight down z, and then w is the distance itself
        is_parallel = np.linalg.norm(np.cross(z, w)) <= 1e-4 * np.linalg.norm(z) * np.linalg.norm(w)
        return bool(is_parallel and (not is_lens or abs(w[2]) == 1))

    return ends_well(matrix.T) and not ends_well(matrix)


def transposed_message(setting: str) -> str:
    return f"The {setting.replace('_', ' ')} is probably transposed: its last column looks like a last row."
