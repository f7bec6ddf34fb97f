"""Matrix Market files and SciPy's sparse .npz files, checked before SciPy's compiled code trusts them."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from ..devices import CPU, require_memory
from ..errors import InputError
from .tensors import ARRAY_DAMAGE, open_arrays

# Given the shape and the number of entries, refuses a matrix before it is read.
Admit = Callable[[tuple[int, ...], int], None]


@dataclass(frozen=True)
class Market:
    matrix: Any  # dense, or sparse with any mirror images after the listed entries
    entries: int
    has_values: bool
    is_general: bool  # neither symmetric, skew nor Hermitian


def parse_market(text: str, admit: Admit) -> Market:
    data = f"{text.lstrip()}\n".encode()
    try:
        rows, columns, entries, form, kind, symmetry = scipy.io.mminfo(io.BytesIO(data))
        entries = entries if form == "coordinate" else rows * columns
        admit((rows, columns), entries)
        if entries > len(data):
            raise InputError(f"the header promises {entries:,} entries: is the file cut short?")
        if min(rows, columns) < 1 or (symmetry != "general" and rows != columns):
            raise InputError(f"a {symmetry} matrix cannot be {rows:,} × {columns:,}")
        if b"\0" in data:
            raise InputError("it is damaged: it holds a zero byte")
        matrix = scipy.io.mmread(io.BytesIO(data), spmatrix=False)
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"this is not a whole Matrix Market file: {error}") from error
    return Market(matrix, entries, kind != "pattern", symmetry == "general")


def read_sparse(path: Path, admit: Admit) -> Any:
    """In coordinate form."""
    try:
        with open_arrays(path) as file:
            sizes = (math.prod(array.shape) * max(array.itemsize, 8) for array in file.arrays.values())
            require_memory(3 * sum(sizes), CPU, "this archive")
            rows, columns = map(int, file.arrays["shape"].read())
            admit((rows, columns), math.prod(file.arrays["data"].shape))
        with path.open("rb") as stream:
            stored: Any = scipy.sparse.load_npz(stream)
        if hasattr(stored, "check_format"):  # bad indices would be followed out of bounds
            stored.check_format()
            if (np.diff(stored.indptr) < 0).any():  # which SciPy does not look for if the last is 0
                raise InputError("it is damaged: its rows do not start in order")
        return scipy.sparse.coo_array(stored)
    except InputError:
        raise
    except (*ARRAY_DAMAGE, AttributeError) as error:
        raise InputError("this is no sparse matrix from scipy.sparse.save_npz") from error
