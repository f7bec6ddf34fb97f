"""The one importer for delimited text, spreadsheets and records."""

import re
import unicodedata
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..devices import CPU, require_memory
from ..errors import AmbiguousInputError, InputError
from ..explanation import counted
from ..formats import RECORD_SUFFIXES, WORKBOOK_SUFFIXES, suffix_of
from ..names import Names
from .delimited import parse_cells, parse_whole_numbers
from .dialects import (
    COMMENT,
    NUMBER,
    SAMPLE_CHARACTERS,
    SEPARATORS,
    dialect_of,
    first_row_of,
    rows_in,
    sample_of,
    with_corner,
    without_comments_among_numbers,
)
from .records import read_records
from .table import Table, plain
from .text import decode_with_name, read_buffer, read_text
from .words import Array
from .workbook import sheet_text


def read_table(
    path: Path | str,
    header: bool | None,
    known_names: Collection[str],
    sheet: str | None = None,
    usual_sheets: Collection[str] = (),
    is_list: bool = False,
) -> Table:
    """A first row with two of `known_names` is a header. Only a list may have a single column.

    A str is the table itself, as pasted.
    """
    encoding, table = "utf", None
    if isinstance(path, str):
        table = _read(unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", path)), header, known_names)
    elif suffix_of(path) in RECORD_SUFFIXES:
        columns, vectors = read_records(path)
        return Table(list(columns.values()), list(columns), [], "", str, 1, vectors=vectors)
    elif path.suffix.lower() in WORKBOOK_SUFFIXES:
        table = _read(unicodedata.normalize("NFC", sheet_text(path, sheet, usual_sheets)), header, known_names, "\t")
    elif not (table := _read_whole_numbers(data := read_buffer(path), header, known_names, lambda: read_text(path))):
        text, encoding = decode_with_name(data.tobytes())
        del data
        text = without_comments_among_numbers(unicodedata.normalize("NFC", text))  # é is one name, however composed
        if is_list and not re.search(
            r"[\t;|,]|\d +\S", "".join(COMMENT.split(line)[0] for line in sample_of(text).split("\n"))
        ):
            names = [line.strip() for line in text.split("\n") if line.strip() and not COMMENT.match(line)]
            table = Table([Names(names or [""]).array], None, [], "\t", lambda: text, 1)
        else:
            table = _read_whole_numbers(np.frombuffer(text.encode(), np.uint8), header, known_names, lambda: text)
            table = table or _read(text, header, known_names)
    if table.names is None and header is None:
        table = _with_commented_header(table, known_names)
    if encoding == "ascii" or encoding.startswith("utf"):
        return table
    return replace(
        table, notes=(f"The file is not UTF-8, and was read as {encoding}. If names look wrong, save it as UTF-8.",)
    )


def _read(text: str, header: bool | None, known_names: Collection[str], separator: str | None = None) -> Table:
    separator, width = dialect_of(sample_of(text), [separator] if separator else SEPARATORS)
    if (
        separator == "\t" and width > 2 and ("#\t" in text or "%\t" in text)
    ):  # a marker that fills a row's first cell is data
        text = re.sub(rf"(?m)^[#%]+(?=\t[^\t\n]+(\t[^\t\n]*){{{width - 2}}}$)(?=.*\t[^\t\n]+$)", r'"\g<0>"', text)
    require_memory(4 * len(text) + 30 * (text.count(separator) + text.count("\n")), CPU, "this table")
    text = with_corner(text, separator, width)
    first_line, first_row = first_row_of(sample_of(text), separator, width)
    *preamble, body = text.split("\n", first_line - 1)
    if '"' in body and body.count('"') % 2:
        deque(rows_in(text, separator, first_line, strict=True), 0)  # raises if a quote is left open
    columns = parse_cells(body, separator, width)
    if columns is None:
        line, cells = next(
            (record for record in rows_in(text, separator, first_line) if _is_ragged(record[1], width)),
            (first_line, []),
        )
        raise InputError(
            f"line {line} has {counted(len(cells), 'value')} where the others have {width}: is it cut short?"
        )
    table = Table(columns, None, preamble, separator, lambda: text, first_line)
    if header is None:
        with table.previewing():
            header = _has_header(first_row, columns, known_names, first_line)
    if not header:
        return table
    if len(columns[0]) == 1:
        raise InputError("the file has a header and no rows")
    return table.under_header()


def _read_whole_numbers(
    data: Array, header: bool | None, known_names: Collection[str], text: Callable[[], str]
) -> Table | None:
    """The fast way for large files, straight from their bytes. None unless all the data is plain whole numbers."""
    opening = data[:SAMPLE_CHARACTERS].tobytes()
    if not opening.isascii() or b"\r" in opening.replace(b"\r\n", b"\n")[:-1] or b"\0" in opening:
        return None
    sample = sample_of(opening.decode()).replace("\r", "")
    with suppress(InputError):
        separator, width = dialect_of(without_comments_among_numbers(sample))
        first_line, first_row = first_row_of(sample, separator, width)
        is_named = _names_columns(first_row, known_names) or not any(NUMBER.fullmatch(cell) for cell in first_row)
        *above, body = opening.split(b"\n", first_line - 1 + is_named)
        if header in (None, is_named) and re.fullmatch(rb"[\d\r\n%b]+" % re.escape(separator).encode(), body):
            columns = parse_whole_numbers(data[len(opening) - len(body) :], separator, width, b"\r" in body)
            preamble = [line.decode().rstrip("\r") for line in above[: first_line - 1]]
            if columns:
                return Table(columns, first_row if is_named else None, preamble, separator, text, first_line + is_named)
    return None


def _is_ragged(cells: list[str], width: int) -> bool:
    return len(cells) != width and not cells[0].startswith("#")


def _has_header(first_row: list[str], columns: list[Any], known_names: Collection[str], line: int) -> bool:
    below = [column[1:] for column in columns]
    is_number = [bool(NUMBER.fullmatch(cell)) for cell in first_row]
    recurs = (pc.any(pc.is_in(column, pa.array(first_row, pa.large_string()))).as_py() for column in below)
    if _names_columns(first_row, known_names):
        return True
    if len(below[0]) == len(columns) - 1 > 1 and not is_number[0] and set(first_row[1:]) == set(below[0].to_pylist()):
        return True  # the rows are named as the columns are
    if any(is_number) or not len(below[0]):
        return False
    tops = (column[:100].to_pylist() for column in below)
    if any(sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= 0.8 * len(cells) for cells in tops):
        return True
    if any(recurs):
        return False
    raise AmbiguousInputError(
        f"is line {line} ({', '.join(first_row)[:80]}) a header or data?", "header", {"Header": True, "Data": False}
    )


def _with_commented_header(table: Table, known_names: Collection[str]) -> Table:
    """NumPy's savetxt and SNAP write the header as the last comment."""
    for line in [line for line in table.preamble if line.strip()][-1:]:
        for _, cells in rows_in(line.lstrip("#%/ "), " " if table.separator == "\t" else table.separator):
            if len(cells) == len(table.columns) and _names_columns(cells, known_names):
                return replace(table, names=cells)
    return table


def _names_columns(cells: list[str], known_names: Collection[str]) -> bool:
    return sum(plain(cell) in known_names for cell in cells) > 1
