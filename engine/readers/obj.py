"""Wavefront OBJ. Vertices keep the file's order whatever its objects, materials and texture seams."""

from pathlib import Path

import numpy as np

from .polygons import MeshFile, triangulate, unit_colours
from .text import read_text
from .words import Lines


def read_obj(path: Path) -> MeshFile:
    lines = Lines.of(read_text(path).replace("\\\n", " "))
    vertex_lines, face_lines = lines.starting_with("v"), lines.starting_with("f")
    vertices = vertex_lines.table(1, 3)
    counts = face_lines.counts - 1
    corners = face_lines.ragged(1, counts, np.int64, until="/") - 1
    if (corners < -1).any():  # a negative index counts back from the latest vertex
        defined = np.repeat(np.searchsorted(vertex_lines.numbers, face_lines.numbers), counts)
        corners = np.where(corners < -1, corners + 1 + defined, corners)
    faces = triangulate(vertices, corners, counts, lambda face: f"line {face_lines.numbers[face]}")
    is_coloured = len(vertices) and vertex_lines.counts.min() >= 7
    return MeshFile(vertices, faces, unit_colours(vertex_lines.table(4, 3)) if is_coloured else None)
