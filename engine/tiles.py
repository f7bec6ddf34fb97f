"""Cuts a matrix of any size into tiles, pooled so that zooming out keeps every peak."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from .devices import CPU, to_host
from .matrix import Entries, Matrix
from .progress import Progress, silent

TILE = 512  # texels a side
_BLOCK_CELLS = 1 << 20  # cells held at once while a tile is pooled; about what a cache holds
_DIAGONALS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Span:
    """One side of a tile: `texels` bins of `pool` cells from `start`.

    Leftover cells at the matrix's edge join the last bin. As a thin bin of their own they could fall between
    two pixels and vanish.
    """

    start: int
    stop: int
    pool: int

    @property
    def texels(self) -> int:
        return (self.stop - self.start) // self.pool


Tile = tuple[Span, Span]  # rows, columns


def spans(size: int, low: float, high: float, cells_per_pixel: float) -> list[Span]:
    """The spans that cover cells low…high with bins at least one pixel wide."""
    pool = 1
    while pool < cells_per_pixel:
        pool *= 2
    pool = min(pool, size)
    reach = pool * TILE
    starts = list(range(0, size // pool * pool, reach))
    every = (Span(start, stop, pool) for start, stop in zip(starts, [*starts[1:], size], strict=True))
    return [span for span in every if span.stop > low and span.start < high]


def render(matrix: Matrix, tile: Tile, progress: Progress = silent) -> NDArray[Any]:
    """Each texel is the cell of its bin that lies furthest from zero, or their mean, or NaN if the bin has no value."""
    rows, columns = tile
    if matrix.diagonals and (rows.stop - rows.start) * (columns.stop - columns.start) > _BLOCK_CELLS:
        return to_host(_from_diagonals(matrix.diagonals, tile, progress))
    if matrix.entries:
        entries = matrix.entries(*(slice(span.start, span.stop) for span in tile))
        return to_host(_from_entries(entries, tile, matrix.is_averaged))
    pooled = _means if matrix.is_averaged else partial(_peaks, signed=matrix.signed)
    width = columns.stop - columns.start
    band = max(_BLOCK_CELLS // width, min(rows.pool, 8 * _BLOCK_CELLS // width), 1)
    # Rows lie whole in memory and pool much faster than columns, so they go first where a band holds whole bins.
    early = rows.pool if rows.pool <= band else 1
    starts = range(rows.start, rows.start + (rows.stop - rows.start) // early * early, band // early * early)
    # One array for all the bands: small pieces left between the large blocks would keep the heap from shrinking.
    narrowed = torch.empty((rows.stop - rows.start) // early, columns.texels, device=CPU)
    for start, stop in zip(starts, [*starts[1:], rows.stop], strict=True):
        progress("Drawing", (start - rows.start) / (rows.stop - rows.start))
        block = matrix.block(slice(start, stop), slice(columns.start, columns.stop)).float()
        part = slice((start - rows.start) // early, (stop - rows.start) // early)
        narrowed[part] = pooled(pooled(block, 0, early), 1, columns.pool)
    return to_host(pooled(narrowed, 0, rows.pool // early))


def _from_entries(entries: Entries, tile: Tile, is_averaged: bool) -> Tensor:
    down, across = (
        (cells // span.pool).clamp_(max=span.texels - 1) for cells, span in zip(entries, tile, strict=False)
    )
    texels, values = down * tile[1].texels + across, entries[2].float()
    if is_averaged:
        gaps = values.new_full((tile[0].texels * tile[1].texels,), torch.nan)
        return gaps.scatter_reduce_(0, texels, values, "mean", include_self=False).view(tile[0].texels, -1)
    high, low = (
        values.new_zeros(tile[0].texels * tile[1].texels).scatter_reduce_(0, texels, values, way)
        for way in ("amax", "amin")
    )
    return torch.where(-low > high, low, high).view(tile[0].texels, -1)


def _from_diagonals(diagonals: Callable[[range], Tensor], tile: Tile, progress: Progress) -> Tensor:
    """A bin holds a run of diagonals, so a tile costs its side and not its area."""
    rows, columns = tile
    every = range(rows.start - columns.stop + 1, rows.stop - columns.start)
    parts = []
    for start in range(0, len(every), _DIAGONALS_AT_ONCE):
        progress("Drawing", start / len(every))
        parts.append(diagonals(every[start : start + _DIAGONALS_AT_ONCE]).float())
    values = torch.cat(parts)
    row_edges, column_edges = (
        torch.tensor([*range(span.start, span.stop, span.pool)[: span.texels], span.stop], device=values.device)
        for span in tile
    )
    first = row_edges[:-1, None] - column_edges[1:] + 1 - every.start  # (texels, texels)
    stop = row_edges[1:, None] - column_edges[:-1] - every.start
    runs, texel_run = (first * (len(every) + 1) + stop).unique(return_inverse=True)
    windows = (values[slice(*divmod(run, len(every) + 1))] for run in runs.tolist())
    return torch.stack([window[window.abs().argmax()] for window in windows])[texel_run]


def _means(block: Tensor, axis: int, pool: int) -> Tensor:
    size = block.shape[axis]
    whole = size // pool * pool
    means: Tensor = block.narrow(axis, 0, whole).unflatten(axis, (-1, pool)).mean(axis + 1)
    means.select(axis, -1).copy_(block.narrow(axis, whole - pool, size - whole + pool).mean(axis))
    return means


def _peaks(block: Tensor, axis: int, pool: int, signed: bool) -> Tensor:
    if pool == 1:
        return block
    high = _highest(block, axis, pool)
    if signed:
        depth = _highest(-block, axis, pool)
        high = torch.where(depth > high, -depth, high)
    return high.masked_fill(high == -torch.inf, torch.nan)


def _highest(block: Tensor, axis: int, pool: int) -> Tensor:
    block, size = block.nan_to_num(nan=-torch.inf), block.shape[axis]
    whole = size // pool * pool
    high: Tensor = block.narrow(axis, 0, whole).unflatten(axis, (-1, pool)).amax(axis + 1)
    high.select(axis, -1).copy_(block.narrow(axis, whole - pool, size - whole + pool).amax(axis))
    return high
