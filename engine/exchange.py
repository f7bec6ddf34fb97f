"""Makes labelled matrices from heatmaps and tensors, and gives a lab their values in the form that it needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse
import torch
from numpy.typing import NDArray
from torch import Tensor

from .devices import CPU, require_memory, to_host
from .errors import InputError
from .explanation import LazyRows
from .labelled import Labelled
from .matrix import Matrix
from .names import Names
from .progress import Progress, silent

_BAND_CELLS = 1 << 22


def of_values(name: str, values: Any, **details: Any) -> Labelled:
    """Of a two-dimensional array, tensor or sparse matrix, which is not copied."""
    is_sparse = scipy.sparse.issparse(values)
    values = scipy.sparse.csr_array(values) if is_sparse else values
    if "is_signed" not in details:
        stored = values.data if is_sparse else values
        details["is_signed"] = bool(0 not in stored.shape and stored.min() < 0)
    return Labelled(name, tuple(values.shape), lambda _: values, is_sparse=is_sparse, **details)


def of_matrix(name: str, matrix: Matrix) -> Labelled:
    """What a heatmap shows. Images side by side become a row each."""
    (height, width), is_signed = matrix.shape, matrix.signed
    if matrix.image_shape and matrix.image_shape != matrix.shape:
        return _of_images(name, matrix, *matrix.image_shape)

    def make(progress: Progress) -> Any:
        if matrix.entries:
            rows, columns, entries = map(to_host, matrix.entries(slice(0, height), slice(0, width)))
            return scipy.sparse.csr_array((entries, (rows, columns)), matrix.shape)
        kind = to_host(as_floats(matrix.block(slice(0, 1), slice(0, 1)))).dtype
        require_memory(kind.itemsize * height * width, CPU, name)
        values, band = np.empty(matrix.shape, kind), max(_BAND_CELLS // width, 1)
        for top in range(0, height, band):
            progress("Working out the matrix", top / height)
            values[top : top + band] = to_host(
                as_floats(matrix.block(slice(top, min(top + band, height)), slice(0, width)))
            )
        return values

    labels = matrix.rows.labels, matrix.columns.labels
    return Labelled(
        name,
        matrix.shape,
        make,
        *labels,
        None,
        matrix.image_shape,
        bool(matrix.entries),
        is_signed,
        True,
        matrix.leads_from_columns,
    )


def _of_images(name: str, matrix: Matrix, height: int, width: int) -> Labelled:
    count = len(matrix.image_titles) or matrix.shape[0] // height * (matrix.shape[1] // width)

    def make(progress: Progress) -> Any:
        return (
            matrix.whole()
            .unflatten(0, (-1, height))
            .unflatten(2, (-1, width))
            .transpose(1, 2)
            .flatten(0, 1)[:count]
            .flatten(1)
        )

    rows, shape = matrix.image_titles or None, (count, height * width)
    return Labelled(name, shape, make, rows, image_shape=(height, width), is_signed=matrix.signed, is_masked=True)


def as_floats(values: Tensor | NDArray[Any]) -> Tensor:
    """float64 stays, and whole numbers that float32 cannot hold become it; anything else becomes float32."""
    if isinstance(values, Tensor):
        if values.is_complex():
            raise InputError("the values are complex, and real numbers are needed")
        is_wide = values.dtype in (torch.float64, torch.int64, torch.int32)
        return values.detach().double() if is_wide and values.device.type != "mps" else values.detach().float()
    if values.dtype.kind not in "biuf":
        raise InputError(f"the values are {values.dtype}, and real numbers are needed")
    is_wide = values.itemsize > (4 if values.dtype.kind == "f" else 2)
    return torch.from_numpy(np.require(values, np.float64 if is_wide else np.float32, ["C", "W"]))


def dense_of(labelled: Labelled, progress: Progress = silent) -> Tensor:
    """Cells with no value count as 0."""
    values = labelled.values(progress)
    if labelled.is_sparse:
        require_memory(16.0 * labelled.shape[0] * labelled.shape[1], CPU, f"{labelled.size_text}, made dense,")
        values = values.toarray()
    tensor = as_floats(values)
    return tensor.masked_fill(gaps, 0) if labelled.is_masked and (gaps := tensor.isnan()).any() else tensor


def entries_of(labelled: Labelled, progress: Progress = silent) -> Any:
    """The cells that are not 0, as a SciPy COO array."""
    if labelled.is_sparse:
        return labelled.values(progress).tocoo()
    values = to_host(dense_of(labelled, progress))
    require_memory(32 * int(np.count_nonzero(values)), CPU, f"listing the cells of {labelled.name}")
    return scipy.sparse.coo_array(values)


def on_host(labelled: Labelled, progress: Progress = silent) -> Any:
    """An array or a sparse array, with any NaN left in."""
    values = labelled.values(progress)
    return to_host(as_floats(values)) if isinstance(values, Tensor) else values


def names_of(labels: Sequence[str] | None, count: int) -> Names:
    """The labels, or else the numbers from 0."""
    if labels is None:
        return Names.numbered(count)
    return labels if isinstance(labels, Names) else Names(list(labels))


def classes_at(classes: Sequence[str], indices: NDArray[Any]) -> Sequence[str]:
    """An index of −1 is no class."""
    return LazyRows(len(indices), lambda row: classes[index] if (index := int(indices[row])) >= 0 else "")
