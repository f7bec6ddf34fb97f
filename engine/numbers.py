"""The numbers behind a panel, as CSV or as .npz."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .errors import InputError
from .exchange import names_of, on_host
from .figures import Listing, Row
from .labelled import Labelled
from .progress import Progress, silent
from .readers.labelled import write_labelled
from .sheets import FORMULA_START

Numbers = Labelled | Listing
MOST_ROWS = 20_000_000  # of a listing
_BAND_CELLS = 1 << 20


def cells_in(numbers: Numbers) -> int:
    return numbers.count * len(numbers.headers) if isinstance(numbers, Listing) else numbers.shape[0] * numbers.shape[1]


def write_csv(numbers: Numbers, file: IO[bytes], progress: Progress = silent, separator: str = ",") -> None:
    """A matrix is a grid under its labels, and a sparse one a list of its entries. A cell with no value is empty."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    try:
        if isinstance(numbers, Listing):
            writer.writerow(map(_inert, numbers.headers))
            writer.writerows([_inert(cell) for cell in row] for row in _rows(numbers, progress))
            return
        numbers.require_portable()
        values, (height, width) = on_host(numbers, progress), numbers.shape
        if numbers.is_sparse:
            cells = values.tocoo()
            ends = (
                names_of(numbers.rows, height).array.take(cells.row),
                names_of(numbers.columns, width).array.take(cells.col),
            )
            headers, values, leads = ["row", "column", "value"], cells.data[:, None], list(ends)
        else:
            labels = {"label": numbers.rows, "class": numbers.classes}
            leads = [names_of(texts, height).array for texts in labels.values() if texts is not None]
            headers = [title for title, texts in labels.items() if texts is not None]
            headers += names_of(numbers.columns, width)[:] if headers or numbers.columns is not None else []
        if headers:
            writer.writerow(map(_inert, headers))
        band = max(_BAND_CELLS // values.shape[1], 1)
        for top in range(0, len(values), band):
            progress("Writing", top / len(values))
            parts = [_quoted(lead[top : top + band]) for lead in leads]
            lines = pc.binary_join_element_wise(*parts, _joined(values[top : top + band], separator), _large(separator))
            text.write("\n".join(lines.to_pylist()) + "\n")
    finally:
        text.detach()


def write_npz(numbers: Numbers, file: IO[bytes], progress: Progress = silent) -> None:
    """A listing has an array for each column. One that mixes text and numbers is text."""
    if isinstance(numbers, Labelled):
        numbers.require_portable()
        return write_labelled(numbers, file, progress)
    columns = list(zip(*_rows(numbers, progress), strict=True)) or [()] * len(numbers.headers)
    titles = [re.sub(r"\W+", "_", header).strip("_") for header in numbers.headers]
    is_unfit = {"", "file", "allow_pickle"}.union(title for title in titles if titles.count(title) > 1).__contains__
    names = [f"{title or 'column'}_{at}" if is_unfit(title) else title for at, title in enumerate(titles)]
    arrays: dict[str, Any] = dict(zip(names, map(np.array, columns), strict=True))
    np.savez(file, allow_pickle=False, **arrays)


def _rows(listing: Listing, progress: Progress) -> Iterator[Row]:
    if listing.count > MOST_ROWS:
        raise InputError(f"the table has {listing.count:,} rows, and up to {MOST_ROWS:,} can be exported")
    for index in range(listing.count):
        if index % 2000 == 0:
            progress("Writing", index / listing.count)
        yield listing.row(index)


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that opens like a formula."""
    return re.sub(FORMULA_START, r"'\1", cell) if isinstance(cell, str) else cell


def _large(text: str) -> Any:
    return pa.scalar(text, pa.large_string())


def _quoted(texts: Any) -> Any:
    texts = pc.replace_substring(pc.replace_substring_regex(texts.fill_null(""), FORMULA_START, r"'\1"), '"', '""')
    return pc.binary_join_element_wise(_large('"'), texts, _large('"'), _large(""))


def _joined(values: Any, separator: str) -> Sequence[Any]:
    """Each row as one text, with the shortest digits that read back as the same numbers."""
    cells = pa.array(values.ravel(), from_pandas=True).cast(pa.large_string()).fill_null("")
    rows: Sequence[Any] = pc.binary_join(
        pa.LargeListArray.from_arrays(np.arange(0, values.size + 1, values.shape[1]), cells), _large(separator)
    )
    return rows
