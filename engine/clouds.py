"""Points to draw, and how to colour them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .names import Names

_MOST_NUMBERED_CLASSES = 50


@dataclass(frozen=True, eq=False)
class Colouring:
    title: str
    values: NDArray[Any]  # numbers with NaN for none, or indices into `classes` with −1 for none
    classes: Sequence[str] | None = None

    def read_out(self, row: int) -> str:
        value = self.values[row]
        if self.classes is None:
            return f"{self.title} {value:.4g}"
        return f"{self.title}: {self.classes[value][:60] if value >= 0 else 'none'}"


@dataclass(frozen=True, eq=False)
class Cloud:
    points: NDArray[Any]  # (n, 2 or 3) float32, within a distance of about 1 from the origin
    names: Sequence[str]
    order: NDArray[Any]  # the most important first: they are drawn on top, and are the last to be left out
    colouring: Colouring | None = None
    shares: NDArray[Any] | None = None  # of the area of all the discs
    axes: Sequence[str] = ()
    labelled: NDArray[Any] | None = None  # who gets a label first, if not by `order`
    arrows: Sequence[tuple[str, NDArray[Any]]] = ()  # named vectors from the origin
    values: NDArray[Any] | None = None  # the points before they were scaled


def within_reach(points: NDArray[Any]) -> tuple[NDArray[Any], float]:
    """Scaled alike on every axis so that all but a few outliers lie within 1 of the origin, and the divisor."""
    radii = np.linalg.norm(points[:: len(points) // 50_000 or 1], axis=1)
    reach = min(float(radii.max()), 1.15 * float(np.quantile(radii, 0.995))) or float(radii.max()) or 1.0
    return np.asarray(points / reach, np.float32), reach


def shuffled(count: int) -> NDArray[Any]:
    """An order in which any first part looks like the whole."""
    return np.random.default_rng(0).permutation(np.arange(count, dtype=np.int32))


def colouring_of(title: str, column: Names) -> Colouring:
    """A scale for measurements, and classes for anything else: numbers in order, and names by their count."""
    texts = pc.if_else(
        pc.is_in(column.array, pa.array(["", "NA", "NaN", "nan"], pa.large_string())), None, column.array
    )
    coded = texts.dictionary_encode()
    try:
        numbers = pc.cast(texts, pa.float64()).to_numpy(zero_copy_only=False)
        if len(coded.dictionary) > _MOST_NUMBERED_CLASSES or (numbers % 1 > 0).any():
            return Colouring(title, numbers)
        keys = pc.cast(coded.dictionary, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        keys = None
    codes = coded.indices.fill_null(-1).to_numpy()
    order = np.argsort(
        -np.bincount(codes[codes >= 0], minlength=len(coded.dictionary)) if keys is None else keys, kind="stable"
    )
    return Colouring(title, np.append(order.argsort(), -1)[codes], Names(coded.dictionary.take(order)))


def in_three_dimensions(points: NDArray[Any]) -> NDArray[Any]:
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
