"""A point cloud as a table: x, y, z and perhaps red, green and blue."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from .polygons import MeshFile, unit_colours
from .table_files import read_table
from .words import Array

_COLOURS = ({"r", "red"}, {"g", "green"}, {"b", "blue"})


def read_xyz(path: Path) -> MeshFile:
    table = read_table(path, None, {"x", "y", "z"})
    width = len(table.columns)
    if width < 3:
        raise InputError("a point needs x, y and z, and the file has two columns")

    def block(columns: list[int]) -> Array:
        # Scanners write no thousands marks, so a comma is a decimal one.
        marks = ["comma" if table.has_commas(column) else None for column in columns]
        return np.stack([table.numbers(column, mark) for column, mark in zip(columns, marks, strict=True)], axis=1)

    named = [index for axis in "xyz" if (index := table.find({axis})) is not None]
    vertices = block(named if len(named) == 3 else [0, 1, 2])
    if table.names:
        channels = [index for names in _COLOURS if (index := table.find(names)) is not None]
        return MeshFile(vertices, colours=unit_colours(block(channels)) if len(channels) == 3 else None)
    # Bare columns may be normals or an intensity; colours are three whole numbers in 0–255.
    for first in (first for first in (4, 3, 6) if first + 3 <= width and (first != 4 or width == 7)):
        values = block([first, first + 1, first + 2])
        if (values == values.round()).all() and values.min() >= 0 and 1 < values.max() <= 255:
            return MeshFile(vertices, colours=unit_colours(values))
    return MeshFile(vertices)
