import threading

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from eigenscope.labs import LABS
from eigenscope.widgets import theme
from tests.gui import (
    LEFT,
    answer_dialog,
    blue,
    click,
    drag,
    drag_slider,
    pixels,
    press,
    rgb,
    settle,
    show,
    type_into,
    type_name,
    wait_until,
)
from tests.tiny_models import save_tiny

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


def drop(window, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    rest = (Qt.DropAction.CopyAction, mime, LEFT, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(400, 300), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(400, 300), *rest))
    return settle(window)


@pytest.mark.parametrize("choice", ["light", "dark"])
def test_every_lab_opens_on_a_checked_sample_and_fits_a_laptop(window, choice):
    window.theme_actions[choice].trigger()
    for name in LABS:
        click(window.rail.buttons[name])
        settle(window)
        assert window.status.check.text().startswith("✓")
        assert window.page.inspector.explanation
        assert (window.width(), window.height()) == (1366, 768)
        picture = pixels(window.page.main_panel)
        assert picture[-1, 0].tolist() == rgb(theme.named(choice).panel).tolist()
        assert (picture != picture[-1, 0]).any(axis=2).mean() > (0.03 if name == "embeddings" else 0.05)
        areas = [
            dock.width() * dock.height()
            for dock in window.page.area.docks.values()
            if not dock.visibleRegion().isEmpty()
        ]
        assert areas[0] == max(areas) or name in ("matrix", "ratings", "gemm")  # whose first panel is not the main one
        main = next(d for d in window.page.area.docks.values() if d.isAncestorOf(window.page.main_panel))
        assert main.width() * main.height() > 0.9 * max(areas)


@pytest.mark.parametrize(("lab", "dock"), [("mvp", "camera"), ("attention", "weights"), ("graph", "drawing")])
def test_a_canvas_floats_and_comes_back_with_its_picture(window, lab, dock):
    show(window, lab)
    dock, canvas = window.page.area.docks[dock], window.page.main_panel
    size, docked = dock.size(), pixels(canvas)
    click(dock.float_button)
    dock.move(40, 40)
    dock.resize(size)
    settle(window)
    assert dock.isFloating()
    floating = pixels(canvas)
    assert np.abs(floating.mean(axis=(0, 1)) - docked.mean(axis=(0, 1))).max() < 2
    assert floating.std() == pytest.approx(docked.std(), rel=0.1)
    click(window.rail.buttons["rope"])
    assert not dock.isVisible()
    click(window.rail.buttons[lab])
    assert dock.isVisible()
    click(dock.float_button)
    settle(window)
    assert (dock.isFloating(), dock.size()) == (False, size)
    assert np.abs(pixels(canvas) - docked).mean() < 1


def test_the_layout_and_theme_are_remembered_and_the_layout_can_be_reset(new_window):
    first = new_window()
    show(first, "rope")
    sizes = {
        name: dock.geometry() for name, dock in first.page.area.docks.items() if dock.x() >= 0 and dock.isVisible()
    }
    click(first.page.area.docks["dials"].close_button)
    click(first.page.area.docks["scores"].float_button)
    first.theme_actions["dark"].trigger()
    show(first, "faces")
    first.close()
    theme.themes().choose("light")

    second = new_window()
    show(second, "rope")
    docks = second.page.area.docks
    assert theme.current() is theme.named("dark")
    assert (docks["dials"].isVisible(), docks["scores"].isFloating(), docks["scores"].isVisible()) == (
        False,
        True,
        True,
    )
    second.panels.aboutToShow.emit()
    next(action for action in second.panels.actions() if "Pairs" in action.text()).trigger()
    assert docks["dials"].isVisible()
    second.commands["reset_layout"].trigger()
    settle(second)
    assert {name: docks[name].geometry() for name in sizes} == sizes


def test_a_drag_is_one_undo_step(window):
    show(window, "graph")
    control = window.page.form.controls["damping"]
    drag_slider(control.slider, -50)
    dragged = settle(window).settings.damping
    press(window, "Ctrl+Z")
    assert (settle(window).settings.damping, control.field.text(), window.commands["undo"].isEnabled()) == (
        0.85,
        "0.85",
        False,
    )
    press(window, "Ctrl+Shift+Z")
    assert settle(window).settings.damping == dragged < 0.7
    drag(control.slider, QPoint(10, 8), QPoint(30, 0))  # from the groove
    press(window, "Ctrl+Z")
    assert settle(window).settings.damping == dragged
    press(window, "Ctrl+3")
    assert window.session.lab.name == "rope"


def test_open_drop_and_recent_take_a_file_to_its_lab(window, write):
    mesh, edges = write("a & b.obj", TRIANGLE), write("edges.csv", "from,to\na,b\n")
    show(window, "mvp")
    type_name(mesh)
    window.commands["open"].trigger()
    assert settle(window).summary()["vertices"] == 3
    assert drop(window, edges).summary()["nodes"] == 2
    assert window.session.lab.name == "graph"
    window.recent.aboutToShow.emit()
    newest, older = window.recent.actions()[:2]
    assert "edges.csv" in newest.text()
    older.trigger()
    assert (window.session.lab.name, window.session.document.source.name) == ("mvp", "a & b.obj")


def test_where_two_labs_fit_the_user_picks(window, tmp_path):
    answer_dialog(lambda dialog: (dialog.setTextValue("RoPE"), dialog.accept()))
    assert drop(window, save_tiny(tmp_path / "tiny")).summary()["rope_type"] == "default"
    type_name(tmp_path / "tiny")
    window.show_lab(LABS["attention"])
    window.commands["open"].trigger()
    assert settle(window).summary()["layers"] == 2


@pytest.mark.parametrize(("content", "cause"), [("", "empty"), ("v 0 nan 0", "'nan'"), (None, "No such file")])
def test_a_bad_file_is_named_and_the_window_keeps_what_it_had(window, write, content, cause):
    view = show(window, "mvp", write("good.obj", TRIANGLE))
    good, bad = settle(window), write("bad.obj", content or "")
    if content is None:
        bad.unlink()
    assert drop(window, bad) is good
    assert "bad.obj" in window.page.banner.message.text()
    assert cause in window.page.banner.message.text()
    assert window.status.check.text().startswith("Stale")
    assert blue(pixels(view.camera)).mean() > 0.02
    drag(view.camera, view.camera.rect().center(), QPoint(20, 0))
    assert settle(window).mesh is good.mesh
    assert window.status.check.text().startswith("✓")
    assert not window.page.banner.isVisible()


def test_a_bad_setting_stays_in_the_form_until_it_is_dropped(window):
    show(window, "rope")
    field = window.page.form.controls["width"].field
    type_into(field, "7")
    settle(window)
    assert (field.text(), "even width" in window.page.banner.message.text()) == ("7", True)
    click(window.page.banner.dismiss)
    settle(window)
    assert (field.text(), window.status.check.text()[0]) == ("32", "✓")


def test_an_ambiguous_file_is_asked_about(window, write):
    drop(window, write("chain.txt", "1 2\n2 3\n1 3\n"))
    assert [button.text() for button in window.page.banner.answers] == ["Undirected", "Directed"]
    click(window.page.banner.answers[0])
    assert settle(window).rank.tolist() == pytest.approx([1 / 3] * 3)


def test_a_long_job_shows_progress_and_cancel_returns_to_the_old_picture(window, tmp_path, monkeypatch):
    show(window, "faces")
    sample = settle(window)

    def endless(folder, progress, align):
        while not threading.Event().wait(0.01):
            progress("Reading images", 0.25)

    monkeypatch.setattr("eigenscope.engine.faces.lab.read_images", endless)
    window.open_location(str(tmp_path))
    wait_until(window.status.cancel.isVisible)
    assert (window.status.activity.text(), window.status.bar.value()) == ("Reading images…", 250)
    click(window.status.cancel)
    assert settle(window) is sample
    assert (window.session.document.source.kind, window.status.cancel.isVisible()) == ("sample", False)
    window.open_location(str(tmp_path))  # and the window closes in mid-job


def test_a_run_steps_and_rewinds(window):
    view = show(window, "graph")
    settled = view.drawing.place_of(0)
    click(window.toolbar.transport["rewind"])
    click(window.toolbar.transport["step"])
    settle(window)
    assert window.toolbar.run_title.text().endswith("1 of 300")
    assert view.drawing.place_of(0) != settled
    click(window.toolbar.transport["play"])
    settle(window)
    assert view.drawing.place_of(0) == settled


def test_save_picture(window, tmp_path):
    show(window, "rope")
    type_name(tmp_path / "scores")
    window.commands["save_picture"].trigger()
    settle(window)
    assert (tmp_path / "scores.png").read_bytes().startswith(b"\x89PNG")
