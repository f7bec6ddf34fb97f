"""A matrix from anywhere: typed, an image, a table, an array, or one tensor of a model."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from torch import Tensor

from ..devices import CPU, require_memory
from ..errors import InputError
from ..exchange import as_floats, dense_of
from ..formats import is_graph, is_image, is_tensor_file, suffix_of
from ..labelled import Labelled
from ..preview import Preview
from ..progress import Progress
from ..readers.features import features_of, read_rows
from ..readers.pictures import read_grey
from ..readers.sparse import parse_market, read_sparse
from ..readers.tensors import open_arrays
from ..readers.text import read_text
from ..readers.words import Array
from ..sources import Source
from .settings import MatrixSettings

LONGEST_SIDE = 4096  # of an image


@dataclass(frozen=True, eq=False)
class Opened:
    a: Tensor
    name: str
    is_image: bool = False
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    notes: tuple[str, ...] = ()
    understood: Mapping[str, Any] = field(default_factory=dict)  # the settings that apply to this source
    tensors: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # that could be chosen
    preview: Preview | None = None


def as_matrix(values: Array | Tensor) -> Tensor:
    """Further axes join the columns, as a convolution's do."""
    a = as_floats(values)
    if a.ndim < 2 or not a.numel():
        raise InputError(f"its shape is {list(a.shape)}, which is no matrix")
    largest = max(abs(float(end)) for end in a.aminmax())
    if not math.isfinite(largest):
        raise InputError("it holds NaN or infinite values")
    if largest and not 1e-140 < largest < 1e140:
        raise InputError(f"its values reach {largest:.0e}, whose square no float can hold; scale it first")
    return a.flatten(1) if not largest or 1e-10 < largest < 1e10 else a.flatten(1).double()


def typed(text: str, name: str) -> Opened:
    rows = [re.split(r"\s*,\s*|\s+", row.strip(" \t,[]()")) for row in re.split(r"[;\n\]]+", text.replace("−", "-"))]
    rows = [row for row in rows if row != [""]]
    try:
        return Opened(as_matrix(np.array(rows, float)), name)
    except ValueError as error:
        raise InputError("a typed matrix has as many finite numbers in each row, as in 1 2; 3 4") from error


def sample() -> Opened:
    """A Julia set: no product of a few rows and columns."""
    z = np.add.outer(1j * np.linspace(-1, 1, 270), np.linspace(-1.6, 1.6, 432))
    shade = np.zeros(z.shape)
    for _ in range(60):
        z = np.where(np.abs(z) < 8, z * z - 0.78 + 0.15j, z)
        shade += np.exp(-np.abs(z))
    return Opened(as_matrix(((shade / shade.max()) ** 0.7).astype(np.float32)), "A generated picture", True)


def sample_points() -> Opened:
    x = np.linspace(-1, 1, 24)
    y = np.sin(3 * x) + np.random.default_rng(1).normal(0, 0.15, len(x))
    return Opened(as_matrix(np.stack([x, y], 1)), "Generated points", columns=["x", "y"])


def open_matrix(source: Source, settings: MatrixSettings, progress: Progress) -> Opened:
    if isinstance(held := source.value, Labelled):
        a = as_matrix(dense_of(held, progress))
        return Opened(a, held.name, held.is_image and not held.is_signed, held.rows, held.columns)
    if source.kind == "memory" and not isinstance(source.value, str):
        raise InputError("a value in memory is an array or a tensor")
    path, suffix = source.path, suffix_of(source.path)
    if is_image(source):
        with path.open("rb") as file:
            picture = read_grey(file, LONGEST_SIDE)
        notes = (f"The image was scaled down to {LONGEST_SIDE:,} pixels a side",) * (picture.side > LONGEST_SIDE)
        return Opened(as_matrix(picture.grey), source.name, True, notes=notes)
    if suffix == ".mtx" or (suffix == ".npz" and is_graph(source)):
        return Opened(as_matrix(_densified(source)), source.name)
    if is_tensor_file(source) or suffix == ".mat":
        with open_arrays(path) as arrays:
            shapes = {name: a.shape for name, a in arrays.arrays.items() if a.is_numeric and len(a.shape) > 1}
            name = arrays.pick(settings.tensor, list(shapes), "matrix")
            return Opened(as_matrix(arrays.arrays[name].read()), name, understood={"tensor": name}, tensors=shapes)
    table = read_rows(source.value if isinstance(source.value, str) else path, settings.header, settings.sheet)
    with table.previewing():
        found = features_of(table, None, settings.decimal)
        if not found.values.size:
            raise InputError("the table has no row that is complete in its numbers")
    understood = {"header": bool(table.names), "sheet": None, "decimal": None}
    found = replace(
        found, notes=(*found.notes, *[f"Not numbers, and so left out: {', '.join(found.others)}"] * bool(found.others))
    )
    rows, columns = next(iter(found.others.values()), None), found.titles if table.names else None
    return Opened(
        as_matrix(found.values), source.name, False, rows, columns, found.notes, understood, preview=found.preview
    )


def _densified(source: Source) -> Array:
    def admit(shape: tuple[int, ...], entries: int) -> None:
        require_memory(16 * math.prod(shape), CPU, f"a matrix of {shape[0]:,} × {shape[1]:,}, made dense,")

    path = source.path
    stored = read_sparse(path, admit) if suffix_of(path) == ".npz" else parse_market(read_text(path), admit).matrix
    return np.asarray(stored if isinstance(stored, np.ndarray) else stored.toarray())
