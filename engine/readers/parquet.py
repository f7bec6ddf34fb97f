"""A Parquet file's columns, for the table importer."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..devices import CPU, require_memory
from ..errors import InputError


def read_parquet(path: Path) -> dict[str, Any]:
    """Floats stay floats and the rest becomes text. A column of equally long lists becomes a column for each place."""
    import pyarrow.parquet

    try:
        with path.open("rb") as stream, pyarrow.parquet.ParquetFile(stream) as file:
            groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
            cells = sum(group.column(index).num_values for group in groups for index in range(group.num_columns))
            require_memory(24 * cells + 2 * sum(group.total_byte_size for group in groups), CPU, "this table")
            table = file.read()
    except pa.ArrowException as error:
        raise InputError(f"this is not a whole Parquet file ({error})") from error
    columns: dict[str, Any] = {}
    for name, chunked in zip(table.column_names, table.columns, strict=True):
        column = chunked.combine_chunks()
        if pa.types.is_floating(column.type):
            columns[name] = column
        elif pa.types.is_floating(getattr(column.type, "value_type", pa.null())) and pa.types.is_nested(column.type):
            lengths = pc.unique(pc.list_value_length(column).drop_null()).to_pylist()
            if len(lengths) != 1:
                raise InputError(f"the lists in column {name} differ in length")
            columns |= {f"{name}[{place}]": pc.list_element(column, place) for place in range(lengths[0])}
        elif not (pa.types.is_nested(column.type) or pa.types.is_binary(column.type)):
            columns[name] = column.cast(pa.large_string()).fill_null("")
    if not (columns and len(table)):
        raise InputError("the table has no rows of numbers or text")
    return columns
