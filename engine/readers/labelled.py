"""A labelled matrix as an .npz file. NumPy opens it, and so does `scipy.sparse.load_npz` if it is sparse."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.sparse

from ..devices import CPU, require_memory
from ..errors import InputError, blaming
from ..exchange import names_of, on_host
from ..formats import LABELLED_KEY
from ..labelled import Labelled
from ..names import Names
from ..progress import Progress, silent
from .tensors import Stored, open_arrays, texts_of

_VERSION = 1
_LABELS = {"rows": 0, "columns": 1, "classes": 0}  # and the axis of each
_CSR = ("data", "indices", "indptr")


def write_labelled(labelled: Labelled, file: IO[bytes], progress: Progress = silent) -> None:
    values = on_host(labelled, progress)
    arrays: dict[str, Any] = {
        LABELLED_KEY: _VERSION,
        "name": labelled.name,
        "shape": labelled.shape,
        "signed": labelled.is_signed,
        "masked": labelled.is_masked,
        "leads_from_columns": labelled.leads_from_columns,
    }
    if labelled.is_sparse:
        arrays |= {"format": b"csr", "_is_array": True, **{part: getattr(values, part) for part in _CSR}}
    else:
        arrays["values"] = values
    for name in _LABELS:
        if (labels := getattr(labelled, name)) is not None:
            arrays[name] = names_of(labels, 0).to_numpy()
    if labelled.image_shape:
        arrays["image_shape"] = labelled.image_shape
    np.savez(file, allow_pickle=False, **arrays)


def read_labelled(path: Path) -> Labelled:
    """Its values stay in the file until they are asked for."""
    with _opened(path) as arrays:
        if (version := int(arrays[LABELLED_KEY].read())) > _VERSION:
            raise InputError(f"the matrix has format {version}, which needs a newer Eigenscope")
        height, width = map(int, arrays["shape"].read())
        labels = {name: Names(texts_of(arrays[name].read())) for name in _LABELS if name in arrays}
        if min(height, width) < 1 or any(len(labels[name]) != (height, width)[_LABELS[name]] for name in labels):
            raise ValueError("its labels do not fit its shape")
        if {"rows", "columns"} <= labels.keys() and labels["rows"].array == labels["columns"].array:
            labels["columns"] = labels["rows"]  # by which a heatmap knows to draw square cells
        image = None
        if "image_shape" in arrays:
            down, across = map(int, arrays["image_shape"].read())
            if (image := (down, across)) != (height, width) and (down < 1 or down * across != width):
                raise ValueError("its rows are not images of that shape")
        return Labelled(
            str(arrays["name"].read())[:200],
            (height, width),
            lambda _: _values_in(path, (height, width)),
            labels.get("rows"),
            labels.get("columns"),
            labels.get("classes"),
            image,
            "values" not in arrays,
            bool(arrays["signed"].read()),
            bool(arrays["masked"].read()),
            bool(arrays["leads_from_columns"].read()),
        )


def _values_in(path: Path, shape: tuple[int, int]) -> Any:
    with _opened(path) as arrays:
        if "values" in arrays:
            values: Any = arrays["values"].read()
        else:
            data, indices, starts = (arrays[part].read() for part in _CSR)
            values = scipy.sparse.csr_array((data, indices, starts), shape)
            values.check_format()  # bad indices would be followed out of bounds
            require_memory(200.0 * max(shape), CPU, f"a matrix with a side of {max(shape):,}")
        if values.shape != shape or values.dtype.kind not in "biuf":
            raise ValueError("its values do not fit its shape")
        return values


@contextmanager
def _opened(path: Path) -> Iterator[dict[str, Stored]]:
    with blaming(path), open_arrays(path) as file:
        try:
            yield file.arrays
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the matrix is damaged ({error!r})") from error
