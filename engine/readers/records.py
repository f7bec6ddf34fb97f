"""The columns of a Parquet or JSON Lines file, for the table importer."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..devices import CPU, require_memory
from ..errors import InputError
from ..formats import suffix_of
from .text import read_text
from .words import Array


def read_records(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """Floats stay floats and the rest becomes text. Columns that hold a list of floats in each row come apart."""
    try:
        table = _parquet(path) if suffix_of(path) == ".parquet" else _json_lines(path)
    except pa.ArrowException as error:
        raise InputError(f"it is damaged, cut short or of another kind ({error})") from error
    columns: dict[str, Any] = {}
    vectors = {}
    for name, chunked in zip(table.column_names, table.columns, strict=True):
        column = chunked.combine_chunks()
        if pa.types.is_floating(column.type):
            columns[name] = column
        elif pa.types.is_nested(column.type) and pa.types.is_floating(getattr(column.type, "value_type", pa.null())):
            vectors[name] = rows_in_lists(column, name)
        elif not (pa.types.is_nested(column.type) or pa.types.is_binary(column.type)):
            columns["index" if name == "__index_level_0__" else name] = column.cast(pa.large_string()).fill_null("")
    if not ((columns or vectors) and len(table)):
        raise InputError("the table has no rows of numbers or text")
    return columns or {"row": pa.array(np.arange(len(table))).cast(pa.large_string())}, vectors


def rows_in_lists(lists: Any, name: str) -> Array:
    """With NaN in a row that has no list."""
    if len(lengths := pc.unique(pc.list_value_length(lists).drop_null())) != 1 or not lengths[0].as_py():
        raise InputError(f"the lists in column {name} differ in length")
    values = np.array(lists.flatten().to_numpy(zero_copy_only=False)).reshape(-1, lengths[0].as_py())
    rows = np.full((len(lists), values.shape[1]), np.nan, np.result_type(values, np.float32))
    rows[np.asarray(lists.is_valid())] = values
    return rows


def _parquet(path: Path) -> Any:
    import pyarrow.parquet

    with path.open("rb") as stream, pyarrow.parquet.ParquetFile(stream) as file:
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        cells = sum(group.column(index).num_values for group in groups for index in range(group.num_columns))
        require_memory(24 * cells + 2 * sum(group.total_byte_size for group in groups), CPU, "this table")
        return file.read()


def _json_lines(path: Path) -> Any:
    import pyarrow.json

    return pyarrow.json.read_json(pa.BufferReader(read_text(path).encode()))
