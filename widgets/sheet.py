"""A long table with search, sorting and export."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from eigenscope.engine.sheets import Sheet

from .controls import text_button
from .jobs import Jobs
from .saving import offer_to_save
from .table import Table

_IMMEDIATE_ROWS = 20_000


class SheetView(QWidget):
    picked = Signal(int)  # the sheet's own index of a row
    failed = Signal(object)

    def __init__(self, jobs: Jobs, name: str) -> None:
        super().__init__()
        self._jobs, self._name = jobs, name
        self.sheet: Sheet | None = None
        self.rows: NDArray[Any] = np.empty(0, int)
        self._key: str | None = None
        self._descending = False
        self._chosen: int | None = None
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName(f"Search the {name}")
        self.export = text_button("Export…", "Save every row as CSV")
        self.table = Table(fits_text=True)
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(lambda: self._on_row(0))
        self.export.clicked.connect(self._on_export)
        self.table.picked.connect(self._on_row)
        self.table.horizontalHeader().sectionClicked.connect(self._on_header)
        bar = QHBoxLayout()
        bar.setContentsMargins(8, 0, 4, 0)
        bar.addWidget(self.search)
        bar.addWidget(self.export)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(bar)
        column.addWidget(self.table)

    def display(self, sheet: Sheet | None, chosen: int | None) -> None:
        is_new, self.sheet, self._chosen = sheet is not self.sheet, sheet, chosen
        self.export.setEnabled(sheet is not None)
        self._arrange() if is_new else self._follow()

    def _arrange(self) -> None:
        sheet, wishes = self.sheet, (self.search.text().strip(), self._key, self._descending)
        self._jobs.cancel(("sheet", id(self)))
        if sheet is None:
            self.table.set_rows((), 0, lambda row: ())
        elif len(sheet.order) <= _IMMEDIATE_ROWS or not any(wishes):
            self._show(sheet, sheet.rows(*wishes))
        else:
            self._jobs.submit(
                ("sheet", id(self)), lambda progress: sheet.rows(*wishes), lambda rows: self._show(sheet, rows)
            )

    def _show(self, sheet: Sheet, rows: NDArray[Any]) -> None:
        self.rows = rows
        headers = [name + (" ▾" if self._descending else " ▴") * (name == self._key) for name in sheet.columns]
        self.table.set_rows(headers, len(rows), lambda row: sheet.row(int(rows[row])))
        self._follow()

    def _follow(self) -> None:
        found = [] if self._chosen is None else np.flatnonzero(self.rows == self._chosen).tolist()
        self.table.follow(found[0] if found else None)

    def _on_row(self, row: int) -> None:
        if row < len(self.rows):
            self.picked.emit(int(self.rows[row]))

    def _on_header(self, column: int) -> None:
        if self.sheet:
            key = list(self.sheet.columns)[column]
            self._key, self._descending = key, key == self._key and not self._descending
            self._arrange()

    def _on_export(self) -> None:
        if self.sheet:
            offer_to_save(
                self, f"Export the {self._name}", f"{self._name}.csv", self.sheet.save, self._jobs, self.failed.emit
            )
