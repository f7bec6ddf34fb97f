"""From starting Python to the first painted window, against a bare PySide6 window with a vispy canvas."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from .timing import Row

_BARE = """
import os
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMainWindow
from vispy import app
qt = QApplication([])
window = QMainWindow()
canvas = app.Canvas(app="pyside6")
canvas.events.draw.connect(lambda event: QTimer.singleShot(0, lambda: os._exit(0)))
window.setCentralWidget(canvas.native)
window.resize(1366, 768)
window.show()
qt.exec()
"""
# The real command, ended at the point where the painted window would start its lab.
_OURS = """
import os, sys
from eigenscope import cli, window
window.Window.show_lab = lambda *_: os._exit("torch" in sys.modules)
cli.main([])
"""


def run(device: str) -> Iterator[Row]:
    seconds: dict[str, list[float]] = {_OURS: [], _BARE: []}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(7):
            for script, times in seconds.items():
                start = time.perf_counter()
                subprocess.run(
                    [sys.executable, "-c", script], check=True, env={**os.environ, "XDG_CONFIG_HOME": folder}
                )
                times.append(time.perf_counter() - start)
    ours, bare = map(statistics.median, seconds.values())
    yield Row("Start to painted window, torch not yet imported", ours, "bare window", bare, 1 / 1.5)
