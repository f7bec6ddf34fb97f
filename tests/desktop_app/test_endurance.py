"""EIGENSCOPE_MONKEY=5000 and EIGENSCOPE_OPENINGS=200 give the long runs."""

import gc
import os
import threading

import numpy as np
import psutil
from OpenGL import GL
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from eigenscope.engine.devices import release_freed_memory
from eigenscope.labs import LABS
from eigenscope.workspace import Workspace
from tests.gui import settle, show
from tests.monkey import WEIGHTS, Monkey, files_in

ACTIONS = int(os.environ.get("EIGENSCOPE_MONKEY", "200"))
OPENINGS = int(os.environ.get("EIGENSCOPE_OPENINGS", "24"))
SEED = int(os.environ.get("EIGENSCOPE_SEED", "0"))


def test_a_monkey_breaks_nothing(new_window, tmp_path, monkeypatch):
    """An exception in a slot, a logged warning and a job that never ends each fail it."""
    monkeypatch.setattr("eigenscope.engine.readers.hub.may_download", lambda: False)
    monkey = Monkey(new_window, tmp_path, SEED)
    monkey.run(ACTIONS)
    assert len(monkey.done) >= len(WEIGHTS) - 4
    monkey.window.keeper._adopt(Workspace((), "matrix"))
    settle(monkey.window)
    assert monkey.window.status.check.text().startswith("✓")


def held(window):
    """GL objects are counted by asking the driver about every name that it may have given."""
    gc.collect()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    settle(window)
    window.page.main_panel.gl.set_current()
    window.page.main_panel.gl.context.flush_commands()
    names = range(1, 200 * OPENINGS)
    release_freed_memory()
    return {
        "threads": threading.active_count(),
        "system threads": psutil.Process().num_threads(),
        "widgets": len(QApplication.allWidgets()),
        "GL objects": sum(
            bool(test(name)) for test in (GL.glIsBuffer, GL.glIsTexture, GL.glIsProgram) for name in names
        ),
        "MB": psutil.Process().memory_info().rss / 1e6,
    }


def test_opening_and_closing_sources_leaves_nothing_behind(window, tmp_path):
    (tmp_path / "in").mkdir()
    files = {path.name: path for path in files_in(tmp_path / "in")}
    rng = np.random.default_rng(0)
    np.save(big := tmp_path / "big.npy", rng.normal(size=(40_000, 64)))  # 20 MB
    round_of = [
        ("mvp", files["mesh.obj"]),
        ("graph", files["edges.csv"]),
        ("attention", files["model"]),
        ("embeddings", big),
    ]

    def open_all(count):
        for turn in range(count):
            name, path = round_of[turn % len(round_of)]
            os.utime(path)  # so that it is read again
            show(window, name, path)
            if turn % 8 == 3:
                window.commands["new_workspace"].trigger()
                settle(window)
        window.show_lab(LABS["mvp"])
        return held(window)

    before, after = open_all(8), open_all(OPENINGS)
    print(before, after)
    assert after.pop("MB") < before.pop("MB") + 60
    assert all(after[name] <= before[name] + 2 for name in before), (before, after)
