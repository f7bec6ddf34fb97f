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

    def whole(self) -> Tensor:
        return self.block(slice(0, self.rows.size), slice(0, self.columns.size))


def limits_of(values: Tensor) -> tuple[float, float]:
    low, high = (float(end) for end in values.nan_to_num(0, 0, 0).aminmax())
    reach = max(-low, high) or 1.0
    return (-reach if low < 0 else 0.0), reach


def dense(name: str, values: Tensor, rows: Axis, columns: Axis, **options: Any) -> Matrix:
    options.setdefault("limits", limits_of(values))
    return Matrix(name, rows, columns, lambda down, across: values[down, across], is_stored=True, **options)


def montage(name: str, images: Tensor, across: int, titles: Sequence[str], **options: Any) -> Matrix:
    """Images (count, height, width) laid side by side, `across` to a row."""
    count, height, width = images.shape
    down = -(-count // across)
    blanks = images.new_full((down * across - count, height, width), torch.nan)
    sheet = torch.cat([images, blanks]).view(down, across, height, width).transpose(1, 2)
    rows, columns = Axis("pixel row", down * height), Axis("pixel column", across * width)
    values = sheet.reshape(rows.size, columns.size)
    return dense(name, values, rows, columns, image_shape=(height, width), image_titles=titles, **options)
