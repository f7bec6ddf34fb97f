"""The labelled matrix that labs exchange and heatmaps draw. Its cells may be stored or computed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

Entries = tuple[Tensor, Tensor, Tensor]  # rows and columns within a block, and values


@dataclass(frozen=True)
class Axis:
    title: str
    size: int
    labels: Sequence[str] | None = None

    def label(self, index: int) -> str:
        return str(index) if self.labels is None else self.labels[index]


@dataclass(frozen=True, eq=False)
class Matrix:
    name: str
    rows: Axis
    columns: Axis
    block: Callable[[slice, slice], Tensor]  # NaN marks a cell with no value, such as a masked one
    limits: tuple[float, float]  # of the colour bar; symmetric about zero for signed data
    quantity: str = "value"
    is_stored: bool = False  # so a block costs no more than a copy
    is_whole: bool = False  # its values are written with no decimals
    is_averaged: bool = False  # cells that share a pixel show their mean, and a sparse matrix's gaps have no value
    leads_from_columns: bool = False  # as a graph, entry (i, j) is an edge from j to i
    power: float = 1.0  # the colour bar runs evenly in value ** power
    image_shape: tuple[int, int] | None = None  # set when the cells are the pixels of images side by side
    image_titles: Sequence[str] = ()
    # For a matrix whose cells depend on row − column alone: the value at each such difference.
    diagonals: Callable[[range], Tensor] | None = None
    entries: Callable[[slice, slice], Entries] | None = None  # of a block of a sparse matrix

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.size, self.columns.size

    @property
    def signed(self) -> bool:
        return self.limits[0] < 0

    def value(self, row: int, column: int) -> float:
        return float(self.block(slice(row, row + 1), slice(column, column + 1)))

    def image_at(self, row: int, column: int) -> tuple[int, int, int]:
        """Which image a cell belongs to, and its row and column there."""
        height, width = self.image_shape or self.shape
        return row // height * (self.columns.size // width) + column // width, row % height, column % width

    def image_box(self, index: int) -> tuple[int, int, int, int]:
        """Its first row and column, its height and its width."""
        height, width = self.image_shape or self.shape
        down, across = divmod(index, self.columns.size // width)
        return down * height, across * width, height, width

    def whole(self) -> Tensor:
        return self.block(slice(0, self.rows.size), slice(0, self.columns.size))


def limits_of(values: Tensor) -> tuple[float, float]:
    low, high = (float(end) for end in values.nan_to_num(0, 0, 0).aminmax())
    reach = max(-low, high) or 1.0
    return (-reach if low < 0 else 0.0), reach


def dense(name: str, values: Tensor, rows: Axis, columns: Axis, **options: Any) -> Matrix:
    options.setdefault("limits", limits_of(values))
    return Matrix(name, rows, columns, lambda down, across: values[down, across], is_stored=True, **options)


def montage(
    name: str, images: Tensor, across: int, titles: Sequence[str], which: Tensor | None = None, **options: Any
) -> Matrix:
    """Images (count, height, width), or those at `which`, laid side by side, `across` to a row."""
    _, height, width = images.shape
    which = torch.arange(len(images), device=images.device) if which is None else which
    down = -(-len(which) // across)
    places = torch.cat([which, which.new_full((down * across - len(which),), -1)]).view(down, across)

    def block(rows: slice, columns: slice) -> Tensor:
        top, left = rows.start // height, columns.start // width
        shown = places[top : -(-rows.stop // height), left : -(-columns.stop // width)]
        cells = images.index_select(0, shown.clamp(min=0).flatten()).view(*shown.shape, height, width)
        cells[shown < 0] = torch.nan
        sheet = cells.transpose(1, 2).reshape(len(shown) * height, -1)
        return sheet[rows.start - top * height :, columns.start - left * width :][
            : rows.stop - rows.start, : columns.stop - columns.start
        ]

    options = {"limits": options.get("limits") or limits_of(images), **options}
    axes = Axis("pixel row", down * height), Axis("pixel column", across * width)
    return Matrix(name, *axes, block, is_stored=True, image_shape=(height, width), image_titles=titles, **options)
