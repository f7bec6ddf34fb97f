"""Plots and tables as data, so that panels only draw them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from .devices import to_host
from .matrix import Matrix

Row = Sequence[str | int | float]
Stroke = Literal["line", "dashes", "dots", "rings"]
Values = Tensor | NDArray[Any] | Sequence[float]


@dataclass(frozen=True, eq=False)
class Series:
    name: str  # for the legend; may be empty
    x: NDArray[Any]
    y: NDArray[Any]
    stroke: Stroke
    colour: int | None  # in the theme's palette; by default the series' own place; −1 is grey


def series(name: str, x: Values | None, y: Values, stroke: Stroke = "line", colour: int | None = None) -> Series:
    """With no x, the values are numbered from 0."""
    return Series(name, np.arange(len(y)) if x is None else _array(x), _array(y), stroke, colour)


@dataclass(frozen=True)
class Guide:
    """A labelled line across a chart."""

    name: str
    axis: Literal["x", "y"]
    at: float


@dataclass(frozen=True, eq=False)
class Chart:
    x_title: str
    y_title: str
    series: Sequence[Series]
    guides: Sequence[Guide] = ()
    log_x: bool = False
    log_y: bool = False
    least_height: float | None = None  # of the y range, so that rounding noise does not look like a slope
    y_range: tuple[float, float] | None = None  # when some lines run far out of the part that matters
    marker: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Listing:
    headers: Sequence[str]
    count: int
    row: Callable[[int], Row]
    chosen: int | None = None


def listing(headers: Sequence[str], rows: Sequence[Row], chosen: int | None = None) -> Listing:
    return Listing(headers, len(rows), rows.__getitem__, chosen)


# A text stands in for a figure that this input cannot give, and says what would.
Figure = Matrix | Chart | Listing | str


def _array(values: Values) -> NDArray[Any]:
    return to_host(values) if isinstance(values, Tensor) else np.asarray(values)
