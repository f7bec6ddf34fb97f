"""The tiles of one matrix that have been computed, and their textures."""

from collections import OrderedDict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from vispy import gloo

from eigenscope.engine.matrix import Matrix
from eigenscope.engine.tiles import Tile

_NO_VALUE = 3e38  # GLSL 120 cannot test for NaN
_MOST_TILES = 96  # of 1 MB each, and as much again on the GPU


def cells_of(tile: Tile) -> QRectF:
    rows, columns = tile
    return QRectF(columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start)


class TileStore:
    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix
        self._tiles: OrderedDict[Tile, tuple[NDArray[Any], Any]] = OrderedDict()

    def __contains__(self, tile: Tile) -> bool:
        return tile in self._tiles

    def add(self, tile: Tile, values: NDArray[Any]) -> None:
        filled = np.where(np.isnan(values), np.float32(_NO_VALUE), values)
        texture = gloo.Texture2D(filled, format="luminance", internalformat="r32f", interpolation="nearest")
        self._tiles[tile] = (values, texture)
        while len(self._tiles) > _MOST_TILES:
            self._tiles.popitem(last=False)

    def cover(self, wanted: list[Tile], cells: QRectF) -> list[tuple[Tile, Any]]:
        """Textures to draw in order: stand-ins from other zoom levels if need be, then the wanted ones."""
        ready = [tile for tile in wanted if tile in self._tiles]
        for tile in ready:
            self._tiles.move_to_end(tile)
        if len(ready) < len(wanted):
            others = (tile for tile in self._tiles if tile not in ready and cells_of(tile).intersects(cells))
            ready = sorted(others, key=lambda tile: -tile[0].pool * tile[1].pool)[:16] + ready
        return [(tile, self._tiles[tile][1]) for tile in ready]

    def exact_value(self, row: int, column: int) -> float | None:
        """A cell's value, if an unpooled tile holds it."""
        for (rows, columns), (values, _) in reversed(self._tiles.items()):
            if (
                rows.pool == columns.pool == 1
                and rows.start <= row < rows.stop
                and columns.start <= column < columns.stop
            ):
                return float(values[row - rows.start, column - columns.start])
        return None
