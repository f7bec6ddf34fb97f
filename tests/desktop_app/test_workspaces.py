import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication

from eigenscope import workspace
from eigenscope.engine.errors import InputError
from eigenscope.engine.sources import SAMPLE, Source
from eigenscope.labs import LABS
from eigenscope.launch import open_window
from eigenscope.locating import Locator
from tests.gui import choose, click, drag, pixels, press, press_button, scroll, settle, show, type_name, wait_until

EDGES = "from,to\na,b\nb,c\nc,a\nc,d\nd,a\n"
FORMATS = sorted((Path(__file__).parent / "files").glob("format-*.eigenscope"))


def save(window, path):
    type_name(path)
    window.commands["save_workspace_as"].trigger()
    settle(window)
    return path


def reopened(new_window, path):
    window = new_window()
    window.open_location(str(path))
    wait_until(lambda: window.keeper.path)
    settle(window)
    return window


def picture_of(window, lab):
    window.show_lab(LABS[lab])
    settle(window)
    window.setFocus()
    return pixels(window.page.area)


def test_it_reopens_to_the_same_pictures_after_its_folder_has_moved(window, new_window, write, tmp_path):
    nodes = write("here/data/nodes.csv", "id,label\na,Ant\nb,Bee\nc,Cat\nd,Dog\n")
    graph = show(window, "graph", write("here/data/edges.csv", EDGES), nodes=str(nodes), edits="add d b", view="power")
    window.session.player.step()
    settle(window)
    scroll(graph.drawing, QPointF(200, 200), -2)
    click(graph.drawing, graph.drawing.place_of(2))
    mvp = show(window, "mvp", fov=30.0)
    drag(mvp.observer, QPoint(100, 100), QPoint(60, 20))
    click(mvp.spaces.buttons["clip"])
    click(window.page.area.docks["matrices"].close_button)
    show(window, "attention", text="a cat saw a dog")
    choose(window.send, "Weights", "Matrix")
    settle(window)
    scroll(window.page.view.heatmaps["a"], QPointF(150, 150), 3)
    window.page.area.bring_up("residual")
    before = {lab: picture_of(window, lab) for lab in ("graph", "mvp", "matrix")}
    save(window, tmp_path / "here/work.eigenscope")
    assert not window.keeper.is_modified
    window.close()
    (tmp_path / "preferences.ini").unlink()
    (tmp_path / "here").rename(tmp_path / "there")

    window = reopened(new_window, tmp_path / "there/work.eigenscope")
    assert list(window.pages) == ["matrix"]
    for lab, picture in before.items():
        assert (picture_of(window, lab) != picture).any(axis=2).mean() < 0.001, lab
    assert (window.keeper.is_modified, window.keeper.troubles) == (False, {})


def test_missing_and_changed_files_are_named_and_one_located_brings_its_neighbours(window, new_window, write, tmp_path):
    show(window, "matrix", table := write("t.csv", "1,2\n3,4\n5,7\n"), rank=2)
    nodes = write("old/nodes.csv", "id,label\na,Ant\n")
    show(window, "graph", write("old/edges.csv", EDGES), nodes=str(nodes), damping=0.5)
    path = save(window, tmp_path / "work.eigenscope")
    window.close()
    (tmp_path / "old").rename(tmp_path / "new")
    table.write_text("1,2\n3,4\n5,8\n")

    window = reopened(new_window, path)
    locator = window.findChild(Locator)
    lines = [locator.list.item(row).text().partition("\n")[0] for row in range(locator.list.count())]
    assert lines == ["t.csv has changed since the workspace was saved", "edges.csv is missing", "nodes.csv is missing"]
    assert "edges.csv" in window.page.banner.message.text()
    locator.list.setCurrentRow(1)
    QTimer.singleShot(100, lambda: type_name(tmp_path / "new/edges.csv"))
    click(locator.file)
    result = settle(window)
    assert (result.edges.labels[0], result.settings.damping) == ("Ant", 0.5)
    assert list(window.keeper.troubles) == [str(table)]
    locator.close()


def test_a_lab_whose_file_is_missing_outlasts_escape_and_a_tour(window, new_window, write, tmp_path):
    show(window, "graph", edges := write("edges.csv", EDGES), damping=0.5)
    path = save(window, tmp_path / "work.eigenscope")
    edges.unlink()
    window = reopened(new_window, path)
    window.findChild(Locator).close()
    for keys in ("Esc", "Ctrl+T"):
        press(window, keys)
    click(window.teacher.bar.end)
    settle(window)
    assert [button.text() for button in window.page.banner.answers] == ["Locate…", "Try again"]
    press(window, "Ctrl+S")
    saved = workspace.load(path)
    assert (saved.labs[-1].document.settings.damping, saved.troubles) == (0.5, {str(edges): "missing"})


def test_restored_work_is_not_replaced_by_what_the_command_line_gave(window, tmp_path, monkeypatch):
    show(window, "gemm", way="tiles")
    window.close()
    monkeypatch.setattr("eigenscope.launch.Preferences", lambda: window.preferences)
    press_button("Restore")
    again = open_window([LABS["gemm"]], SAMPLE, LABS["gemm"].settings(), "cpu")
    wait_until(lambda: again.session.shown)
    assert (again.session.document.settings.way, again.keeper.is_modified) == ("tiles", True)
    again.close()


def test_opening_one_asks_before_it_downloads(window, new_window, tmp_path, monkeypatch):
    asked = []

    def download(*names, **_):
        asked.append(names)
        raise InputError("the stand-in has no files")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    window.show_lab(LABS["rope"], Source("hub", "nobody/nothing"))
    settle(window)
    path = save(window, tmp_path / "work.eigenscope")
    asked.clear()
    window = reopened(new_window, path)
    window.session.edit({"length": 64})
    settle(window)
    assert "Download the model from huggingface.co?" in window.page.banner.message.text()
    assert not asked
    click(window.page.banner.answers[0])
    settle(window)
    assert asked == [("nobody/nothing", "config.json")]


def test_quitting_asks_about_unsaved_work(window, tmp_path):
    show(window, "gemm", view="animate")
    assert not window.keeper.is_modified
    show(window, "gemm", way="tiles")
    press_button("Cancel")
    press(window, "Ctrl+Q")
    assert window.isVisible()
    path = save(window, tmp_path / "work.eigenscope")
    window.session.edit({"way": "outer"})
    assert window.windowTitle().startswith("work*")
    press_button("Save")
    QApplication.sendEvent(window.windowHandle(), QCloseEvent())  # as the window manager does
    wait_until(lambda: not window.isVisible())
    assert workspace.load(path).labs[-1].document.settings.way == "outer"
    assert not list((tmp_path / "recovery").glob("*"))


def test_a_failed_save_leaves_the_old_file(window, tmp_path, monkeypatch):
    window.show_lab(LABS["matrix"], Source.pasted("1\t2\n3\t4\n"))
    settle(window)
    old = save(window, tmp_path / "work.eigenscope").read_bytes()
    window.session.edit({"rank": 2})

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("eigenscope.held_data.write_data", full)
    window.commands["save_workspace"].trigger()
    settle(window)
    box = QApplication.activeModalWidget()
    assert "No space left" in box.text()
    box.close()
    assert [path.read_bytes() for path in tmp_path.glob("*work*")] == [old]
    assert window.keeper.is_modified


KILLED = """
import sys, pathlib
from eigenscope.display import application
app = application()
from PySide6.QtCore import QTimer
from eigenscope.engine.sources import Source
from eigenscope.labs import LABS
from eigenscope.preferences import Preferences
from eigenscope.window import Window
window = Window(Preferences(pathlib.Path(sys.argv[1])), "cpu")
window.show_lab(LABS["matrix"], Source.pasted("3 0\\n0 4\\n0 0"), LABS["matrix"].settings(rank=2))
app.exec()
"""


def test_a_kill_is_followed_by_an_offer_to_restore(window, tmp_path):
    with subprocess.Popen([sys.executable, "-c", KILLED, tmp_path / "preferences.ini"]) as other:
        try:
            wait_until(lambda: list(tmp_path.glob("recovery/*/workspace.json")))
            window.keeper.offer_recovery(lambda: None)  # no question while its window lives
        finally:
            other.kill()
    press_button("Restore")
    window.keeper.offer_recovery(lambda: None)
    wait_until(lambda: window.session.lab.name == "matrix")
    assert settle(window).arrays()["singular_values"].tolist() == [4, 3]
    assert window.session.document.settings.rank == 2
    assert window.keeper.is_modified


@pytest.mark.parametrize("path", FORMATS, ids=lambda path: path.stem)
def test_every_format_opens_whole(new_window, path):
    window = reopened(new_window, path)
    assert len(FORMATS) == workspace.VERSION
    assert {snapshot.lab for snapshot in window.bench.snapshots()} == set(LABS)
    assert not window.keeper.troubles
    assert [step.text for step in window.teacher.lesson] == ["Rank {k} – 階数", "مرحبا"]
    results = {}
    for lab in LABS.values():
        window.show_lab(lab)
        results[lab.name] = settle(window)
        assert not window.session.failure, lab.name
    assert results["graph"].summary()["edges"] == 6
    assert results["attention"].summary()["tokens"] == ["x", "y", "z"]
    assert list(results["embeddings"].vectors.labels) == ["a", "cat", "sat"]
    assert results["matrix"].arrays()["singular_values"].tolist() == [4, 3]
    assert window.pages["mvp"].session.selection.row == 7
    assert window.pages["mvp"].session.player.step_count == 5
    assert window.pages["rope"].view.heatmaps["scores"].camera_state() == [8, 16, 32]
    assert window.pages["rope"].area.docks["dials"].isHidden()


def test_damaged_workspaces_are_refused_or_open(tmp_path):
    rng, whole, path = np.random.default_rng(0), FORMATS[0].read_bytes(), tmp_path / "w.eigenscope"
    with zipfile.ZipFile(FORMATS[0]) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    odd = [None, -1, 1e308, 10**30, "", "\0", "../../x", "/dev/zero", [], {}, [[]] * 9, True]

    def spoiled(value):
        if isinstance(value, dict | list) and value and rng.random() < 0.85:
            key = rng.choice(list(value)) if isinstance(value, dict) else rng.integers(len(value))
            value[key] = spoiled(value[key])
            return value
        return odd[rng.integers(len(odd))]

    refused = 0
    for case in range(400):
        if case % 2:
            data = bytearray(whole[: rng.integers(len(whole))] if case % 4 == 1 else whole)
            for place in rng.integers(len(data) or 1, size=3 * bool(data)):
                data[-1 - place % 600 % len(data)] = rng.integers(256)
            path.write_bytes(data)
        else:
            with zipfile.ZipFile(path, "w") as archive:
                for name, data in members.items():
                    archive.writestr(name, json.dumps(spoiled(json.loads(data))) if name == "workspace.json" else data)
        try:
            workspace.load(path)
        except InputError as error:
            refused += "w.eigenscope" in str(error)
    assert refused > 200


@pytest.mark.parametrize(("padding", "cause"), [(0, "newer Eigenscope"), (150 << 20, "unpacks to")])
def test_a_newer_format_and_a_bomb_are_named(padding, cause, tmp_path):
    with zipfile.ZipFile(tmp_path / "w.eigenscope", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("workspace.json", '{"version": 99}' + " " * padding)
    with pytest.raises(InputError, match=cause):
        workspace.load(tmp_path / "w.eigenscope")
