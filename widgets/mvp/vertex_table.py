"""Every vertex in one space, sortable by any column."""

from functools import lru_cache

import torch
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout, QWidget
from torch import Tensor

from eigenscope.engine.figures import Row
from eigenscope.engine.mvp.lab import MvpResult
from eigenscope.engine.mvp.pipeline import SPACES

from ..jobs import Jobs
from ..table import Table
from ..text import label

_HEADERS = ("vertex", "x", "y", "z", "w", "clipped by")
_PAGE = 64


class VertexTable(QWidget):
    picked = Signal(int)

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._result: MvpResult | None = None
        self._order: Tensor | None = None  # None is the file's
        self._vertex: int | None = None
        self.space = QComboBox()
        self.space.setAccessibleName("Space")
        self.space.addItems(SPACES)
        self.space.setCurrentText("clip")
        self.space.currentIndexChanged.connect(self._refresh)
        self.table = Table()
        self.table.picked.connect(self._on_row)
        header = self.table.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._refresh)
        row = QHBoxLayout()
        row.setContentsMargins(10, 0, 8, 0)
        row.addWidget(label("Space"))
        row.addWidget(self.space)
        row.addStretch()
        row.addWidget(label("Click a heading to sort", "muted"))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(row)
        column.addWidget(self.table)

    def display(self, result: MvpResult) -> None:
        self._result = result
        self._refresh()

    def choose(self, vertex: int | None) -> None:
        self._vertex = vertex
        if vertex is not None and self._order is not None:
            vertex = next(iter((self._order == vertex).nonzero().flatten().tolist()), None)
        self.table.follow(vertex)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not (self._result and self.isVisible()):
            return
        result, space, header = self._result, self.space.currentText(), self.table.horizontalHeader()
        column, descending = header.sortIndicatorSection(), header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        if column or descending:
            self._jobs.submit(
                "sort",
                lambda progress: result.vertex_order(space, column, descending),
                lambda order: self._show(result, space, order),
            )
        else:
            self._jobs.cancel("sort")
            self._show(result, space, None)

    def _show(self, result: MvpResult, space: str, order: Tensor | None) -> None:
        count, self._order = len(result.mesh.local), order

        @lru_cache(8)
        def page(first: int) -> list[Row]:
            rows = torch.arange(first, min(first + _PAGE, count), device=result.device)
            return list(result.vertex_rows(rows if order is None else order[rows], space))

        digits = result.mesh.digits + 2 if space in ("local", "world") else 5
        header = self.table.horizontalHeader()
        arrow = "▾ " if header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder else "▴ "
        titles = [arrow * (index == header.sortIndicatorSection()) + title for index, title in enumerate(_HEADERS)]
        self.table.set_rows(titles, count, lambda row: page(row // _PAGE * _PAGE)[row % _PAGE], digits)
        self.choose(self._vertex)

    def _on_row(self, row: int) -> None:
        self.picked.emit(row if self._order is None else int(self._order[row]))
