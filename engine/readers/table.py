"""The one importer for delimited text and spreadsheets. A cell stays text until a lab says what it means."""

import csv
import io
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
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
from ..preview import Preview
from .records import read_records, require_few_columns
from .text import decode_with_name, read_buffer, read_text
from .words import Array, is_count, to_numbers
from .workbook import sheet_text

_SEPARATORS = ("\t", ";", "|", ",", " ")  # on a tie the earlier wins: "a;b;0,5" has a decimal comma
_SAMPLE_CHARACTERS = 1 << 15
_MOST_TITLE_LINES = 10
# A marker must stand apart, because names such as #python and %C3%81land are data.
_COMMENT = re.compile(r"(?<![#%])[#%]+(?:[ \t]|$)|sep=.$")
_THOUSANDS_GAP = "(\\d)[ \u00a0\u202f'’](\\d{3})"
_MONTH = r"(?i:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?\.?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    r"([T ,]+\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?"
)
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 200
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Table:
    columns: list[Any]  # Arrow arrays of text, or of numbers where that loses nothing
    names: list[str] | None  # from the header
    preamble: list[str]  # comments and titles above the data
    separator: str  # empty for a file that is no text
    text: Callable[[], str]  # only messages need it
    first_line: int  # of the data, counted from 1
    notes: tuple[str, ...] = ()
    cropped_from: int | None = None  # the file's own number of columns
    vectors: Mapping[str, Array] = field(default_factory=dict)  # columns with a list of numbers in each row

    def __len__(self) -> int:
        return len(self.columns[0])

    def __bool__(self) -> bool:
        return True

    def line_of(self, row: int) -> int:
        if not self.separator:
            return row + 1
        rows = _records(self.text(), self.separator, self.first_line)
        width = self.cropped_from or len(self.columns)
        return next(islice((line for line, cells in rows if len(cells) == width), row, None))

    def cropped(self, height: int, width: int) -> "Table":
        columns, names = [column[:height] for column in self.columns[:width]], self.names and self.names[:width]
        return replace(self, columns=columns, names=names, cropped_from=self.cropped_from or len(self.columns))

    def under_header(self) -> "Table":
        """With the first row as the names."""
        names, columns = [Names(column[:1])[0] for column in self.columns], [column[1:] for column in self.columns]
        return replace(self, columns=columns, names=names, first_line=self.first_line + 1)

    def blanks(self, index: int) -> Array:
        """The rows in which a column is empty."""
        column = self.columns[index]
        return np.flatnonzero(pc.equal(column, "") if self.is_text(index) else column.is_null(nan_is_null=True))

    def is_text(self, index: int) -> bool:
        return bool(pa.types.is_large_string(self.columns[index].type))

    def texts(self, index: int) -> Names:
        return Names(self.columns[index])

    def holds_dates(self, index: int) -> bool:
        cells = [cell for cell in Names(self.columns[index][:200])[:] if cell and self.is_text(index)]
        return 2 * sum(bool(_DATE.fullmatch(cell)) for cell in cells) > len(cells)

    @property
    def preview(self) -> Preview:
        columns = [[cell or "" for cell in Names(c[:_PREVIEW_ROWS])[:]] for c in self.columns[:_PREVIEW_COLUMNS]]
        return Preview(
            self.titles[:_PREVIEW_COLUMNS],
            list(zip(*columns, strict=True)),
            len(self),
            bool(self.names),
            self.separator,
        )

    @contextmanager
    def previewing(self) -> Iterator[None]:
        """Let the window show the table beside whatever goes wrong with it."""
        try:
            yield
        except InputError as error:
            error.preview = self.preview
            raise

    def has_commas(self, index: int) -> bool:
        return self.first_row_matching(index, ",") is not None

    def find(self, names: Iterable[str]) -> int | None:
        """The column with the first of these names that there is, ignoring case, spaces and punctuation."""
        titles = [plain(name) for name in self.names or ()]
        return next((titles.index(name) for name in names if name in titles), None)

    def first_row_matching(self, index: int, pattern: str) -> int | None:
        if not self.is_text(index):
            return None
        row: int = pc.index(pc.match_substring_regex(self.columns[index], pattern), True).as_py()
        return None if row < 0 else row

    def column_called(self, name: str) -> int:
        """A column by its name or, failing that, its number from 0."""
        index = self.find({plain(name)})
        if index is None and is_count(name) and int(name) < len(self.columns):
            index = int(name)
        if index is None:
            raise InputError(f"there is no column {name!r}; the columns are {', '.join(self.titles)}")
        return index

    @property
    def titles(self) -> list[str]:
        return self.names or [str(index) for index in range(len(self.columns))]

    def numbers(self, index: int, decimal: str | None = None, blank: float | None = None) -> Array:
        """A column as float64, whichever of 1,234.5 and 1.234,5 it is written in."""
        column = self.columns[index]
        if not self.is_text(index):
            if blank is None and len(blanks := self.blanks(index)):
                raise InputError(f"line {self.line_of(int(blanks[0]))} has no {self.titles[index]}")
            return np.nan_to_num(np.array(column, np.float64), False, blank or 0, np.inf, -np.inf)
        if blank is not None:
            column = pc.if_else(pc.equal(column, ""), pa.scalar(f"{blank:g}", column.type), column)
        if pc.any(pc.match_substring_regex(column, _THOUSANDS_GAP)).as_py():
            for _ in range(2):  # neighbouring gaps share digits, so one pass takes every other
                column = pc.replace_substring_regex(column, _THOUSANDS_GAP, r"\1\2")
        if self.has_commas(index) or decimal == "comma":
            comma = (decimal or self._decimal_mark(column)) == "comma"
            column = pc.replace_substring(column, "." if comma else ",", "")
            column = pc.replace_substring(column, ",", ".")
        return to_numbers(column, np.float64, self.line_of)

    def _decimal_mark(self, column: Any) -> str:
        def everywhere(pattern: str) -> bool:
            return bool(pc.all(pc.match_substring_regex(column, pattern)).as_py())

        as_point = everywhere(r"^[-+]?([^,]*|[1-9]\d{0,2}(,\d{3})+(\.\d*)?)$")
        as_comma = everywhere(r"^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][-+]?\d+)?$")
        if as_point != as_comma:
            return "comma" if as_comma else "point"
        row = pc.index(pc.match_substring(column, ","), True).as_py()
        raise AmbiguousInputError(
            f"line {self.line_of(row)}: is the comma in {column[row].as_py()!r} a decimal mark?",
            "decimal",
            {"Decimal comma": "comma", "Decimal point": "point"},
        )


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
        text = _without_comments_among_numbers(unicodedata.normalize("NFC", text))  # é is one name, however composed
        if is_list and not re.search(
            r"[\t;|,]|\d +\S", "".join(_COMMENT.split(line)[0] for line in _sample_of(text).split("\n"))
        ):
            names = [line.strip() for line in text.split("\n") if line.strip() and not _COMMENT.match(line)]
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


def _sample_of(text: str) -> str:
    """Whole lines, and a few of them however wide they are."""
    size = max(_SAMPLE_CHARACTERS, 8 * text.find("\n", _SAMPLE_CHARACTERS) - 8 * _SAMPLE_CHARACTERS)
    return text if len(text) < size else text[:size].rpartition("\n")[0]


def _without_comments_among_numbers(text: str) -> str:
    """Where all the data is numbers, `#2 1` and `3 1 # note` can only be comments."""
    sample = _sample_of(text)
    if not (re.search(r"[#%]\d|\d[ \t]*#", sample) or text.find("#", len(sample)) >= 0):
        return text
    rows = [line.partition("#")[0] for line in sample.split("\n") if line.strip() and line[0] not in "#%"]
    if not rows or not re.fullmatch(r"[-+\d\s.,;|eE]*", "".join(rows[1:] or rows)):
        return text
    return re.sub(r"(?m)^([#%])(?=\d)|(?<=\d)[ \t]*#.*", lambda found: f"{found[1]} " if found[1] else "", text)


def _with_commented_header(table: Table, known_names: Collection[str]) -> Table:
    """NumPy's savetxt and SNAP write the header as the last comment."""
    for line in [line for line in table.preamble if line.strip()][-1:]:
        for _, cells in _records(line.lstrip("#%/ "), " " if table.separator == "\t" else table.separator):
            if len(cells) == len(table.columns) and _names_columns(cells, known_names):
                return replace(table, names=cells)
    return table


def _names_columns(cells: list[str], known_names: Collection[str]) -> bool:
    return sum(plain(cell) in known_names for cell in cells) > 1


def _read_whole_numbers(
    data: Array, header: bool | None, known_names: Collection[str], text: Callable[[], str]
) -> Table | None:
    """The fast way for large files, straight from their bytes. None unless all the data is plain whole numbers."""
    opening = data[:_SAMPLE_CHARACTERS].tobytes()
    if not opening.isascii() or b"\r" in opening.replace(b"\r\n", b"\n")[:-1] or b"\0" in opening:
        return None
    sample = _sample_of(opening.decode()).replace("\r", "")
    with suppress(InputError):
        separator, width = _dialect(_without_comments_among_numbers(sample))
        first_line, first_row = _first_row(sample, separator, width)
        is_named = _names_columns(first_row, known_names) or not any(_NUMBER.fullmatch(cell) for cell in first_row)
        *above, body = opening.split(b"\n", first_line - 1 + is_named)
        if header in (None, is_named) and re.fullmatch(rb"[\d\r\n%b]+" % re.escape(separator).encode(), body):
            columns = _parse_whole_numbers(data[len(opening) - len(body) :], separator, width, b"\r" in body)
            preamble = [line.decode().rstrip("\r") for line in above[: first_line - 1]]
            if columns:
                return Table(columns, first_row if is_named else None, preamble, separator, text, first_line + is_named)
    return None


def _read(text: str, header: bool | None, known_names: Collection[str], separator: str | None = None) -> Table:
    separator, width = _dialect(_sample_of(text), [separator] if separator else _SEPARATORS)
    if (
        separator == "\t" and width > 2 and ("#\t" in text or "%\t" in text)
    ):  # a marker that fills a row's first cell is data
        text = re.sub(rf"(?m)^[#%]+(?=\t[^\t\n]+(\t[^\t\n]*){{{width - 2}}}$)(?=.*\t[^\t\n]+$)", r'"\g<0>"', text)
    require_memory(4 * len(text) + 30 * (text.count(separator) + text.count("\n")), CPU, "this table")
    text = _with_corner(text, separator, width)
    first_line, first_row = _first_row(_sample_of(text), separator, width)
    *preamble, body = text.split("\n", first_line - 1)
    if '"' in body and body.count('"') % 2:
        deque(_records(text, separator, first_line, strict=True), 0)  # raises if a quote is left open
    columns = _parse(body, separator, width)
    if columns is None:
        line, cells = next(
            (record for record in _records(text, separator, first_line) if _is_ragged(record[1], width)),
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


def _with_corner(text: str, separator: str, width: int) -> str:
    """R leaves out the header's first cell when the rows have names."""
    records = list(islice(_records(_sample_of(text), separator), 2))
    if (
        len(records) < 2
        or not len(records[0][1]) == width - 1 > 1
        or records[0][1][0] != records[1][1][0]
        or _NUMBER.fullmatch(records[0][1][-1])
    ):
        return text
    *above, rest = text.split("\n", records[0][0] - 1)
    return "\n".join([*above, f"name{separator}{rest.lstrip(' ')}"])


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _records(text: str, separator: str, first_line: int = 1, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells of the rows that hold anything. Slow, so for samples and messages only."""
    lines = ("" if _COMMENT.match(line) else line for line in islice(io.StringIO(text), first_line - 1, None))
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), first_line
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} opens a quote that is not closed, or is far too long") from error


def _dialect(sample: str, separators: Iterable[str] = _SEPARATORS) -> tuple[str, int]:
    """The separator that cuts the most rows into the same number of cells, and that number."""
    best = (0, "", 0)
    for separator in (mark for mark in separators if mark in sample):
        widths = Counter(len(cells) for _, cells in _records(sample, separator) if len(cells) > 1)
        for width, rows in widths.most_common(1):
            if rows > best[0] + min(best[0] // 2, _MOST_TITLE_LINES):  # a title's spaces must not win
                best = (rows, separator, width)
    if not best[0]:
        raise InputError("no line has two or more columns")
    require_few_columns(best[2])
    return best[1], best[2]


def _first_row(sample: str, separator: str, width: int) -> tuple[int, list[str]]:
    """The header or first row of data, below any titles."""
    records = list(_records(sample, separator))
    start = next(index for index, (_, cells) in enumerate(records) if len(cells) == width)
    # A spreadsheet pads its title with empty cells.
    while start + 1 < len(records) and sum(map(bool, records[start][1])) == 1:
        start += 1
    for line, cells in records[:start]:
        is_data = sum(map(bool, cells)) > 1 and separator != " " and not cells[0].startswith(("#", "%"))
        if is_data or all(_NUMBER.fullmatch(cell) for cell in cells):
            raise InputError(f"line {line} has {counted(len(cells), 'value')} where the others have {width}")
    return records[start]


def _is_ragged(cells: list[str], width: int) -> bool:
    return len(cells) != width and not cells[0].startswith("#")


def _parse_whole_numbers(data: Array, separator: str, width: int, has_returns: bool) -> list[Any] | None:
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


def _parse(body: str, separator: str, width: int) -> list[Any] | None:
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


def _has_header(first_row: list[str], columns: list[Any], known_names: Collection[str], line: int) -> bool:
    below = [column[1:] for column in columns]
    is_number = [bool(_NUMBER.fullmatch(cell)) for cell in first_row]
    recurs = (pc.any(pc.is_in(column, pa.array(first_row, pa.large_string()))).as_py() for column in below)
    if _names_columns(first_row, known_names):
        return True
    if len(below[0]) == len(columns) - 1 > 1 and not is_number[0] and set(first_row[1:]) == set(below[0].to_pylist()):
        return True  # the rows are named as the columns are
    if any(is_number) or not len(below[0]):
        return False
    tops = (column[:100].to_pylist() for column in below)
    if any(sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= 0.8 * len(cells) for cells in tops):
        return True
    if any(recurs):
        return False
    raise AmbiguousInputError(
        f"is line {line} ({', '.join(first_row)[:80]}) a header or data?", "header", {"Header": True, "Data": False}
    )
