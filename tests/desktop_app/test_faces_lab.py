import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF

from tests.gui import click, drag, drag_slider, pixels, press, settle, show, turn_to


def test_sliding_k_rebuilds_the_face_on_screen(window, data):
    view = show(window, "faces", data / "faces/att_faces", components=2)
    original = np.asarray(Image.open(data / "faces/att_faces/s1/1.pgm")).astype(int)

    def error_on_screen():
        picture, frame = pixels(view.heatmaps["rebuilding"]), view.heatmaps["rebuilding"].frame
        cells = [(row, column) for row in range(5, 95, 3) for column in range(5, 88, 3)]
        points = [frame.box(row, 92 + column).center() for row, column in cells]
        return np.mean(
            [abs(picture[int(p.y()), int(p.x()), 0] - original[c]) for p, c in zip(points, cells, strict=True)]
        )

    rough = error_on_screen()
    drag_slider(window.page.form.controls["components"].slider, 200)
    assert settle(window).k == 399
    assert error_on_screen() < 3 < 12 < rough
    assert view.plots["variance"].marker.getData()[1] == pytest.approx([100])
    click(view.heatmaps["eigenfaces"], view.heatmaps["eigenfaces"].frame.box(50, 92 + 40).center())
    settle(window)
    assert window.page.inspector.title.text() == "Eigenface 2"
    assert "0.1291" in window.page.inspector.explanation.steps[1].lines[0]


def test_every_topic_fits_and_explains_a_click(window):
    view = show(window, "faces")
    for topic, name in (("steps", "centred"), ("steps", "stages"), ("mix", "rebuilding"), ("repair", "repair")):
        turn_to(window, topic)
        click(view.heatmaps[name], view.heatmaps[name].frame.box(20, 64 + 30).center())
        settle(window)
        assert window.page.inspector.title.text() == "Pixel at row 20, column 30"
    for topic in ("space", "recognise", "eigenfaces", "steps", "mix", "repair") * 2:
        turn_to(window, topic)
        assert window.width() <= 1366
        assert window.height() <= 768
    click(view.heatmaps["repair"], view.heatmaps["repair"].frame.box(60, 32).center())
    assert settle(window).topic.is_hidden.view(80, 64)[60, 32]


def test_dragging_a_bar_changes_the_face_in_one_undo_step(window):
    view = show(window, "faces", view="mix")
    before, room = pixels(view.heatmaps["rebuilding"]), view.bars.column(1)
    drag(view.bars, room.center().toPoint(), QPoint(0, -round(room.height() * 3 / 8)))
    topic = settle(window).topic
    assert float(topic.codes[1] / topic.spreads[1]) == pytest.approx(3, abs=0.1)
    assert np.abs(pixels(view.heatmaps["rebuilding"]) - before).mean() > 1
    press(window, "Ctrl+Z")
    assert window.session.document.settings.coefficients is None


def test_a_thumbnail_in_face_space_picks_its_face(window):
    view = show(window, "faces", view="space")
    row, box = list(view.space.boxes.items())[3]
    assert np.ptp(pixels(view.space)[int(box.center().y()), int(box.center().x())]) < 3  # grey, over a coloured point
    click(view.space, box.center())
    assert settle(window).topic.settings.face == row


def test_a_dropped_photo_is_named_and_a_mistake_is_explained(window, data):
    folder = data / "faces/att_faces"
    view = show(window, "faces", folder, train_per_person=5)
    assert window.page.inspector.title.text() == "Accuracy 88.5%"
    click(view.heatmaps["mistakes"], view.heatmaps["mistakes"].frame.box(50, 40).center() + QPointF(0, 1))
    settle(window)
    assert window.page.inspector.title.text().startswith("From s")
    turn_to(window, "eigenfaces")
    window.open_location(str(folder / "s7/9.pgm"))
    settle(window)
    assert window.page.inspector.title.text() == "9.pgm: s7"
