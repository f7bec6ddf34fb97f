"""A spreadsheet's sheets, as tab-separated text for the table importer."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

from ..errors import AmbiguousInputError, InputError


def sheet_text(path: Path, chosen: str | None, usual: Collection[str] = ()) -> str:
    """The chosen sheet, the only one with anything in it, or the one with a usual name."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
            sheets = {name: sheet for name, sheet in sheets.items() if sheet.height}
            if not sheets:
                raise InputError("every sheet is empty")
            wanted = [chosen.lower()] if chosen else usual
            fitting = [name for name in sheets if name.lower() in wanted or not (chosen or len(sheets) > 1)]
            if not fitting:
                question = f"there is no sheet {chosen!r}. Which one?" if chosen else "which sheet?"
                raise AmbiguousInputError(question, "sheet", {name: name for name in sheets})
            rows = sheets[fitting[0]].to_python(skip_empty_area=False)  # so that line numbers are the sheet's
    except CalamineError as error:
        raise InputError(f"the workbook is damaged, locked or of another kind ({error})") from error
    start = min(next((place for place, cell in enumerate(row) if cell != ""), len(row)) for row in rows)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(map(_text_of, row[start:]) for row in rows)
    return text.getvalue()


def _text_of(cell: object) -> str:
    """A sheet holds every number as a float, ids too."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
