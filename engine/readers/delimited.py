"""Delimited text cut into columns by Arrow, once its layout is known."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .words import Array


def parse_cells(body: str, separator: str, width: int) -> list[Any] | None:
    """Every row's cells, or None if a row is ragged."""
    if "#" in body or "%" in body:
        body = re.sub(r"\n[#%]+(?:[ \t][^\n]*|(?=\n|$))", "\n", body)
    if separator == " " and (any(gap in body for gap in ("\t", "  ", " \n", "\n ")) or body != body.strip(" ")):
        body = "\n".join(" ".join(line.split()) for line in body.split("\n"))
    if separator != " " and '"' in body:
        body = re.sub(rf'(?<={re.escape(separator)}) +(?="[^"{re.escape(separator)}\n])', "", body)

    def on_ragged(row: Any) -> str:
        return "skip" if row.text.startswith("#") or not row.text.strip(f" \t{separator}") else "error"

    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(f"{body}\n".encode()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values='"' in body, invalid_row_handler=on_ragged
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    columns = [pc.utf8_trim_whitespace(column).combine_chunks() for column in table.columns]
    filled = np.any([pc.binary_length(column).to_numpy() for column in columns], axis=0)
    return columns if filled.all() else [column.filter(filled) for column in columns]


def parse_whole_numbers(data: Array, separator: str, width: int, has_returns: bool) -> list[Any] | None:
    names = [str(index) for index in range(width)]
    for kind in (pa.int32(), pa.int64()):
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(data),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, kind), null_values=[]),
            )
            break
    else:
        return None
    if not len(table):
        return None
    columns = [np.concatenate([chunk.to_numpy() for chunk in column.chunks]) for column in table.columns]
    # An id such as 007 must stay 007, and it shows as a text that is longer than its numbers need.
    needed = (2 * width + has_returns) * len(table) - (data[-1] != ord("\n")) * (1 + has_returns)
    for values in columns:
        highest = values.max()
        if values.min() < 0 or (highest >= 10**9 and ((data | 32) == ord("x")).any()):  # hexadecimal can be shorter
            return None
        needed += sum(int(np.count_nonzero(values >= 10**place)) for place in range(1, len(str(highest))))
    if has_returns and np.count_nonzero(data == ord("\r")) != len(table) - (data[-1] != ord("\n")):
        return None
    return list(map(pa.array, columns)) if int(needed) == len(data) else None
