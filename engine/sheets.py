"""Long tables that can be searched, sorted and saved."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from .names import Names
from .writing import replacing

FORMULA_START = r"^([-+=@\t\r])"


@dataclass(frozen=True, eq=False)
class Sheet:
    columns: Mapping[str, Names | NDArray[Any]]
    order: NDArray[Any]  # of the rows, until they are sorted by a column

    def row(self, index: int) -> list[Any]:
        return [
            column[index] if isinstance(column, Names) else column[index].item() for column in self.columns.values()
        ]

    def rows(self, query: str = "", key: str | None = None, descending: bool = False) -> NDArray[Any]:
        rows, texts = self.order, [column for column in self.columns.values() if isinstance(column, Names)]
        if query:
            rows = rows[np.any([column.containing(query) for column in texts], axis=0)[rows]]
        if key in self.columns:
            values = self._arrow(key or "").take(rows)
            values = pc.utf8_lower(values) if pa.types.is_large_string(values.type) else values
            rows = rows[pc.array_sort_indices(values, order="descending" if descending else "ascending").to_numpy()]
        return rows

    def save(self, path: Path) -> None:
        """Every row as CSV. A spreadsheet would run a text that opens like a formula, so it gets an apostrophe."""
        columns = {}
        for name, column in self.columns.items():
            values = self._arrow(name).take(self.order)
            columns[name] = (
                pc.replace_substring_regex(values, FORMULA_START, r"'\1") if isinstance(column, Names) else values
            )
        with replacing(path) as file:
            pyarrow.csv.write_csv(pa.table(columns), file)

    def _arrow(self, name: str) -> Any:
        column = self.columns[name]
        return column.array if isinstance(column, Names) else pa.array(column)
