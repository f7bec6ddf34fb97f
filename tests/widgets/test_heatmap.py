import numpy as np
import pytest
import torch
from PySide6.QtCore import QPoint, QPointF, QRectF
from PySide6.QtTest import QTest

from eigenscope.engine.matrix import Axis, Matrix, dense
from eigenscope.widgets.heatmap import Heatmap
from eigenscope.widgets.heatmap.colours import colours_for
from tests.gui import click, colour_at, drag, pixels, scroll, wait_until


@pytest.fixture
def heatmap(jobs):
    widget = Heatmap(jobs)
    widget.resize(500, 400)
    widget.show()
    yield widget
    widget.close()
    widget.deleteLater()


def draw(heatmap, matrix):
    heatmap.set_matrix(matrix)
    wait_until(lambda: heatmap.is_settled)


def plot_pixels(heatmap):
    plot = heatmap.frame.plot.toRect()
    return pixels(heatmap)[plot.top() : plot.bottom() + 1, plot.left() : plot.right() + 1]


def one_peak(shape, row, column, height):
    def block(rows, columns):
        values = torch.zeros(rows.stop - rows.start, columns.stop - columns.start)
        if rows.start <= row < rows.stop and columns.start <= column < columns.stop:
            values[row - rows.start, column - columns.start] = height
        return values

    return Matrix("peak", Axis("row", shape[0]), Axis("column", shape[1]), block, (-1, 1))


def test_values_beyond_one_keep_their_colours_and_zero_is_the_centre(heatmap):
    matrix = dense("m", torch.tensor([[-40.0, 0.0, 20.0, torch.nan]]), Axis("row", 1), Axis("column", 4))
    draw(heatmap, matrix)
    for column, entry in enumerate([0, 128, 191]):
        shown = colour_at(heatmap, heatmap.frame.box(0, column).topLeft() + QPointF(9, 9))
        np.testing.assert_allclose(shown, colours_for(matrix)[entry, :3], atol=3)
    assert heatmap.read_out(0, 2) == "row 0\ncolumn 2\nvalue 20"
    assert "masked" in heatmap.read_out(0, 3)


@pytest.mark.parametrize(
    ("shape", "row", "column", "height"),
    [
        ((50_257, 768), 50_256, 767, 1),
        ((4097, 4097), 4096, 0, -1),
        ((20_001, 3001), 12_345, 1_777, 1),
        ((2, 300_000), 1, 0, 1),
    ],
)
def test_zooming_out_never_hides_a_lone_peak(heatmap, shape, row, column, height):
    matrix = one_peak(shape, row, column, height)
    draw(heatmap, matrix)
    picture = plot_pixels(heatmap)
    found = np.argwhere(np.abs(picture - colours_for(matrix)[-1 if height > 0 else 0, :3]).max(axis=2) < 4)
    assert len(found)
    np.testing.assert_allclose(found.mean(0), (np.array([row, column]) + 0.5) / shape * picture.shape[:2], atol=3)


def test_a_cell_past_the_texture_limit_is_sharp_and_clickable(heatmap, qtbot):
    matrix = one_peak((40_000, 40), 39_990, 20, 1)
    draw(heatmap, matrix)
    heatmap.look_at(QRectF(15, 39_985, 10, 10))
    wait_until(lambda: heatmap.is_settled)
    box = heatmap.frame.box(39_990, 20)
    np.testing.assert_allclose(colour_at(heatmap, box.topLeft() + QPointF(2, 2)), colours_for(matrix)[-1, :3], atol=3)
    np.testing.assert_allclose(colour_at(heatmap, box.topLeft() - QPointF(2, 2)), colours_for(matrix)[128, :3], atol=3)
    with qtbot.waitSignal(heatmap.picked) as picked:
        click(heatmap, box.center())
    assert picked.args == [39_990, 20]


def test_wheel_drag_hover_and_double_click(heatmap):
    draw(heatmap, one_peak((200, 100), 0, 0, 1))
    point = QPoint(200, 150)
    under, before = heatmap.cell_at(QPointF(point)), pixels(heatmap)
    frames = heatmap.frames
    QTest.mouseMove(heatmap, point)
    assert (pixels(heatmap) != before).any()
    assert heatmap.frames == frames  # the read-out costs no GL frame
    scroll(heatmap, point, 8)
    assert heatmap.frame.cells.width() == pytest.approx(100 / 1.2**8)
    assert heatmap.cell_at(QPointF(point)) == under
    drag(heatmap, point, QPoint(60, 30))
    assert heatmap.cell_at(QPointF(260, 180)) == under
    heatmap.reset_view()
    assert heatmap.frame.cells == QRectF(0, 0, 100, 200)


def test_cells_stay_under_their_labels_after_a_resize(heatmap):
    matrix = one_peak((6, 9), 5, 8, 1)
    draw(heatmap, matrix)
    heatmap.resize(800, 600)
    wait_until(lambda: heatmap.is_settled)
    shown = colour_at(heatmap, heatmap.frame.box(5, 8).bottomRight() - QPointF(3, 3))
    np.testing.assert_allclose(shown, colours_for(matrix)[-1, :3], atol=3)
