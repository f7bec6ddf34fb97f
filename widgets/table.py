"""A read-only table that asks for rows as they scroll into view."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from . import theme
from .text import short, tooltip

if TYPE_CHECKING:  # the window has tables before torch is imported
    from eigenscope.engine.figures import Listing, Row

_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROW_HEIGHT = 20
_MEASURED_ROWS = 24
_WIDE_DIGITS = 8  # from here on, columns grow to fit
# Looking up a Qt enum is slow, and data() runs for every role of every cell.
_DISPLAY, _ALIGNMENT = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.TextAlignmentRole)
_TOOLTIP = int(Qt.ItemDataRole.ToolTipRole)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _Rows(QAbstractTableModel):
    headers: Sequence[str] = ()
    count = 0
    digits = 4
    fetch: Callable[[int], "Row"]
    fits: Callable[[str, int], bool]  # a text, in a column

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return self.count

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.headers)

    def data(self, index: _Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGNMENT, _TOOLTIP):
            return None
        value = self.fetch(index.row())[index.column()]
        if role == _TOOLTIP:
            return tooltip(f"{value:.10g}" if isinstance(value, float) else str(value))
        if role == _ALIGNMENT:
            return _LEFT if isinstance(value, str) else _RIGHT
        if not isinstance(value, float):
            return f"{value:,}" if isinstance(value, int) and abs(value) >= 10_000 else str(value)
        # A cut number would lose its exponent, so a narrow column gets fewer digits.
        texts = [short(value, digits, smallest=0.01 if digits < 6 else 1e-4) for digits in range(self.digits, 1, -1)]
        return next((text for text in texts if self.fits(text, index.column())), texts[-1])

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGNMENT) or orientation == Qt.Orientation.Vertical:
            return None
        if role == _DISPLAY:
            return self.headers[section]
        return _LEFT if self.count and isinstance(self.fetch(0)[section], str) else _RIGHT


class Table(QTableView):
    picked = Signal(int)

    def __init__(self, narrow_first_column: bool = False, fits_text: bool = False) -> None:
        """With `fits_text`, the columns share the room by what their first rows need."""
        super().__init__()
        self._fits_text = fits_text
        self._narrow_first_column = narrow_first_column
        self._rows = _Rows(self)
        self._rows.fits = self._fits
        self._is_following = False
        self.setModel(self._rows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setResizeContentsPrecision(0)
        self.horizontalHeader().setHighlightSections(False)
        self.selectionModel().selectionChanged.connect(self._on_selection)
        theme.themes().changed.connect(self.follow_theme)
        self.follow_theme()

    def follow_theme(self) -> None:
        self.verticalHeader().setDefaultSectionSize(theme.px(_ROW_HEIGHT))

    def numbers(self) -> "Listing | None":
        from eigenscope.engine.figures import Listing

        rows = self._rows
        return Listing([title.strip(" ▴▾") for title in rows.headers], rows.count, rows.fetch) if rows.count else None

    def set_rows(self, headers: Sequence[str], count: int, fetch: Callable[[int], "Row"], digits: int = 4) -> None:
        rows = self._rows
        rows.digits = digits
        if (headers, count) == (rows.headers, rows.count):  # keeps the scroll position
            rows.fetch = lru_cache(256)(fetch)
            self.viewport().update()
        else:
            rows.beginResetModel()
            rows.headers, rows.count, rows.fetch = headers, count, lru_cache(256)(fetch)
            rows.endResetModel()
        if self._fits_text:
            return self._share_room()
        # Equal columns would cut long numbers short.
        modes = QHeaderView.ResizeMode
        self.horizontalHeader().setSectionResizeMode(modes.Stretch if digits < _WIDE_DIGITS else modes.ResizeToContents)
        if self._narrow_first_column and headers:
            self.horizontalHeader().setSectionResizeMode(0, modes.Fixed)
            self.setColumnWidth(0, max(map(self.fontMetrics().horizontalAdvance, (headers[0], f"{count:,}"))) + 12)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._fits_text:
            self._share_room()

    def _share_room(self) -> None:
        """Spare room is shared out evenly; a lack of it is borne by the widest columns."""
        rows, measure = self._rows, self.fontMetrics().horizontalAdvance
        columns = (
            zip(rows.headers, *map(rows.fetch, range(min(rows.count, _MEASURED_ROWS))), strict=True)
            if rows.headers
            else ()
        )
        needs = [
            16
            + max(
                measure(
                    "−0.0000" if isinstance(cell, float) else f"{cell:,}" if isinstance(cell, int) else str(cell)[:80]
                )
                for cell in column
            )
            for column in columns
        ]
        room = self.viewport().width()
        spare = max(room - sum(needs), 0) // max(len(needs), 1)
        for done, column in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
            width = needs[column] + spare if spare else max(min(needs[column], room // (len(needs) - done)), 44)
            self.setColumnWidth(column, width)
            room -= width

    def follow(self, row: int | None) -> None:
        """Show a selection that was made elsewhere."""
        self._is_following = True
        if row is None:
            self.clearSelection()
        else:
            self.selectRow(row)
        self._is_following = False

    def fitting_height(self, most_rows: int) -> int:
        return (
            self.horizontalHeader().sizeHint().height() + theme.px(_ROW_HEIGHT) * min(self._rows.count, most_rows) + 2
        )

    def _fits(self, text: str, column: int) -> bool:
        return self._rows.digits >= _WIDE_DIGITS or self.fontMetrics().horizontalAdvance(text) + 11 <= self.columnWidth(
            column
        )

    def _on_selection(self) -> None:
        if not self._is_following and (ranges := self.selectionModel().selection()).count():
            self.picked.emit(ranges.at(0).top())
