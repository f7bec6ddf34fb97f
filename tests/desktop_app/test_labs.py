"""A real file in each lab, driven by mouse and keyboard, and judged by pixels and values."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest

from eigenscope.widgets.heatmap.colours import colours_for
from tests.gui import RIGHT, blue, click, colour_at, drag, pause, pixels, scroll, settle, show, type_into, wait_until


@pytest.mark.parametrize("convention", ["opengl", "vulkan", "direct3d"])
def test_the_mesh_is_drawn_where_the_engine_says(window, data, convention):
    view = show(window, "mvp", data / "meshes/obj/teapot.obj", convention=convention, rotate=(10, 20, 30))
    ndc, picture = settle(window).arrays()["ndc"], view.camera.picture()
    x = picture.left() + (1 + ndc[:, 0]) / 2 * picture.width()
    y = picture.top() + (1 + ndc[:, 1] * (1 if convention == "vulkan" else -1)) / 2 * picture.height()
    rows, columns = np.nonzero(blue(pixels(view.camera)))
    np.testing.assert_allclose(
        [columns.min(), columns.max(), rows.min(), rows.max()], [x.min(), x.max(), y.min(), y.max()], atol=3
    )
    assert "matches the shader" in [check.claim for check in window.session.all_checks if check.passed]
    assert window.status.check.text().startswith("✓")


def test_orbiting_panning_and_zooming_change_v_and_the_picture(window, data):
    view = show(window, "mvp", data / "meshes/gltf/Duck.glb")
    first, before = settle(window), blue(pixels(view.camera))
    drag(view.camera, view.camera.rect().center(), QPoint(120, 20))
    orbited = settle(window)
    assert orbited.pipeline.camera.distance == pytest.approx(first.pipeline.camera.distance)
    np.testing.assert_array_equal(view.grids["view"].values, orbited.arrays()["view"])
    assert np.abs(orbited.arrays()["view"] - first.arrays()["view"]).max() > 0.5
    turned = blue(pixels(view.camera))
    assert (turned != before).sum() > 0.1 * before.sum()

    drag(view.camera, view.camera.rect().center(), QPoint(50, 0), RIGHT)
    settle(window)
    assert np.nonzero(blue(pixels(view.camera)))[1].mean() - np.nonzero(turned)[1].mean() == pytest.approx(50, abs=12)
    scroll(view.camera, view.camera.rect().center(), -3)
    settle(window)
    assert blue(pixels(view.camera)).sum() < 0.5 * turned.sum()

    for _ in range(3):  # one step for each gesture
        window.commands["undo"].trigger()
    assert settle(window).pipeline.camera == first.pipeline.camera
    frames = view.camera.frames
    pause(400)
    assert view.camera.frames == frames  # an idle window draws nothing


def test_typing_a_translation_changes_m_and_its_entry_is_explained(window):
    view = show(window, "mvp")
    type_into(window.page.form.controls["translate"].fields[0], "0.75")
    settle(window)
    assert view.grids["model"].values[0, 3] == 0.75
    for name, grid in view.grids.items():
        for cell in np.ndindex(4, 4):
            click(grid, grid.box(*cell).center())
            wait_until(lambda cell=cell: window.page.inspector.title.text().endswith("row {}, column {}".format(*cell)))
        assert window.session.selection.item == name


def test_attention_of_a_real_model(window, pretrained):
    view = show(window, "attention", pretrained("openai-community/gpt2"))
    editor = window.page.form.controls["text"].editor
    editor.selectAll()
    QTest.keyClicks(editor, "one two <b>three</b> four")
    wait_until(lambda: "four" in window.session.document.settings.text)
    type_into(window.page.form.controls["layer"].field, "4")
    type_into(window.page.form.controls["head"].field, "11")
    result, heatmap = settle(window), view.heatmaps["weights"]
    weights = result.arrays()["weights"]
    assert weights[3, 2] > 0.9  # GPT-2's previous-token head
    assert heatmap.matrix.rows.labels[:3] == ["one", "␣two", "␣<"]
    for row, column in ((3, 2), (3, 1)):
        shown = colour_at(heatmap, heatmap.frame.box(row, column).topLeft() + QPointF(3, 3))
        np.testing.assert_allclose(shown, colours_for(heatmap.matrix)[round(255 * weights[row, column]), :3], atol=4)
    click(heatmap, heatmap.frame.box(3, 2).center())
    settle(window)
    assert window.page.inspector.title.text() == "Query 3 “b” on key 2 “␣<”"
    assert any(step.lines[-1].endswith(f"= {weights[3, 2]:.4g}") for step in window.page.inspector.explanation.steps)
    assert window.status.check.text().startswith("✓ matches the model")


def test_the_seeded_example_shows_and_explains_every_stage(window):
    view = show(window, "attention")
    assert list(view.heatmaps) == ["weights", "scores", "output", "x", "q", "k", "v"]
    for name, heatmap in view.heatmaps.items():
        assert len(np.unique(pixels(heatmap).reshape(-1, 3), axis=0)) > 100
        click(heatmap, heatmap.frame.box(4, 1).center())
        settle(window)
        assert window.session.selection.item == name
        assert "“the”" in window.page.inspector.title.text()
