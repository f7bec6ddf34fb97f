"""A zoomable heatmap of a matrix of any size."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QPen, QResizeEvent
from vispy import gloo

from eigenscope.engine import tiles
from eigenscope.engine.exchange import of_matrix
from eigenscope.engine.labelled import Labelled
from eigenscope.engine.matrix import Matrix
from eigenscope.engine.progress import Progress, silent
from eigenscope.engine.tiles import Tile

from .. import theme
from ..canvas import Canvas, quad_program
from ..jobs import Jobs
from ..text import draw_chip, short
from ..theme import px
from .axes import Axes
from .colours import colours_for, share_of
from .frame import Frame, kept_inside, zoomed
from .store import TileStore, cells_of

_IMMEDIATE_CELLS = 1 << 14  # computing this few takes less than the extra frame that a job would cost
_MOST_TEXELS = 4096  # a side; the store holds no more tiles than that takes
_TITLE_ROOM = 44  # the narrowest image that gets its title
_VALUE_ROOM = (27, 13)  # the smallest cell that has its value written in it


class Heatmap(Canvas):
    picked = Signal(int, int)  # row, column
    failed = Signal(object)  # a tile could not be computed

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._store: TileStore | None = None  # on screen
        self._next: TileStore | None = None  # replaces it once its first tiles are there
        self._requested: tuple[TileStore, list[Tile]] | None = None
        self._axes: Axes | None = None
        self._cells = QRectF()
        self._mark: QRectF | None = None
        self._program = quad_program("heatmap.frag")
        self._colours: Any = None
        self._sharpness = 0.0  # pixels of an export to one of the widget's
        self._patience = QTimer(self, singleShot=True, interval=400)
        self._patience.timeout.connect(self.overlay.update)
        theme.themes().changed.connect(self.follow_theme)
        self.setAccessibleName("Heatmap")

    @property
    def matrix(self) -> Matrix | None:
        return self._store.matrix if self._store else None

    @property
    def frame(self) -> Frame | None:
        return Frame(self._axes.plot, self._cells) if self._axes else None

    @property
    def is_settled(self) -> bool:
        return self._requested is None and ((self._next is None and super().is_settled) or not self.is_in_view)

    @property
    def is_fetching(self) -> bool:
        """Safe to ask from any thread."""
        return self._requested is not None

    @property
    def _is_late(self) -> bool:
        return self.is_fetching and not self._patience.isActive()

    @property
    def is_ready_to_paint(self) -> bool:
        self._request()
        return self._requested is None and self._next is None

    @contextmanager
    def sharpened(self, sharpness: float) -> Iterator[None]:
        """Within it, tiles are fine enough for an export."""
        self._sharpness = sharpness
        try:
            yield
        finally:
            self._sharpness = 0.0

    def follow_theme(self) -> None:
        if self.matrix:
            self._lay_out(self.matrix)

    def numbers(self) -> Labelled | None:
        newest = self._next or self._store
        return of_matrix(newest.matrix.name, newest.matrix) if newest else None

    def camera_state(self) -> list[float] | None:
        cells = self._cells
        is_whole = self.matrix is None or cells.width() >= self.matrix.columns.size
        return None if is_whole else [cells.left(), cells.top(), cells.width()]

    def restore_camera(self, state: Sequence[float]) -> bool:
        if self.matrix:
            (left, top, width), (rows, columns) = state, self.matrix.shape
            share = min(max(width / columns, 1 / max(rows, columns)), 1)
            self.look_at(QRectF(left, top, share * columns, share * rows))
        return self.matrix is not None

    def set_matrix(self, matrix: Matrix) -> None:
        """The old picture stays until the new one is ready, and the zoom stays while the shape does."""
        newest = self._next or self._store
        if newest is None or newest.matrix is not matrix:
            self._next = TileStore(matrix)
            if self._store is None or self._store.matrix.shape != matrix.shape:
                self._show(self._next)
            self._request()
            if not self.is_in_view:
                self.redraw()  # so that it asks for tiles when its tab comes up

    def mark(self, row: int | None, column: int = 0, rows: int = 1, columns: int = 1) -> None:
        """Outline a cell or a block of cells, or nothing."""
        mark = None if row is None else QRectF(column, row, columns, rows)
        if mark is not None or self._mark is not None:
            self._mark = mark
            self.overlay.update()

    def cell_at(self, point: QPointF) -> tuple[int, int] | None:
        if not (self.frame and self.matrix and self.frame.plot.contains(point)):
            return None
        cell, (rows, columns) = self.frame.to_cells(point), self.matrix.shape
        return min(int(cell.y()), rows - 1), min(int(cell.x()), columns - 1)

    def read_out(self, row: int, column: int) -> str:
        assert self.matrix
        matrix, value = self.matrix, self.matrix.value(row, column)
        image = matrix.image_at(row, column)[0]
        lines = [matrix.image_titles[image][:80]] if image < len(matrix.image_titles) else []
        for axis, index, period in zip(
            (matrix.rows, matrix.columns), (row, column), matrix.image_shape or matrix.shape, strict=True
        ):
            lines.append(f"{axis.title} {index % period:,}" + (f"  {axis.label(index)[:40]}" if axis.labels else ""))
        return "\n".join([*lines, "no value: masked" if math.isnan(value) else f"{matrix.quantity} {short(value, 5)}"])

    def look_at(self, cells: QRectF) -> None:
        if self.matrix:
            self._cells = kept_inside(cells, self.matrix.shape)
            self._request()
            self.redraw()

    def drag(self, delta: QPointF, event: QMouseEvent) -> None:
        if frame := self.frame:
            self.look_at(self._cells.translated(-delta.x() / frame.cell_width, -delta.y() / frame.cell_height))

    def zoom(self, factor: float, point: QPointF) -> None:
        if self.frame and self.matrix:
            self.look_at(zoomed(self._cells, factor, self.frame.to_cells(point), self.matrix.shape))

    def reset_view(self) -> None:
        if self.matrix:
            self.look_at(QRectF(0, 0, self.matrix.columns.size, self.matrix.rows.size))

    def click(self, point: QPointF) -> None:
        if cell := self.cell_at(point):
            self.picked.emit(*cell)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._store:  # first, because resizing the canvas draws it
            self._lay_out(self._store.matrix)
        super().resizeEvent(event)

    def _show(self, store: TileStore) -> None:
        if self._store is None or self._store.matrix.shape != store.matrix.shape:
            self._cells = QRectF(0, 0, store.matrix.columns.size, store.matrix.rows.size)
        self._store = store
        if self._next is store:
            self._next = None
        self._lay_out(store.matrix)
        self.redraw()

    def _lay_out(self, matrix: Matrix) -> None:
        font = QFont(self.font())
        font.setPixelSize(px(11))
        self._axes = Axes(matrix, self.size(), QFontMetrics(font))

    def _wanted(self) -> list[Tile]:
        assert self.frame
        assert self.matrix
        frame, cells = self.frame, self._cells
        # Pooling by peaks would coarsen a photograph, so its pixels may be finer than the screen's.
        ratio = max(self.devicePixelRatioF(), self._sharpness) * (4 if self.matrix.image_shape else 1)
        ratio = min(ratio, _MOST_TEXELS / max(frame.plot.width(), frame.plot.height()))
        down = tiles.spans(self.matrix.rows.size, cells.top(), cells.bottom(), 1 / (frame.cell_height * ratio))
        across = tiles.spans(self.matrix.columns.size, cells.left(), cells.right(), 1 / (frame.cell_width * ratio))
        return list(product(down, across))

    def _request(self) -> None:
        store = self._next or self._store
        if store is None or not (self.is_in_view or self._sharpness):
            return
        missing = [tile for tile in self._wanted() if tile not in store]
        if not missing or self._requested == (store, missing):
            return
        request = self._requested = (store, missing)

        def work(progress: Progress) -> list[Any]:
            return [tiles.render(store.matrix, tile, progress) for tile in missing]

        def done(rendered: list[Any]) -> None:
            for tile, values in zip(missing, rendered, strict=True):
                store.add(tile, values)
            if self._requested is request:
                self._requested = None
            if self._store and store.matrix.shape == self._store.matrix.shape and (self._next or store is self._store):
                self._show(store)

        if math.prod(store.matrix.shape) <= _IMMEDIATE_CELLS * (16 if store.matrix.is_stored else 1):
            self._jobs.cancel(("tiles", id(self)))
            done(work(silent))
        else:
            self._patience.start()
            self._jobs.submit(("tiles", id(self)), work, done, self._on_failure)

    def _on_failure(self, error: Exception) -> None:
        self._next = self._requested = None
        self.failed.emit(error)

    def draw(self, width: int, height: int) -> None:
        self.clear(width, height)
        self._request()
        if not (self._store and self.frame):
            return
        matrix, colours, quad = self._store.matrix, theme.current(), self._program
        if self._colours is not (table := colours_for(matrix)):
            self._colours, quad["u_colours"] = table, gloo.Texture2D(table[None], interpolation="linear")
        quad["u_limits"], quad["u_power"] = matrix.limits, matrix.power
        quad["u_blank"], quad["u_pixel"] = theme.rgb(colours.panel), width / self.width()
        quad["u_hatch"] = theme.rgb(colours.panel if matrix.image_shape else colours.border)
        for tile, texture in self._store.cover(self._wanted(), self._cells):
            # Clipping here, in float64, keeps cells sharp a million rows in.
            whole = cells_of(tile)
            part = whole.intersected(self._cells)
            screen, window = self.frame.to_widget(part), part.translated(-whole.topLeft())
            across, down = 2 / self.width(), 2 / self.height()
            quad["u_screen"] = (
                screen.left() * across - 1,
                1 - screen.top() * down,
                screen.right() * across - 1,
                1 - screen.bottom() * down,
            )
            rows, columns = (span.texels * span.pool for span in tile)
            quad["u_window"] = (
                window.left() / columns,
                window.top() / rows,
                window.right() / columns,
                window.bottom() / rows,
            )
            texture.interpolation = "linear" if matrix.image_shape and self.frame.cell_width < 6 else "nearest"
            quad["u_values"] = texture
            quad.draw("triangle_strip")

    def annotate(self, painter: QPainter) -> None:
        frame, matrix = self.frame, self.matrix
        if not (frame and matrix and self._axes):
            return
        self._axes.paint(painter, frame)
        painter.setClipRect(frame.plot.adjusted(-2, -2, 2, 2))
        if frame.cell_width >= px(_VALUE_ROOM[0]) and frame.cell_height >= px(_VALUE_ROOM[1]):
            self._write_values(painter, frame, matrix)
        if matrix.image_shape:
            self._title_images(painter, frame, matrix, *matrix.image_shape)
        if self._mark is not None:
            box = frame.to_widget(self._mark)
            grow_x, grow_y = max(0, 4 - box.width() / 2), max(0, 4 - box.height() / 2)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for colour, thickness in ((theme.current().panel, 4), (theme.current().contrast, 2)):
                painter.setPen(QPen(QColor(colour), thickness))
                painter.drawRect(box.adjusted(-grow_x, -grow_y, grow_x, grow_y))
        painter.setClipping(False)
        if self._is_late:
            draw_chip(painter, "Drawing…", frame.plot.topRight(), frame.plot.adjusted(4, 4, -4, -4))
        if self.pointer is not None and (cell := self.cell_at(self.pointer)):
            is_low = self.pointer.y() > self.height() - 70
            draw_chip(
                painter, self.read_out(*cell), self.pointer + QPointF(14, -60 if is_low else 14), QRectF(self.rect())
            )

    def _write_values(self, painter: QPainter, frame: Frame, matrix: Matrix) -> None:
        assert self._store
        table, cells = colours_for(matrix), frame.cells
        decimals = 0 if matrix.is_whole else 2 if frame.cell_width < px(48) else 3
        decimals = max(
            0, decimals - int(math.log10(max(matrix.limits[1], 1))) - (matrix.signed and frame.cell_width < px(36))
        )
        for row, column in product(
            range(int(cells.top()), math.ceil(cells.bottom())), range(int(cells.left()), math.ceil(cells.right()))
        ):
            value = self._store.exact_value(row, column)
            if value is not None and math.isfinite(value) and frame.plot.contains(frame.box(row, column).center()):
                is_pale = table[round(255 * share_of(matrix, value)), :3] @ (0.3, 0.59, 0.11) > 135
                is_zero = round(value, decimals) == 0  # these fade, so that the others stand out
                painter.setPen(theme.faded("black" if is_pale else "white", 0.45 if is_zero else 1))
                text = f"{value:z.{decimals}f}".replace("-", "−")
                painter.drawText(frame.box(row, column), Qt.AlignmentFlag.AlignCenter, text)

    def _title_images(self, painter: QPainter, frame: Frame, matrix: Matrix, height: int, width: int) -> None:
        if width * frame.cell_width < px(_TITLE_ROOM):
            return
        cells, per_row = frame.cells, matrix.columns.size // width
        for down, across in product(
            range(int(cells.top() / height), math.ceil(cells.bottom() / height)),
            range(int(cells.left() / width), math.ceil(cells.right() / width)),
        ):
            if (index := down * per_row + across) >= len(matrix.image_titles):
                return
            title, box = (
                matrix.image_titles[index],
                frame.to_widget(QRectF(across * width, down * height, width, height)),
            )
            painter.setPen(QPen(QColor(theme.current().panel), 3))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(box)
            text = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideLeft, int(box.width()) - 14)
            draw_chip(painter, text, box.bottomLeft(), box.adjusted(3, 3, -3, -3), 0.8)
