"""Graphs stored as matrices. Entry (i, j) is an edge from i to j."""

import re
from collections import Counter
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

from ..devices import CPU, require_memory
from ..errors import AmbiguousInputError, InputError
from ..names import Names
from .edges import EdgeList, Layout, bad_weight
from .sparse import parse_market, read_sparse
from .table import Table, plain
from .tensors import open_arrays
from .text import read_text
from .words import Array

_BYTES_PER_NODE, _BYTES_PER_EDGE = 200, 60
_MOST_EDGE_COLUMNS = 4  # of numbers: two ends, a weight and a time
_NO_MATRIX = "this is no square array, or sparse matrix from scipy.sparse.save_npz"
_TOTALS = ("total", "totals", "sum", "grandtotal")


def read_matrix_market(path: Path, layout: Layout) -> EdgeList:
    text = read_text(path)
    market = parse_market(text, _require_square)
    is_dense, is_directed = isinstance(market.matrix, np.ndarray), market.is_general
    matrix = scipy.sparse.coo_array(market.matrix)
    listed: Any = slice(market.entries) if is_directed or not is_dense else matrix.row >= matrix.col

    def place(entry: int) -> str:
        lines = (number for number, line in enumerate(text.split("\n"), 1) if re.match(r"\s*[^%\s]", line))
        return "the matrix" if is_dense else f"line {next(islice(lines, entry + 1, None))}"

    names, weights = Names.numbered(matrix.shape[0], 1), matrix.data[listed] if market.has_values else None
    return _from_entries(names, matrix.row[listed], matrix.col[listed], weights, is_directed, layout, place)


def read_arrays(path: Path, layout: Layout) -> EdgeList:
    """A SciPy .npz, or a square .npy."""
    with ExitStack() as stack:
        try:
            arrays = stack.enter_context(open_arrays(path)).arrays
        except InputError as error:
            raise InputError(f"{_NO_MATRIX} ({error})") from error
        if "format" in arrays and len(arrays) > 1:
            matrix = read_sparse(path, _require_square)
        elif len(arrays) == 1 and (dense := next(iter(arrays.values()))).kind in "biufc":
            _require_square(dense.shape, 0)
            values = dense.read()
            _require_square(dense.shape, int(np.count_nonzero(values)))
            rows, columns = values.nonzero()
            entries = values[rows, columns].astype(complex if dense.kind == "c" else float)
            matrix = scipy.sparse.coo_array((entries, (rows, columns)), values.shape)
        else:
            raise InputError(_NO_MATRIX)
    names = Names.numbered(matrix.shape[0])
    return _from_entries(
        names,
        matrix.row,
        matrix.col,
        matrix.data,
        True,
        layout,
        lambda at: f"row {matrix.row[at]}, column {matrix.col[at]}",
    )


def is_adjacency(table: Table) -> bool:
    """Whether rows and columns are the same nodes. A few rows of bare numbers could be either."""
    table = _trimmed(table)
    width, height = len(table.columns), len(table)
    if abs(width - height) > 1 or width < 3:
        return False
    is_numeric = [table.first_row_matching(column, r"[^-+\d.,eE]") is None for column in range(width)]
    if not all(is_numeric[1:]):
        return False
    if table.names and height < width:
        shared = {plain(name) for name in table.names[1:]} & {plain(name) for name in table.texts(0)[:]}
        return 2 * len(shared) > height or not table.names[0] or width > _MOST_EDGE_COLUMNS
    if not is_numeric[0] or height < width or (table.names and height > width):
        return False
    if width > _MOST_EDGE_COLUMNS:
        return True
    if height != width:
        return False
    is_hollow = all(table.texts(place)[place].strip("0.,") == "" for place in range(width))
    cells = {cell for column in range(2) for cell in table.texts(column)[:]}
    if is_hollow or cells <= {"0", "1"} or any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells):
        raise AmbiguousInputError(
            "is this square of numbers an adjacency matrix?", "adjacency", {"A matrix": True, "Edges": False}
        )
    return False


def from_table(table: Table, layout: Layout) -> EdgeList:
    table = _trimmed(table)
    if not table.names and len(table) == len(table.columns) + 1:  # pandas numbers the columns in a header
        table = table.under_header()
    first = len(table.columns) - len(table)
    if first not in (0, 1):
        raise InputError(f"an adjacency matrix is square, and this has {len(table):,} rows of {len(table.columns):,}")
    names = table.texts(0) if first else Names(table.names) if table.names else Names.numbered(len(table))
    heads = table.names[first:] if table.names else names[:]
    if heads == [f"V{name}" for name in names[:]]:  # R's names for a matrix that has none
        heads = names[:]
    places = {name: place for place, name in enumerate(names[:])}
    if odd := [
        name for name, count in (Counter(names[:]) + Counter(heads)).items() if count != 2 or name not in places
    ]:
        raise AmbiguousInputError(
            f"the rows and the columns of an adjacency matrix name the same nodes, once each, and {odd[0]!r} does not",
            "adjacency",
            {"Read it as edges": False},
        )
    if len(places) < len(names):
        raise InputError("two rows of the adjacency matrix have the same name")
    values = np.stack([table.numbers(first + place, layout.decimal, blank=0) for place in range(len(table))], axis=1)
    rows, columns = values.nonzero()
    targets = np.array([places[head] for head in heads])[columns]
    return _from_entries(
        names, rows, targets, values[rows, columns], True, layout, lambda at: f"line {table.line_of(int(rows[at]))}"
    )


def _trimmed(table: Table) -> Table:
    """Without the column that a separator at each line's end makes, or a spreadsheet's totals."""
    width, height = len(table.columns), len(table)
    width -= len(table.blanks(width - 1)) == height and not (table.names and table.names[-1])
    if table.names and abs(width - height) < 3:
        width -= plain(table.names[width - 1]) in _TOTALS
        height -= plain(table.texts(0)[height - 1]) in _TOTALS
    return table.cropped(height, width)


def _require_square(shape: tuple[int, ...], entries: int) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        raise InputError(f"an adjacency matrix is square, and this is {' × '.join(map(str, shape))}")
    require_memory(_BYTES_PER_NODE * shape[0] + _BYTES_PER_EDGE * entries, CPU, f"a graph of {shape[0]:,} nodes")


def _from_entries(
    names: Names, rows: Array, columns: Array, values: Array | None, directed: bool, layout: Layout, place: Any
) -> EdgeList:
    if values is None and layout.weighted:
        raise InputError("weights were asked for, and the file has none")
    if values is not None and layout.weighted is not False:
        if values.dtype.kind == "c":
            raise bad_weight("the entries are complex")
        if len(bad := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))):
            problem = "negative" if values[bad[0]] < 0 else "not finite"
            raise bad_weight(f"{place(int(bad[0]))}: weight {values[bad[0]]:g} is {problem}")
    weights = None if values is None or layout.weighted is False else values.astype(np.float64)
    understood = Layout(weighted=weights is not None, adjacency=True)
    return EdgeList(names, rows.astype(np.int32), columns.astype(np.int32), weights, directed, understood=understood)
