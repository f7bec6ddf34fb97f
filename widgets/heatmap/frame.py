"""Which cells a heatmap shows, and where on the widget."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF

_FEWEST_CELLS = 3


@dataclass(frozen=True)
class Frame:
    plot: QRectF  # in widget pixels
    cells: QRectF  # x counts columns and y rows

    @property
    def cell_width(self) -> float:
        return self.plot.width() / self.cells.width()

    @property
    def cell_height(self) -> float:
        return self.plot.height() / self.cells.height()

    def to_widget(self, cells: QRectF) -> QRectF:
        left = self.plot.left() + (cells.left() - self.cells.left()) * self.cell_width
        top = self.plot.top() + (cells.top() - self.cells.top()) * self.cell_height
        return QRectF(left, top, cells.width() * self.cell_width, cells.height() * self.cell_height)

    def box(self, row: float, column: float) -> QRectF:
        return self.to_widget(QRectF(column, row, 1, 1))

    def to_cells(self, point: QPointF) -> QPointF:
        offset = point - self.plot.topLeft()
        return self.cells.topLeft() + QPointF(offset.x() / self.cell_width, offset.y() / self.cell_height)


def zoomed(cells: QRectF, factor: float, fixed: QPointF, shape: tuple[int, int]) -> QRectF:
    """Both axes zoom alike, about a cell that stays where it is."""
    rows, columns = shape
    longest = max(shape)
    share = min(1.0, max(cells.width() / columns / factor, _FEWEST_CELLS / longest))
    scale = share * columns / cells.width()
    corner = fixed - (fixed - cells.topLeft()) * scale
    return kept_inside(QRectF(corner.x(), corner.y(), share * columns, share * rows), shape)


def kept_inside(cells: QRectF, shape: tuple[int, int]) -> QRectF:
    left = max(0.0, min(cells.left(), shape[1] - cells.width()))
    top = max(0.0, min(cells.top(), shape[0] - cells.height()))
    return QRectF(left, top, cells.width(), cells.height())
