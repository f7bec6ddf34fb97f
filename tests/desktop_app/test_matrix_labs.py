import numpy as np
from PySide6.QtCore import QPointF

from tests.gui import click, drag_slider, pixels, settle, show, turn_to
from tests.tiny_models import save_tiny


def test_sliding_k_brings_the_picture_to_the_matrix(window):
    view = show(window, "matrix", rank=2)

    def gap():
        picture, frame = pixels(heatmap := view.heatmaps["approximation"]), heatmap.frame
        cells = [(row, column) for row in range(9, 260, 11) for column in range(9, 420, 11)]
        seen = [picture[int((at := frame.box(*cell).center()).y()), int(at.x()), 0] for cell in cells]
        return np.mean([abs(grey / 255 - float(original[cell])) for grey, cell in zip(seen, cells, strict=True)])

    original = settle(window).opened.a
    rough = gap()
    drag_slider(window.page.form.controls["rank"].slider, 200)
    assert settle(window).part.k == 270
    assert gap() < rough / 2
    for topic in ("geometry", "solve", "changes", "truncate"):
        turn_to(window, topic)
        assert window.status.check.text().startswith("✓")


def test_a_tensor_is_found_in_the_tree(window, tmp_path):
    tensors = show(window, "matrix", save_tiny(tmp_path)).tensors
    tensors.search.setText("1 down")
    (name,) = (name for name, leaf in tensors.leaves.items() if not leaf.isHidden())
    click(tensors.tree.viewport(), QPointF(tensors.tree.visualItemRect(tensors.leaves[name]).center()))
    assert settle(window).caption == "model.layers.1.mlp.down_proj.weight · 32 × 48"


def test_a_cell_explains_its_prediction_and_stars_give_recommendations(window):
    view = show(window, "ratings")
    completed = view.heatmaps["completed"]
    click(completed, completed.frame.plot.center())
    settle(window)
    cell = window.session.selection
    assert (
        window.page.inspector.explanation.steps[0].lines[1] == f"= {completed.matrix.value(cell.row, cell.column):.4g}"
    )
    turn_to(window, "recommend")
    click(view.stars[4])
    assert list(settle(window).mine.values()) == [5]
    assert (view.live.user, view.stars[4].text()) == (None, "★")


def test_a_step_adds_an_outer_product_and_the_machine_is_measured(window):
    view = show(window, "gemm", way="outer")
    before = view.heatmaps["c"].matrix.whole()
    click(window.toolbar.transport["step"])
    a, b = settle(window).working.factors
    np.testing.assert_array_equal(view.heatmaps["c"].matrix.whole() - before, np.outer(a[:, 2], b[2]))
    turn_to(window, "measure")
    assert view.plots["roofline"].chart.series[2].y.tolist() == [window.session.result.timing.gflops]
