"""The columns of a Parquet or JSON Lines file, for the table importer."""

import re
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

_MOST_COLUMNS, _DEEPEST = 100_000, 100
_ANY_CELLS, _CELLS_PER_BYTE = 100_000_000, 10  # each row gets a cell for each key


def read_records(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """Floats stay floats and the rest becomes text. Columns that hold a list of floats in each row come apart."""
    try:
        return _columns_of(_parquet(path) if suffix_of(path) == ".parquet" else _json_lines(path))
    except (pa.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"it is damaged, cut short or of another kind ({error})") from error


def require_few_columns(count: int) -> None:
    if count > _MOST_COLUMNS:
        raise InputError(f"it has {count:,} columns, and the limit is {_MOST_COLUMNS:,}; save it as an array")


def _is_vector(kind: Any) -> bool:
    return bool(pa.types.is_nested(kind) and pa.types.is_floating(getattr(kind, "value_type", pa.null())))


def _is_plain(kind: Any) -> bool:
    is_bytes = pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)
    return not (pa.types.is_nested(kind) or is_bytes)


def _columns_of(table: Any) -> tuple[dict[str, Any], dict[str, Array]]:
    table.validate(full=True)  # Arrow's readers let text through that is not UTF-8
    columns: dict[str, Any] = {}
    vectors = {}
    for name, chunked in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_dictionary(chunked.type) and _is_plain(chunked.type.value_type):
            chunked = _spelt_out(chunked, name)
        column = chunked.combine_chunks()
        if pa.types.is_floating(column.type):
            columns[name] = column
        elif _is_vector(column.type):
            vectors[name] = rows_in_lists(column, name)
        elif _is_plain(column.type):
            columns["index" if name == "__index_level_0__" else name] = column.cast(pa.large_string()).fill_null("")
    if not ((columns or vectors) and len(table)):
        raise InputError("the table has no rows of numbers or text")
    return columns or {"row": pa.array(np.arange(len(table))).cast(pa.large_string())}, vectors


def _spelt_out(coded: Any, name: str) -> Any:
    """A long text is stored once, however many rows have it."""
    parts = [(chunk.dictionary.cast(pa.large_string()), chunk.indices) for chunk in coded.chunks]
    size = sum(pc.sum(pc.binary_length(texts).take(rows)).as_py() or 0 for texts, rows in parts)
    require_memory(2 * size, CPU, f"column {name}")
    return pa.chunked_array([texts.take(rows) for texts, rows in parts], pa.large_string())


def rows_in_lists(lists: Any, name: str) -> Array:
    """With NaN in a row that has no list."""
    if len(lengths := pc.unique(pc.list_value_length(lists).drop_null())) != 1 or not lengths[0].as_py():
        raise InputError(f"the lists in column {name} differ in length")
    values = np.array(lists.flatten().to_numpy(zero_copy_only=False)).reshape(-1, lengths[0].as_py())
    require_memory(values.itemsize * len(lists) * values.shape[1], CPU, f"column {name}")
    rows = np.full((len(lists), values.shape[1]), np.nan, np.result_type(values, np.float32))
    rows[np.asarray(lists.is_valid())] = values
    return rows


def _parquet(path: Path) -> Any:
    import pyarrow.parquet

    with path.open("rb") as stream:
        outline = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        require_few_columns(outline.metadata.num_columns)
        groups = [outline.metadata.row_group(index) for index in range(outline.num_row_groups)]
        require_memory(size := 2 * sum(group.total_byte_size for group in groups), CPU, "this table")
        # Asking about a damaged column aborts the process, whereas reading from it raises.
        filled = [group for index, group in enumerate(groups) if next(outline.iter_batches(1, [index]), None)]
        chunks = [group.column(index) for group in filled for index in range(outline.metadata.num_columns)]
        cells = max(sum(chunk.num_values for chunk in chunks), outline.metadata.num_rows)
        require_memory(24 * cells + size, CPU, "this table")
        wanted = [field.name for field in outline.schema_arrow if _is_plain(field.type) or _is_vector(field.type)]
        # Arrow cannot read a column of deltas as a dictionary.
        coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
        coded -= {chunk.path_in_schema for chunk in chunks if "DELTA" in "".join(chunk.encodings)}
        file = pyarrow.parquet.ParquetFile(stream, metadata=outline.metadata, read_dictionary=coded & set(wanted))
        return file.read(wanted)


def _json_lines(path: Path) -> Any:
    import pyarrow.json

    data = read_text(path).encode()
    if _depth_of(data) > _DEEPEST:  # Arrow would overflow its stack
        raise InputError(f"its values are nested more than {_DEEPEST} deep")
    require_few_columns(keys := len(set(re.findall(rb'"([^"\n]{0,200})" ?:', data[: 1 << 20]))))
    cells = keys * data.count(b"\n")
    if cells > max(_ANY_CELLS, _CELLS_PER_BYTE * len(data)):
        raise InputError(f"its rows share few of their {keys:,} keys, so they make no table")
    require_memory(3 * len(data) + 8 * cells, CPU, "this table")
    return pyarrow.json.read_json(pa.BufferReader(data))


def _depth_of(data: bytes) -> int:
    """Of JSON's brackets, outside its strings."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, bytes(set(range(256)) - set(b'"[]{}'))), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    return int(np.where(brackets & 2, 1, -1).cumsum().max(initial=0))  # that bit is set in [ and { alone
