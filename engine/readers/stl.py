"""STL. The format has no shared vertices, so each triangle brings its own three."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from .polygons import MeshFile, require_finite
from .text import decode, read_bytes
from .words import Lines

_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_HEADER = 84


def read_stl(path: Path) -> MeshFile:
    data = read_bytes(path)
    declared = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    spare = len(data) - _HEADER - declared * _TRIANGLE.itemsize
    # Binary files may begin with "solid" too, so the length decides.
    if declared and 0 <= spare < _TRIANGLE.itemsize:
        vertices = np.frombuffer(data, _TRIANGLE, declared, _HEADER)["corners"].reshape(-1, 3).astype(np.float64)
        require_finite(vertices)
    elif b"facet" in data[:2048].replace(b"\0", b"").lower():
        lines = Lines.of(decode(data).lower())
        vertices = lines.starting_with("vertex").table(1, 3)
        if len(vertices) % 3 or not lines.row(-1)[0].startswith("endsolid"):
            raise InputError("the file is cut short: it does not end with a whole facet and endsolid")
    else:
        raise InputError(f"the file is cut short or not STL: its length does not fit {declared:,} triangles")
    return MeshFile(vertices, np.arange(len(vertices)).reshape(-1, 3))
