"""A script that prints a workbook's filled sheets as a line of JSON, and then one sheet as tab-separated text.

Its input is JSON: the path, the bytes of memory that it may use, the chosen sheet, and the usual names.
"""

import csv
import json
import sys

from python_calamine import CalamineError, CalamineWorkbook


def main(path: str, memory: int, chosen: str | None, usual: list[str]) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:  # noqa: PTH123
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    sheets = {name: sheet for name, sheet in sheets.items() if sheet.height}
    wanted = [chosen.lower()] if chosen else usual
    fitting = [name for name in sheets if name.lower() in wanted or not (chosen or len(sheets) > 1)]
    with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as out:
        out.write(json.dumps(list(sheets)) + "\n")
        for sheet in (sheets[name] for name in fitting[:1]):
            rows = sheet.to_python()
            start = min(next((place for place, cell in enumerate(row) if cell != ""), len(row)) for row in rows)
            out.write("\n" * (sheet.start or (0, 0))[0])  # so that line numbers are the sheet's
            csv.writer(out, delimiter="\t", lineterminator="\n").writerows(map(_text_of, row[start:]) for row in rows)


def _text_of(cell: object) -> str:
    """A sheet holds every number as a float, ids too."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


if __name__ == "__main__":
    try:
        main(*json.load(sys.stdin))
    except CalamineError as error:
        sys.exit(str(error))
