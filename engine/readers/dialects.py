"""How delimited text is laid out: its separator, its comments and its first row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from ..errors import InputError
from ..explanation import counted
from .records import require_few_columns

SEPARATORS = ("\t", ";", "|", ",", " ")  # on a tie the earlier wins: "a;b;0,5" has a decimal comma
SAMPLE_CHARACTERS = 1 << 15
_MOST_TITLE_LINES = 10
# A marker must stand apart, because names such as #python and %C3%81land are data.
COMMENT = re.compile(r"(?<![#%])[#%]+(?:[ \t]|$)|sep=.$")
NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")


def sample_of(text: str) -> str:
    """Whole lines, and a few of them however wide they are."""
    size = max(SAMPLE_CHARACTERS, 8 * text.find("\n", SAMPLE_CHARACTERS) - 8 * SAMPLE_CHARACTERS)
    return text if len(text) < size else text[:size].rpartition("\n")[0]


def rows_in(text: str, separator: str, first_line: int = 1, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells of the rows that hold anything. Slow, so for samples and messages only."""
    lines = ("" if COMMENT.match(line) else line for line in islice(io.StringIO(text), first_line - 1, None))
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


def dialect_of(sample: str, separators: Iterable[str] = SEPARATORS) -> tuple[str, int]:
    """The separator that cuts the most rows into the same number of cells, and that number."""
    best = (0, "", 0)
    for separator in (mark for mark in separators if mark in sample):
        widths = Counter(len(cells) for _, cells in rows_in(sample, separator) if len(cells) > 1)
        for width, rows in widths.most_common(1):
            if rows > best[0] + min(best[0] // 2, _MOST_TITLE_LINES):  # a title's spaces must not win
                best = (rows, separator, width)
    if not best[0]:
        raise InputError("no line has two or more columns")
    require_few_columns(best[2])
    return best[1], best[2]


def first_row_of(sample: str, separator: str, width: int) -> tuple[int, list[str]]:
    """The header or first row of data, below any titles."""
    records = list(rows_in(sample, separator))
    start = next(index for index, (_, cells) in enumerate(records) if len(cells) == width)
    # A spreadsheet pads its title with empty cells.
    while start + 1 < len(records) and sum(map(bool, records[start][1])) == 1:
        start += 1
    for line, cells in records[:start]:
        is_data = sum(map(bool, cells)) > 1 and separator != " " and not cells[0].startswith(("#", "%"))
        if is_data or all(NUMBER.fullmatch(cell) for cell in cells):
            raise InputError(f"line {line} has {counted(len(cells), 'value')} where the others have {width}")
    return records[start]


def without_comments_among_numbers(text: str) -> str:
    """Where all the data is numbers, `#2 1` and `3 1 # note` can only be comments."""
    sample = sample_of(text)
    if not (re.search(r"[#%]\d|\d[ \t]*#", sample) or text.find("#", len(sample)) >= 0):
        return text
    rows = [line.partition("#")[0] for line in sample.split("\n") if line.strip() and line[0] not in "#%"]
    if not rows or not re.fullmatch(r"[-+\d\s.,;|eE]*", "".join(rows[1:] or rows)):
        return text
    return re.sub(r"(?m)^([#%])(?=\d)|(?<=\d)[ \t]*#.*", lambda found: f"{found[1]} " if found[1] else "", text)


def with_corner(text: str, separator: str, width: int) -> str:
    """R leaves out the header's first cell when the rows have names."""
    records = list(islice(rows_in(sample_of(text), separator), 2))
    if (
        len(records) < 2
        or not len(records[0][1]) == width - 1 > 1
        or records[0][1][0] != records[1][1][0]
        or NUMBER.fullmatch(records[0][1][-1])
    ):
        return text
    *above, rest = text.split("\n", records[0][0] - 1)
    return "\n".join([*above, f"name{separator}{rest.lstrip(' ')}"])
