import json

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, QRectF

from eigenscope.cli import main
from eigenscope.widgets import theme
from tests.gui import blue, click, colour_at, drag, pixels, rgb, settle, show, wait_until
from tests.tiny_models import TEXT, save_tiny, tiny_model


def bring_up(window, name):
    window.page.area.bring_up(name)
    settle(window)


def test_gpt2s_known_heads_sort_to_the_front_and_open_on_a_click(window, pretrained):
    view = show(
        window,
        "attention",
        pretrained("openai-community/gpt2"),
        text=" amber violin seven harbor quiet maple tiger cloud" * 4,
    )
    sheet = view.heads.sheet
    assert len(sheet.profiles) == 144
    view.heads.order.setCurrentText("induction")
    assert set(list(sheet.boxes)[:5]) & {(5, 1), (5, 5), (6, 9), (7, 10)}
    view.heads.order.setCurrentText("previous token")
    first = next(iter(sheet.boxes.values()))
    assert (
        colour_at(sheet, first.topLeft() + QPointF(first.width() * 15.5 / 32, first.height() * 16.5 / 32)).sum() < 100
    )
    click(sheet, first.center())
    assert (settle(window).index, window.session.document.settings.head) == (4, 11)

    click(view.text.viewport(), view.text.box(10).center())
    settle(window)
    corner = QPointF(3, 9)
    np.testing.assert_allclose(
        colour_at(view.text.viewport(), view.text.box(9).bottomLeft() + QPointF(8, -1.5)),
        rgb(theme.current().accent),
        atol=25,
    )
    np.testing.assert_allclose(colour_at(view.text.viewport(), view.text.box(5).topLeft() + corner * 0.2), 255, atol=8)
    assert window.page.inspector.title.text().startswith("Query 10")
    bring_up(window, "lines")
    red, _, low = colour_at(view.lines.viewport(), view.lines.line(10, 9).center())
    assert red - low > 100


def test_a_span_loss_and_a_head_switched_off(window, tmp_path):
    view = show(window, "attention", save_tiny(tmp_path / "tiny"), text=TEXT)
    start, stop = (view.text.box(token).center().toPoint() for token in (1, 3))
    drag(view.text.viewport(), start, stop - start)
    result = settle(window)
    assert (result.span, view.heads.sheet.score) == (range(1, 4), "span")
    assert view.heads.sheet.profiles[0, 0].scores["span"] == pytest.approx(
        result.arrays()["weights"][4:, 1:4].sum(1).mean()
    )

    bring_up(window, "loss")
    worst = int(result.capture.prediction.losses.nan_to_num().argmax())
    np.testing.assert_allclose(
        colour_at(view.loss.viewport(), view.loss.box(worst).topLeft() + QPointF(6, 1.5)),
        rgb(theme.current().accent),
        atol=25,
    )
    click(window.page.form.headings["What if"])
    window.page.form.controls["head_off"].combo.setCurrentText("yes")
    settle(window)
    table = view.next_tokens.model()
    assert view.next_tokens.isVisible()
    assert table.index(0, 1).data() != table.index(0, 2).data() is not None


def test_dropping_the_root_saturates_the_example_and_the_plots_fill(window):
    view = show(window, "attention")
    before = pixels(view.heatmaps["weights"])
    window.page.form.controls["temperature"].slider.setValue(1)
    assert settle(window).arrays()["weights"].max(1).min() > 0.49
    assert (pixels(view.heatmaps["weights"]) != before).mean() > 0.1
    assert "what if" in window.toolbar.caption.text()
    bring_up(window, "why")
    assert all(blue(pixels(plot.area)).sum() > 100 for plot in (view.experiments.variance, view.experiments.gradient))


def test_an_image_dropped_on_a_vision_model_shows_attention_over_its_patches(window, tmp_path):
    tiny_model("vit", image_size=32, patch_size=8).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        json.dumps({"image_processor_type": "ViTImageProcessor", "size": 32})
    )
    Image.new("RGB", (50, 40), "white").save(tmp_path / "white.png")
    view = show(window, "attention", tmp_path)
    window.open_location(str(tmp_path / "white.png"))
    settle(window)
    click(view.patches, view.patches.box(6).center())
    weights, picture = settle(window).arrays()["weights"][6, 1:], pixels(view.patches)
    centres = [view.patches.box(token).center() for token in range(1, 17)]
    np.testing.assert_allclose(
        [picture[int(p.y()), int(p.x()), 0] for p in centres], 20 + 235 * np.sqrt(weights / weights.max()), atol=3
    )


def test_a_capture_from_the_command_line_opens_in_the_window(window, tmp_path):
    path = tmp_path / "server.safetensors"
    assert (
        main(
            [
                "attention",
                str(save_tiny(tmp_path / "tiny")),
                "--text",
                TEXT,
                "--capture",
                str(path),
                "--capture-layers",
                "1",
            ]
        )
        == 0
    )
    window.open_location(str(path))
    result = settle(window)
    assert (result.index, list(window.page.view.heads.sheet.boxes)[-1]) == (1, (1, 3))
    assert window.status.check.text().startswith("✓ matches the model")
    assert not window.page.form.controls["text"].isVisible()
    window.page.form.controls["layer"].slider.setValue(0)
    assert (settle(window).index, window.session.failure) == (1, None)


def test_a_long_head_from_supplied_tensors_zooms_to_its_cells(window, tmp_path):
    q, k = np.random.default_rng(0).normal(size=(2, 6000, 16)).astype(np.float32)
    k[1234] = 9 * q[5000]
    np.savez(tmp_path / "qk.npz", q=q, k=k)
    heatmap = show(window, "attention", tmp_path / "qk.npz").heatmaps["weights"]
    heatmap.look_at(QRectF(1230, 4996, 8, 8))
    settle(window)
    assert colour_at(heatmap, heatmap.frame.box(5000, 1234).topLeft() + QPointF(4, 4)).sum() < 60
    assert heatmap.read_out(5000, 1234).endswith("weight 1")


def test_new_text_overtakes_the_background_pass_and_each_kind_keeps_its_layout(window, tmp_path):
    view = show(window, "attention")
    example = {name: dock.geometry() for name, dock in window.page.area.docks.items() if name in view.heatmaps}
    show(window, "attention", save_tiny(tmp_path / "deep", num_hidden_layers=40))
    for count in range(3, 9):
        window.session.edit({"text": "the cat " * count})
        wait_until(lambda: view.heads.status.text().startswith("Scoring"))
    assert len(settle(window).axes[0]) == 16
    assert not window.session.failure
    assert {profile.thumbnail.shape for profile in view.heads.sheet.profiles.values()} == {(16, 16)}
    show(window, "attention")
    assert {name: window.page.area.docks[name].geometry() for name in example} == example
