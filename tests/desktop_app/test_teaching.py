"""A lecturer's own lesson, presentation mode, the palette and the keyboard."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from eigenscope import workspace
from eigenscope.engine.exchange import of_values
from eigenscope.engine.sources import Source
from eigenscope.labs import LABS
from eigenscope.widgets import theme
from eigenscope.widgets.network.planes import Planes
from eigenscope.widgets.picture import parts_with_numbers
from tests.gui import answer_dialog, click, pixels, press, scroll, settle, show, type_name, wait_until
from tests.tiny_models import save_tiny

CAPTION = "<b>秩</b> {k}: ошибка {relative_error:.1f}, {x | x > 0}"


def add_view(window, caption):
    answer_dialog(lambda dialog: (dialog.findChild(QPlainTextEdit).setPlainText(caption), dialog.accept()))
    press(window, "Ctrl+L")


def run_from_palette(window, words):
    answer_dialog(
        lambda palette: (QTest.keyClicks(palette.field, words), QTest.keyClick(palette.field, Qt.Key.Key_Return))
    )
    press(window, "Ctrl+K")


def test_a_lesson_across_labs_is_built_played_edited_and_saved(window, tmp_path):
    heatmap = show(window, "rope").heatmaps["scores"]
    scroll(heatmap, QPointF(200, 150), 4)
    zoomed = heatmap.camera_state()
    add_view(window, "first")
    heatmap.reset_view()
    show(window, "matrix", values="3 0; 0 4", rank=1)
    add_view(window, CAPTION)
    show(window, "matrix", values="1 2; 3 4")
    press(window, "Ctrl+Shift+L")
    assert (window.session.lab.name, window.teacher.bar.text.text()) == ("rope", "first")
    assert heatmap.camera_state() == pytest.approx(zoomed)
    press(window, "PgDown")
    assert window.teacher.bar.text.text() == "<b>秩</b> 1: ошибка 0.6, {x | x > 0}"
    assert window.teacher.bar.text.textFormat() == Qt.TextFormat.PlainText
    window.page.edit({"rank": 2})
    press(window, "PgUp")
    press(window, "PgDown")
    window.page.edit({"rank": 2})
    click(window.teacher.bar.end)
    settle(window)
    assert window.session.document.settings.values == "1 2; 3 4"

    answer_dialog(lambda editor: (click(editor.later), editor.accept()))
    window.commands["edit_lesson"].trigger()
    type_name(tmp_path / "talk.eigenscope")
    press(window, "Ctrl+S")
    assert [step.text for step in workspace.load(tmp_path / "talk.eigenscope").lesson] == [CAPTION, "first"]


def test_a_lesson_that_is_edited_as_it_plays_shows_the_right_step_and_a_long_caption_scrolls(window):
    for name in ("gemm", "rope"):
        show(window, name)
        add_view(window, f"{name}\n" * 60)
    press(window, "Ctrl+Shift+L")
    answer_dialog(lambda editor: (click(editor.remove), editor.accept()))
    window.commands["edit_lesson"].trigger()
    settle(window)
    assert (window.session.lab.name, window.teacher.bar.text.text()[:4]) == ("rope", "rope")
    assert (window.height(), window.page.height() > 450) == (768, True)


def test_panels_keep_their_shares_in_a_larger_window(window):
    def shares():
        sizes = window.page.area.sizes()
        return np.array([np.divide(sizes[name], sizes[""]) for name in ("a", "b", "c", "settings")])

    show(window, "gemm")
    add_view(window, "")
    before = shares()
    window.resize(1900, 1100)
    settle(window)
    np.testing.assert_allclose(shares(), before, atol=0.02)
    press(window, "Ctrl+Shift+L")
    np.testing.assert_allclose(shares(), before, atol=0.02)


def test_work_begun_during_a_tour_outlasts_it(window):
    show(window, "graph")
    press(window, "Ctrl+T")
    window.show_lab(LABS["graph"], Source.holding(of_values("mine", np.ones((3, 3)))))
    settle(window)
    click(window.teacher.bar.end)
    assert settle(window).summary()["nodes"] == 3


def test_one_action_fetches_what_a_lesson_needs(window, tmp_path, monkeypatch):
    folder, cache = save_tiny(tmp_path / "tiny"), {}

    def download(model, name, **_):
        cache[name] = str(folder / name) if (folder / name).exists() else object()
        return cache[name] if isinstance(cache[name], str) else pytest.fail(name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda model, name: cache.get(name))
    window.show_lab(LABS["rope"], Source("hub", "some/model"))
    settle(window)
    add_view(window, "")
    cache.clear()
    window.commands["fetch_lesson"].trigger()
    settle(window)
    assert "config.json" in cache
    assert "open with no network" in window.status.activity.text()


def test_presentation_mode_has_large_type_and_keeps_its_keys(window):
    heatmap = show(window, "attention").heatmaps["weights"]
    small, margin = window.page.inspector.title.fontMetrics().height(), heatmap.frame.plot.top()
    press(window, "F5")
    assert window.page.inspector.title.fontMetrics().height() >= 1.2 * small
    assert not window.rail.isVisible()
    assert (pixels(heatmap) < 128).any()
    press(window, "Ctrl+3")
    assert window.session.lab.name == "rope"
    press(window, "Esc")
    assert (theme.themes().magnification, window.rail.isVisible()) == (1, True)
    press(window, "Ctrl+2")
    assert heatmap.frame.plot.top() == pytest.approx(margin, abs=12)


def test_the_palette_finds_topics_settings_and_sends(window):
    show(window, "gemm")
    run_from_palette(window, "power iter")
    assert (window.session.lab.name, window.page.topics.topic) == ("graph", "power")
    run_from_palette(window, "matrix order")
    wait_until(lambda: window.page.form.controls["order"].isAncestorOf(QApplication.focusWidget()))
    run_from_palette(window, "send adjacency svd")
    assert window.session.shown.result.summary()["shape"] == [305, 305]


def test_a_heatmap_is_picked_zoomed_and_panned_by_keys(window):
    heatmap = show(window, "attention").heatmaps["weights"]
    press(window, "F6")
    while QApplication.focusWidget() is not heatmap:
        press(window, "F6")
    for key in [Qt.Key.Key_Left] * 4 + [Qt.Key.Key_Return]:
        QTest.keyClick(heatmap, key)
    selection = window.session.selection
    assert (selection.row, selection.column) == heatmap.cell_at(QPointF(heatmap.rect().center()) - QPointF(48, 0))
    QTest.keyClick(heatmap, Qt.Key.Key_Plus)
    left = heatmap.camera_state()[0]
    QTest.keyClick(heatmap, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert heatmap.camera_state()[0] < left


@pytest.mark.parametrize("name", LABS)
def test_tab_reaches_every_control_and_drawing_and_is_never_trapped(window, name):
    show(window, name, **{"network": {"dataset": "moons", "epochs": 2}}.get(name, {}))
    press(window, "F6")
    reached = []
    while (focused := QApplication.focusWidget()) not in reached:
        reached.append(focused)
        QTest.keyClick(focused, Qt.Key.Key_Tab)
    controls = [control for control in window.page.form.controls.values() if control.isVisible()]
    drawings = [
        part
        for dock in window.page.panels
        for part in parts_with_numbers(dock.panel)
        if not part.visibleRegion().isEmpty()
    ]
    wanted = [
        window.toolbar.send,
        window.toolbar.export,
        *controls,
        *(part for part in drawings if not isinstance(part, Planes)),
    ]
    assert not [each for each in wanted if not any(each.isAncestorOf(widget) for widget in reached)]
