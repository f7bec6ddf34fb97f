import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from vispy.gloo.glir import GlirBuffer

from benchmarks.inputs import write_knot
from eigenscope.widgets import theme
from tests.engine.test_mvp_diagnosis import FAULTS, TRIANGLE
from tests.gui import blue, click, colour_at, drag, drag_slider, pixels, rgb, settle, show, wait_until


def orange(picture):
    return picture[20:, :, 0] - picture[20:, :, 2] > 40  # below the legend


def test_the_diagnosis_agrees_with_the_real_rasteriser_and_its_button_works(window):
    """For every fault, GL draws no mesh; after the fix, it does."""
    for cause, fault in FAULTS:
        view = show(window, "mvp", **TRIANGLE, **fault)
        assert (view.card.isVisible(), view.card.diagnosis.cause) == (True, cause)
        view.card.hide()
        assert blue(pixels(view.camera)).sum() <= 1, cause
        view.card.show()
        click(view.card.fix)
        settle(window)
        assert not view.card.isVisible()
        assert blue(pixels(view.camera)).sum() > 30, cause


@pytest.mark.parametrize(("convention", "is_lower"), [("opengl", True), ("vulkan", False), ("direct3d", False)])
def test_the_viewport_counts_from_the_conventions_origin(window, convention, is_lower):
    settings = {"viewport": (0, 0, 400, 300), "window": (800, 600), "scale": (50, 50, 1), "cull": "back"}
    view = show(window, "mvp", convention=convention, **TRIANGLE, **settings)
    rows, columns = np.nonzero(blue(pixels(view.camera)))
    picture = view.camera.picture()
    top = picture.center().y() if is_lower else picture.top()
    np.testing.assert_allclose(
        [columns.min(), columns.max(), rows.min(), rows.max()],
        [picture.left(), picture.center().x(), top, top + picture.height() / 2],
        atol=3,
    )


def test_reversed_z_shows_the_same_surfaces(window):
    view = show(window, "mvp")
    plain = pixels(view.camera)
    window.session.edit({"reversed_z": True, "infinite_far": True, "convention": "direct3d"})
    settle(window)
    assert np.abs(pixels(view.camera) - plain).mean() < 1


def test_each_shading_looks_different_and_colours_are_the_files(window, data):
    view = show(window, "mvp", data / "meshes/obj/cube_with_vertexcolors.obj")
    pictures = {}
    for shading in ("smooth", "flat", "wireframe", "points", "depth", "colours"):
        window.page.form.controls["shading"].combo.setCurrentText(shading)
        settle(window)
        pictures[shading] = pixels(view.camera)[:-25]
    covered = {
        name: (np.abs(picture - rgb(theme.current().raised)).sum(2) > 40).sum() for name, picture in pictures.items()
    }
    assert 0 < covered["points"] < covered["wireframe"] < covered["smooth"] / 4
    assert len({picture.tobytes() for picture in pictures.values()}) == 6
    counts = np.unique(pictures["flat"][blue(pictures["flat"])], axis=0, return_counts=True)[1]
    assert np.sort(counts)[-3:].sum() > 0.95 * counts.sum()  # three faces, each of one colour
    red, green, _ = colour_at(view.camera, view.camera.place_of(3) + QPointF(8, 8))
    assert red > 90 > 30 > green


def test_normals_use_the_inverse_transpose(window):
    """A slope squashed almost flat must be lit as a flat one is; its normal squashed alike would lie on its side."""
    slope = {**TRIANGLE, "vertices": "-1 -1 -1\n1 -1 1\n0 1 0", "scale": (1, 1, 1e-3)}
    colours = []
    for settings in (TRIANGLE, slope):
        view = show(window, "mvp", **settings)
        colours.append(colour_at(view.camera, view.camera.picture().center()))
    np.testing.assert_allclose(*colours, atol=2)


def test_a_vertex_is_followed_from_either_view_and_from_the_sorted_table(window, data):
    view = show(window, "mvp", data / "meshes/obj/suzanne.obj", fov=20, eye=(-2.5, 1.3, 9))
    result = settle(window)
    nearest = int(result.arrays()["clip"][:, 3].argmin())
    click(view.camera, view.camera.place_of(nearest))
    settle(window)
    assert window.session.selection.row == view.vertices.table.currentIndex().row() == nearest
    assert window.page.inspector.title.text().startswith(f"Vertex {nearest}:")
    assert colour_at(view.observer, view.observer.place_of(nearest)).tolist() == rgb(theme.current().text).tolist()
    rightmost = int(result.arrays()["local"][:, 0].argmax())
    click(view.observer, view.observer.place_of(rightmost))
    settle(window)
    assert (
        np.linalg.norm(result.arrays()["local"][window.session.selection.row] - result.arrays()["local"][rightmost])
        < 0.2
    )

    table, header = view.vertices.table, view.vertices.table.horizontalHeader()
    click(header.viewport(), QPointF(header.sectionViewportPosition(1) + 25, 8))
    settle(window)
    table.scrollToTop()
    click(table.viewport(), QPointF(30, 8))
    settle(window)
    assert window.session.selection.row == result.arrays()["clip"][:, 0].argmin()
    assert table.model().index(0, 5).data() == "left"
    assert window.page.inspector.title.text().endswith("clipped by left")


def test_the_observer_scrubs_orbits_and_tints_what_is_clipped(window):
    view = show(window, "mvp")
    assert not orange(pixels(view.observer)).any()
    window.session.edit({"fov": 15, "eye": (0, 0, 4)})
    result, seen = settle(window), set()
    for space, button in view.spaces.buttons.items():
        click(button)
        settle(window)
        picture = pixels(view.observer)
        assert min(orange(picture).sum(), blue(picture).sum()) > 150, space
        seen.add(picture.tobytes())
    assert len(seen) >= 5  # local and world are alike, as M is the identity
    drag_slider(view.spaces.slider, -110)
    settle(window)
    assert 3 < view.observer.position < 4
    before = pixels(view.observer)
    drag(view.observer, view.observer.rect().center(), QPoint(80, 0))
    assert settle(window) is result  # the observer is view state
    assert (pixels(view.observer) != before).mean() > 0.02
    click(window.toolbar.transport["play"])
    settle(window)
    assert view.spaces.buttons["window"].isChecked()


def test_survey_coordinates_do_not_jitter(window, data):
    view = show(window, "mvp", data / "meshes/xyz/points_agisoft.xyz")
    result = settle(window)
    target = tuple(result.mesh.local[40].tolist())
    window.session.edit({"target": target, "eye": (target[0] + 0.03, target[1] + 0.02, target[2] + 0.05), "near": 0.01})
    settle(window)  # float32 has steps of 0.5 out here, and the camera is 0.06 away
    np.testing.assert_allclose(
        colour_at(view.camera, view.camera.picture().center()), 255 * result.mesh.colours[40].numpy(), atol=2
    )
    assert all(check.passed for check in window.session.all_checks)
    view.vertices.space.setCurrentText("local")
    assert view.vertices.table.model().index(0, 2).data() == "5648349.895035"


def test_the_files_camera_is_offered_and_a_pasted_matrix_is_taken_apart(window, data):
    view = show(window, "mvp", data / "meshes/gltf/cameras/Cameras.gltf")
    assert view.cameras.isVisible()
    view.cameras.choices.actions()[1].trigger()
    assert settle(window).pipeline.chosen.projection == "orthographic"
    form = window.page.form
    click(form.headings["Paste your own"])
    form.controls["model_matrix"].editor.setPlainText(
        "mat4x4((0, 1, 0, 0), (-1, 0, 0, 0), (0, 0, 1, 0), (0.5, 0, 0, 1))"
    )
    wait_until(lambda: window.page.inspector.title.text() == "M, decomposed")
    translation, rotation, *_ = window.page.inspector.explanation.steps
    assert (translation.lines[0], rotation.lines[0]) == ("(0.5, 0, 0)", r"(0^\circ, 0^\circ, 90^\circ)")
    assert not form.controls["translate"].isVisible()
    window.page.area.docks["depth"].raise_()
    assert blue(pixels(view.depth)).any()


def test_a_large_mesh_draws_less_only_while_moving_and_a_move_uploads_no_buffer(window, tmp_path, monkeypatch):
    view = show(window, "mvp", write_knot(tmp_path / "knot.ply", 100_000))
    whole = blue(pixels(view.camera))[:-40]
    for scene in (view.camera, view.observer):
        monkeypatch.setattr(scene, "moving_seconds", 0)  # as on the slowest of machines
    view.camera.moved()
    view.observer.moved()
    wait_until(lambda: view.camera.level > 0)
    view.camera._rest.start(60_000)
    assert "While moving" in view.camera.describe(view.camera.level)
    assert (blue(pixels(view.camera))[:-40] != whole).sum() < 0.05 * whole.sum()
    view.camera._rest.start(180)
    settle(window)

    uploads = []
    monkeypatch.setattr(GlirBuffer, "set_data", lambda *arguments: uploads.append(arguments))
    drag(view.camera, view.camera.rect().center(), QPoint(60, 10))
    settle(window)
    assert (uploads, view.camera.level, view.observer.level) == ([], 0, 0)
    monkeypatch.setattr(view.camera, "moving_seconds", 60)  # as on the fastest
    frames = view.camera.frames
    view.camera.moved()
    wait_until(lambda: view.camera.frames > frames)
    assert view.camera.level == 0
