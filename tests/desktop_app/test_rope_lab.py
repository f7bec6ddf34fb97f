"""The RoPE lab's topics, in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF

from eigenscope.widgets.heatmap.colours import colours_for
from tests.gui import blue, click, colour_at, drag, drag_slider, pixels, settle, show, turn_to, type_into, wait_until
from tests.tiny_models import TEXT, save_tiny


def test_rope_dials_turn_and_the_score_stays_when_both_positions_move(window, data):
    view = show(window, "rope", data / "rope/llama-3.1-8b/config.json")
    assert view.dials.arrows.shape == (2, 64, 2)
    arrows, before = view.dials.arrows, pixels(view.dials)
    click(window.toolbar.transport["play"])
    wait_until(lambda: window.session.player.step_count >= 3)
    click(window.toolbar.transport["play"])
    settle(window)
    assert (pixels(view.dials) != before).mean() > 0.002
    assert view.dials.arrows.prod(axis=0).sum() == pytest.approx(arrows.prod(axis=0).sum())

    picture, frame = pixels(view.heatmaps["scores"]), view.heatmaps["scores"].frame
    colours = [
        tuple(picture[int(p.y()), int(p.x())])
        for p in (frame.box(*c).center() for c in ((60, 40), (110, 90), (60, 60)))
    ]
    assert colours[0] == colours[1] != colours[2]
    click(view.heatmaps["scores"], frame.box(90, 30).center())
    assert settle(window).positions() == (90, 30)
    click(view.dials, view.dials.boxes()[3].center())
    settle(window)
    assert window.page.inspector.title.text() == "Pair 3: dimensions 3 and 67"


def test_the_dials_and_the_helix_are_right_a_million_positions_in(window):
    view = show(window, "rope", query_position=1 << 20, key_position=(1 << 20) - 3)
    click(view.dials, view.dials.boxes()[1].center())
    result = settle(window)
    q = result.rotor.q.numpy()
    exact = complex(q[1], q[17]) * np.exp(1j * (1 << 20) * 1e4 ** (-1 / 16))
    assert complex(*view.dials.arrows[0, 1]) == pytest.approx(exact, abs=1e-8)
    along, *turned = view.helix.helix.tips[0].tolist()
    assert complex(*turned) == pytest.approx(exact / abs(exact), abs=1e-8)
    x, y, _ = view.helix.project(np.array([along, *turned]))
    before = pixels(view.helix)
    assert blue(before)[round(y), round(x)]
    drag(view.helix, view.helix.rect().center(), QPoint(60, 10))
    assert (pixels(view.helix) != before).mean() > 0.005


def test_every_topic_opens_on_the_sample_fits_and_explains_its_cells(window):
    view, size = show(window, "rope"), window.size()
    for topic in window.page.topics.spec.choices:
        result = turn_to(window, topic)
        assert result.settings.topic == topic
        assert window.size() == size
        assert window.status.check.text().startswith("✓") == (topic != "port")
        assert len(np.unique(pixels(window.page.main_panel).reshape(-1, 3), axis=0)) > 20
        for name, heatmap in view.heatmaps.items():
            if heatmap.is_in_view and name != "scores":
                click(heatmap, heatmap.frame.plot.center() + QPointF(-20, 20))
                settle(window)
                assert window.session.selection.item == name


def test_a_model_with_no_rope_offers_its_learned_table(window, pretrained):
    view = show(window, "rope")
    window.open_location(pretrained("openai-community/gpt2"), window.session.lab)
    settle(window)
    assert "gpt2 model has no RoPE" in str(window.session.failure.error)
    window.session.answer("sinusoidal")
    settle(window)
    assert view.heatmaps["learned"].matrix.shape == (1024, 768)
    assert [line.name for line in view.plots["spectrum"].chart.series] == ["sinusoidal", "learned"]
    heatmap = view.heatmaps["encoding"]
    shown = colour_at(heatmap, heatmap.frame.box(500, 22).center())
    expected = colours_for(heatmap.matrix)[round(127.5 * (1 + np.sin(500 * 1e4 ** (-22 / 32)))), :3]
    np.testing.assert_allclose(shown, expected, atol=8)


def test_the_length_slider_moves_the_target_and_the_schemes(window, data):
    view = show(window, "rope", data / "rope/llama-3.1-8b", view="scaling")
    before = pixels(view.plots["wavelengths"])
    drag_slider(window.page.form.controls["length"].slider, -15)
    result = settle(window)
    assert 8192 < result.setup.length < 131_072
    assert [guide.at for guide in view.plots["wavelengths"].chart.guides] == [8192, result.setup.length]
    assert (pixels(view.plots["wavelengths"]) != before).mean() > 0.005


def test_breaking_a_model_and_going_to_the_head_that_moved_most(window, tmp_path):
    view = show(window, "rope", save_tiny(tmp_path / "tiny"), view="break", text=TEXT)
    assert settle(window).moved.max() < 1e-5
    type_into(window.page.form.controls["new_base"].field, "12")
    result = settle(window)
    assert result.moved.min() > 0.01
    assert window.page.area.docks["second"].title.text() == "Attention: base 12"
    window.page.area.bring_up("heads")
    table = view.tables["heads"]
    click(table.viewport(), QPointF(table.visualRect(table.model().index(1, 0)).center()))
    settings = settle(window).settings
    assert (settings.layer, settings.head) == result.ranking[1][:2]
    assert "rotates as the model does" in [check.claim for check in window.session.all_checks if check.passed]
