"""EIGENSCOPE_MONKEY=5000 and EIGENSCOPE_OPENINGS=200 give the long runs."""

import ctypes
import gc
import os
import platform
import threading

import numpy as np
import psutil
import pytest
from OpenGL import GL
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from eigenscope.engine.devices import release_freed_memory
from eigenscope.labs import LABS
from eigenscope.workspace import Workspace
from tests.gui import settle, show
from tests.monkey import WEIGHTS, Monkey, files_in

ACTIONS = int(os.environ.get("EIGENSCOPE_MONKEY", "200"))
OPENINGS = int(os.environ.get("EIGENSCOPE_OPENINGS", "8"))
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


def allocated():
    """Bytes in use, by glibc's count. The resident size also has what each thread's arena keeps for later."""

    class Counts(ctypes.Structure):
        _fields_ = (
            ("before", ctypes.c_size_t * 4),
            ("mapped", ctypes.c_size_t),
            ("between", ctypes.c_size_t * 2),
            ("used", ctypes.c_size_t),
            ("after", ctypes.c_size_t * 2),
        )

    count = ctypes.CDLL(None).mallinfo2
    count.restype = Counts
    return count().mapped + count().used


def held(window):
    """GL objects are counted by asking the driver about every name that it may have given."""
    gc.collect()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    settle(window)
    window.page.main_panel.gl.set_current()
    window.page.main_panel.gl.context.flush_commands()
    names = range(1, 2000 + 100 * OPENINGS)
    release_freed_memory()
    return {
        "threads": threading.active_count(),
        "system threads": psutil.Process().num_threads(),
        "widgets": len(QApplication.allWidgets()),
        "GL objects": sum(
            bool(test(name)) for test in (GL.glIsBuffer, GL.glIsTexture, GL.glIsProgram) for name in names
        ),
        "MB allocated": allocated() // 10**6,
        "MB resident": psutil.Process().memory_info().rss // 10**6,
    }


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it asks glibc what is allocated")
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

    counts = [open_all(8) for _ in range(1 + OPENINGS // 8)]
    print(*counts, sep="\n")
    for name, slack in {"threads": 0, "system threads": 2, "widgets": 0, "GL objects": 0, "MB allocated": 35}.items():
        assert counts[-1][name] <= counts[0][name] + slack, counts
