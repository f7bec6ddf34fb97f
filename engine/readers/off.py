"""Object File Format, as text."""

import re
from pathlib import Path

import numpy as np

from ..errors import InputError
from .polygons import MeshFile, triangulate, unit_colours
from .text import read_text
from .words import Lines


def read_off(path: Path) -> MeshFile:
    lines = Lines.of(read_text(path))
    # The counts may share the keyword's line, and ModelNet leaves out the space between them.
    opening = "\n".join(" ".join(lines.row(index)) for index in range(min(2, len(lines))))
    header = re.match(r"(?:ST)?C?N?OFF\s*(\d{1,18}) (\d{1,18})\b", opening, re.IGNORECASE)
    if not header:
        raise InputError("this is not an OFF file: it must begin with OFF and the vertex and face counts")
    body = lines[header[0].count("\n") + 1 :]
    vertex_count, face_count = int(header[1]), int(header[2])
    if len(body) < vertex_count + face_count:
        raise InputError(f"the file is cut short: it declares {vertex_count:,} vertices and {face_count:,} faces")
    vertices = body[:vertex_count].table(0, 3)
    face_lines = body[vertex_count : vertex_count + face_count]
    counts = face_lines.table(0, 1, np.int64)[:, 0]
    corners = face_lines.ragged(1, counts, np.int64)
    faces = triangulate(vertices, corners, counts, lambda face: f"line {face_lines.numbers[face]}")
    kind = header[0].upper().partition("OFF")[0]
    colours = unit_colours(body[:vertex_count].table(6 if "N" in kind else 3, 3)) if "C" in kind else None
    return MeshFile(vertices, faces, colours)
