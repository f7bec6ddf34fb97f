"""Decides which columns of a table are measurements, and which describe its rows."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import AmbiguousInputError, InputError
from ..explanation import counted
from ..names import Names
from ..preview import Preview
from .records import rows_in_lists
from .table import Table, plain
from .table_files import read_table
from .words import Array, is_count

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?", ".", "inf", "-inf", "#div/0!")
_AMOUNT = r"^[-+−]?[$€£]? ?[-+]?(\d[\d.,' \x{a0}\x{202f}’]*|[.,]\d+)([eE][-+]?\d+)?[ \x{a0}]?[%€$]?$"
_ID_NAMES = ("", "id", "index", "idx", "row", "rowid", "rownames", "no", "unnamed0", "name")
CLASS_NAMES = ("label", "target", "class", "cluster", "category")
_KNOWN_NAMES = {*_ID_NAMES[1:], *CLASS_NAMES, "text", "sentence", "title", "review", "sentiment", "word", "topic"}
_KNOWN_NAMES |= {"embedding", "embeddings", "vector", "content"}
_LIST = r"\[\s*[-+]?[\d.]+(e[-+]?\d+)?[,\s]+[-+]?[\d.]"
_SOME = 500  # cells, from which a column's kind is judged


@dataclass(frozen=True, eq=False)
class Features:
    values: Array  # (rows, features) float64
    titles: list[str]
    others: dict[str, Names]  # the other columns, at the same rows
    places: Array  # of those rows in the table
    dropped: int  # rows with a missing number
    notes: tuple[str, ...]
    preview: Preview


def read_rows(source: Path | str, header: bool | None, sheet: str | None, may_be_list: bool = False) -> Table:
    """A table of things, one to a row."""
    table = _under_any_header(read_table(source, header, _KNOWN_NAMES, sheet, is_list=may_be_list), header)
    listed = [at for at in range(len(table.columns)) if table.is_text(at) and re.match(_LIST, table.texts(at)[0])]
    vectors = {table.titles[at]: _lists_in(table, at) for at in listed}
    columns = [pa.array([""] * len(table), c.type) if at in listed else c for at, c in enumerate(table.columns)]
    return replace(table, columns=columns, vectors={**table.vectors, **vectors})


def _lists_in(table: Table, column: int) -> Array:
    """Cells such as [0.1, 0.2], as pandas writes a list or an array."""
    cells = pc.utf8_trim(pc.replace_substring(table.columns[column], ",", " "), "[] \n")
    lists = pc.utf8_split_whitespace(pc.if_else(pc.equal(cells, ""), None, cells))
    try:
        return rows_in_lists(lists.cast(pa.list_(pa.float32())), table.titles[column])
    except pa.ArrowInvalid as error:
        raise InputError(
            f"the lists in column {table.titles[column]} hold more than numbers; is it cut by ...?"
        ) from error


def _under_any_header(table: Table, header: bool | None) -> Table:
    if table.names or header is False or len(table) < 3:
        return table
    if header:  # of a single column
        return table.under_header()
    first, second = zip(*(Names(column[:2])[:] for column in table.columns[:_SOME]), strict=True)
    if len(first) > 2 and first[:2] == (
        str(len(table) - 1),
        str(len(table.columns) - 1),
    ):  # scikit-learn's: two counts, then the classes
        table, classes = table.under_header(), pa.array([cell for cell in first[2:] if cell], pa.large_string())
        with suppress(pa.ArrowException):
            table = replace(table, columns=[*table.columns[:-1], classes.take(table.columns[-1].cast(pa.int32()))])
        return replace(table, names=[*(f"feature {at}" for at in range(len(table.columns) - 1)), "class"])
    is_titled = any(
        cell.lower() not in _MISSING and not re.search(r"^\W*\d", cell) and is_numeric(table, column, 1)
        for column, cell in enumerate(first)
    )
    is_counted = _counts_up(first) and not _counts_up(second, only_years=_counts_up(first, only_years=True))
    if first[0].isdecimal() and all(re.fullmatch(r"-?\d+", cell) for cell in second):
        is_counted = False  # 0,1,2 above whole numbers may as well be a row of a matrix
    return table.under_header() if is_titled or is_counted else table


def features_of(table: Table, chosen: str | None, decimal: str | None, aside: Collection[int] = ()) -> Features:
    """`chosen` lists the measurements, apart by commas; the columns `aside` are never among them."""
    titles, notes = distinct_titles(table), list(table.notes)
    if table.vectors and (not chosen or chosen in table.vectors):
        name = chosen or max(table.vectors, key=lambda name: table.vectors[name].shape[1])
        values = table.vectors[name]
        return _complete(table, values, [f"{name}[{place}]" for place in range(values.shape[1])], [], notes)
    if chosen:
        columns = list(dict.fromkeys(table.column_called(name.strip()) for name in chosen.split(",")))
    else:
        columns = [at for at in range(len(titles)) if at not in aside and is_numeric(table, at)]
        if labels := [at for at in columns if table.names and _is_label(table, at)]:
            notes.append(f"Read as labels, not measurements: {', '.join(titles[at] for at in labels)}")
        columns = [at for at in columns if at not in labels]
    uses_commas = table.separator != "," and any(
        re.search(r"\d,(\d\d?|\d{4,})(\D|$)", cell) for at in columns[:_SOME] for cell in _some(table, at)[:50]
    )
    numbers = {at: column_numbers(table, at, decimal, uses_commas) for at in columns}
    if not chosen and (sparse := [at for at in columns if np.isnan(numbers[at]).mean() > 0.5]):
        notes.append(f"Left out as mostly empty: {', '.join(titles[at] for at in sparse)}")
        columns = [at for at in columns if at not in sparse]
    values = np.empty((len(table), len(columns)))
    for start in range(0, len(columns), 16):  # a cache line or two at a time
        values[:, start : start + 16] = np.stack([numbers.pop(at) for at in columns[start : start + 16]], 1)
    return _complete(table, values, [titles[at] for at in columns], columns, notes)


def _complete(table: Table, values: Array, names: list[str], columns: list[int], notes: list[str]) -> Features:
    titles, places = distinct_titles(table), np.flatnonzero(np.isfinite(values).all(1))
    if dropped := len(values) - len(places):
        notes.append(f"Left out {counted(dropped, 'row')} of {len(values):,} with a missing number")
        values = values[places]
    taken = set(columns)
    others = {
        title: Names(table.texts(at).array.fill_null("").take(places))
        for at, title in enumerate(titles)
        if at not in taken and len(table.blanks(at)) < len(table)
    }
    preview = replace(table.preview, uses=["measurement" if at in taken else "text" for at in range(len(titles))])
    return Features(values, names, others, places, dropped, tuple(notes), preview)


def column_numbers(table: Table, column: int, decimal: str | None, uses_commas: bool = False) -> Array:
    """With NaN for what is missing."""
    cells = table.columns[column]
    if not (table.is_text(column) and (decimal == "comma" or uses_commas)):
        with suppress(pa.ArrowInvalid):
            values = np.array(pc.cast(cells, pa.float64(), safe=False), np.float64)
            return np.where(np.isfinite(values), values, np.nan)
    decimal = decimal or ("point" if pc.any(pc.starts_with(cells, "$")).as_py() else None)
    missing = is_missing(cells)
    cells = pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), r"[ \x{a0}]?[%$€£] ?", "")
    cells = pc.if_else(missing, pa.scalar("0", cells.type), cells)
    if uses_commas and not pc.any(pc.match_substring_regex(cells, r"\.(\d{0,2}|\d{4,})(\D|$)|^-?0\.")).as_py():
        decimal = decimal or "comma"  # so 3.750 is thousands here, as in the file's other columns
    try:
        values = replace(table, columns=[*table.columns[:column], cells, *table.columns[column + 1 :]]).numbers(
            column, decimal
        )
    except AmbiguousInputError:
        raise
    except InputError as error:
        raise InputError(f"{error}, in column {table.titles[column]}") from error
    return np.where(missing, np.nan, values)


def is_missing(cells: Any) -> Array:
    return np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(_MISSING, cells.type)))


def distinct_titles(table: Table) -> list[str]:
    titles: dict[str, None] = {}
    for at, name in enumerate(table.names or [""] * len(table.columns)):
        titles[f"column {at}" if not name else f"{name} ({at})" if name in titles else name] = None
    return list(titles)


def _some(table: Table, column: int, start: int = 0) -> list[str]:
    cells = Names(table.columns[column][start :: len(table) // _SOME or 1])[:]
    return [cell for cell in cells if cell and cell.lower() not in _MISSING]


def is_numeric(table: Table, column: int, start: int = 0) -> bool:
    """By most of its cells, so that one slip is reported and does not turn a measurement into a label."""
    if not table.is_text(column):
        return True
    cells = pa.array(_some(table, column, start), pa.string())
    return 2 * pc.match_substring_regex(cells, _AMOUNT).true_count > len(cells) and not table.holds_dates(column)


def _is_label(table: Table, column: int) -> bool:
    """Whole numbers that name rows or classes."""
    title = table.titles[column]
    is_id = plain(title) in _ID_NAMES or re.search(r"[\W_](?i:id)$|[a-z](Id|ID)$", title)
    return bool(is_id or plain(title) in CLASS_NAMES) and all(
        re.fullmatch(r"-?\d+(\.0)?", c) for c in _some(table, column)
    )


def _counts_up(cells: tuple[str, ...], only_years: bool = False) -> bool:
    """As the header of numbered columns, or of years, does."""
    numbers = [int(cell) for cell in cells[1:] if is_count(cell)]
    if len(numbers) < 2 or len(numbers) < len(cells) - 1:
        return False
    steps = {after - before for before, after in pairwise(numbers)}
    return (steps == {1} and numbers[0] <= 1 and not only_years) or (
        min(steps) > 0 and numbers[0] > 1700 and numbers[-1] < 2200
    )
