"""A table's cells. A cell stays text until a lab says what it means."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import AmbiguousInputError, InputError
from ..names import Names
from ..preview import Preview
from .dialects import rows_in
from .words import Array, is_count, to_numbers

_THOUSANDS_GAP = "(\\d)[ \u00a0\u202f'’](\\d{3})"
_MONTH = r"(?i:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?"
    rf"|\d\d?\.?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    r"([T ,]+\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?"
)
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 200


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
        rows = rows_in(self.text(), self.separator, self.first_line)
        width = self.cropped_from or len(self.columns)
        lines = (line for line, cells in rows if len(cells) == width)
        return next(islice(lines, row, None), self.first_line + row)  # Python splits at more kinds of space than Arrow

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
        return next((self._places[name] for name in names if name in self._places), None)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {plain(name): place for place, name in reversed(list(enumerate(self.names or ())))}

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

    @cached_property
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


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
