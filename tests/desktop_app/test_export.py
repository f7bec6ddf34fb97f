import csv
import shlex
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QMessageBox

from eigenscope.cli import main
from eigenscope.engine.explanation import Selection
from eigenscope.engine.numbers import cells_in
from eigenscope.engine.sources import Source
from eigenscope.labs import LABS
from eigenscope.widgets import picture, theme
from eigenscope.widgets.steps import run_to_the_end
from tests.gui import choose, click, pixels, scroll, settle, show, type_name

QUICK = {"network": {"dataset": "moons", "epochs": 5}}


def export(window, path, *entries):
    type_name(path)
    choose(window.export, *entries)
    settle(window)
    return path


def image_at(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


def texts_in(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_a_png_is_the_panel_at_the_chosen_scale_and_in_light_colours(window, tmp_path):
    heatmap = show(window, "attention").heatmaps["weights"]
    screen = pixels(heatmap)
    window.theme_actions["dark"].trigger()
    choose(window.export, "PNG Scale", "4×")
    image = Image.open(export(window, tmp_path / "a.png", "Picture as PNG"))
    assert image.size == (4 * heatmap.width(), 4 * heatmap.height())
    assert np.abs(np.asarray(image.reduce(4)) - screen).mean() < 4
    assert theme.current() is theme.named("dark")
    assert pixels(heatmap)[-1, 0].sum() < 200


def test_svg_and_pdf_hold_the_users_text_as_text(window, tmp_path):
    labels = ["<b>&", "naïve", "\x01x"]
    np.savez(tmp_path / "w.npz", weights=np.eye(3), tokens=labels)
    show(window, "attention", tmp_path / "w.npz")
    texts = texts_in(export(window, tmp_path / "a.svg", "Picture as SVG").read_bytes())
    assert {"<b>&", "naïve", "query", "key", "1.000"} <= set(texts)
    (page,) = PdfReader(export(window, tmp_path / "a.pdf", "Picture as PDF")).pages
    assert all(word in page.extract_text() for word in ("<b>&", "naïve", "query"))


def test_a_plot_is_lines_and_text_and_its_numbers_are_the_results(window, tmp_path):
    show(window, "matrix", values="3 0; 0 2; 0 0")
    svg = export(window, tmp_path / "a.svg", "Another Panel", "Spectrum", "Picture as SVG").read_bytes()
    assert b"<image" not in svg
    assert "singular value σ" in "".join(texts_in(svg))
    table = export(window, tmp_path / "a.csv", "Another Panel", "Spectrum", "Numbers as CSV")
    assert [row[1:] for row in csv.reader(table.read_text().splitlines())][:3] == [
        ["i", "singular value σ"],
        ["1", "3.0"],
        ["2", "2.0"],
    ]
    assert np.load(export(window, tmp_path / "a.npz", "All the Lab's"))["singular_values"].tolist() == [3, 2]


@pytest.mark.parametrize("name", LABS)
def test_every_panel_gives_a_picture_and_its_numbers(window, name):
    show(window, name, **QUICK.get(name, {}))
    for dock in window.page.panels[:-2]:  # all but the settings and the Inspector
        window.page.area.bring_up(dock.objectName())
        settle(window)
        svg = run_to_the_end(picture.vector_of(picture.subject_of(dock.panel), ".svg", "", True))
        assert texts_in(svg) or b"<image" in svg, dock.objectName()
        assert all(map(cells_in, window.page.numbers_in(dock) or pytest.fail(dock.objectName())))


def test_the_clipboard_takes_the_picture_and_the_numbers(window):
    heatmap = show(window, "matrix", values="1 2; 3 4", rank=2).heatmaps["approximation"]
    choose(window.export, "Copy Numbers")
    settle(window)
    np.testing.assert_allclose(
        np.loadtxt(QApplication.clipboard().text().splitlines(), delimiter="\t"), [[1, 2], [3, 4]]
    )
    choose(window.export, "Copy Picture")
    settle(window)
    assert QApplication.clipboard().image().size() == heatmap.size() * 2
    QApplication.clipboard().clear()


def test_a_gif_plays_the_run_and_leaves_the_lab_where_it_was(window, tmp_path):
    view = show(window, "gemm", way="outer")
    before = pixels(view.heatmaps["c"])
    with Image.open(export(window, tmp_path / "a.gif", "Animation as GIF")) as film:
        assert film.n_frames == window.session.player.run.steps + 1
    assert (pixels(view.heatmaps["c"]) == before).all()


def test_an_open_file_is_not_overwritten_and_an_absurd_scale_is_refused(window, write, tmp_path, monkeypatch):
    table = write("t.csv", "a,b\n1,2\n3,5\n")
    show(window, "matrix", table)
    window.preferences.keep("export/scale", "60")
    for path, entry, cause in (
        (table, "Numbers as CSV", "open in a lab"),
        (tmp_path / "a.png", "Picture as PNG", "limit"),
    ):
        monkeypatch.setattr("eigenscope.exporting.ask_save_path", lambda *_, path=path: path)
        choose(window.export, entry)
        settle(window)
        box = QApplication.activeModalWidget()
        assert isinstance(box, QMessageBox)
        assert cause in box.text()
        box.close()
    assert table.read_text() == "a,b\n1,2\n3,5\n"
    assert not (tmp_path / "a.png").exists()


def test_the_copied_command_draws_the_same_picture(window, tmp_path):
    heatmap = show(window, "attention", text='-it\'s a "cat" $HOME\nsat there', temperature=0.3, head=1).heatmaps[
        "scores"
    ]
    scroll(heatmap, QPointF(150, 60), 3)
    window.session.select(Selection("scores", 2, 1))
    window.preferences.keep("export/scale", "1")
    ours = image_at(export(window, tmp_path / "a.png", "Another Panel", "Scores", "Picture as PNG"))
    click(window.page.area.docks["scores"].export_button)
    choose(window.exporter.panel_menu, "Copy as Command")
    settle(window)
    command, size = shlex.split(QApplication.clipboard().text()), map(str, heatmap.size().toTuple())
    assert main([*command[1:], "--figure", str(tmp_path / "b.png"), "--figure-size", *size]) == 0
    assert (image_at(tmp_path / "b.png") == ours).all()


def test_a_command_for_data_with_no_file_saves_the_data_first(window, tmp_path, capsys):
    window.show_lab(LABS["matrix"], Source.pasted("3\t0\n0\t4\n0\t0\n"))
    settle(window)
    export(window, tmp_path / "data.txt", "Copy as Command")
    assert main([*shlex.split(QApplication.clipboard().text())[1:], "--json"]) == 0
    assert '"shape": [3, 2], "k": 1, "relative_error": 0.6' in capsys.readouterr().out
