"""A million vectors in the window."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QPointF

from .driving import frame_time, longest_stall, open_in, opened_window, settle
from .timing import Row, measured

ROWS, WIDTH = 1_000_000, 128


def session(path: str) -> None:
    """For a process whose memory is then measured."""
    with opened_window("cpu", "embeddings") as window:
        before = psutil.Process().memory_info().rss
        opening = open_in(window, "embeddings", path)
        settle(window)
        cloud = window.page.view.cloud

        def orbit(step: int) -> None:
            cloud.turntable = cloud.turntable.turned(QPointF(2, 0))
            cloud.moved()

        frame, drawn = frame_time(orbit, cloud), cloud.points_at(cloud.level)
        settle(window)
        stall = longest_stall(lambda: (window.session.edit({"query": "#7"}), settle(window)))
        print("TIMES", opening, frame, drawn, stall, before)


def run(device: str) -> Iterator[Row]:
    if sys.platform != "linux":
        return
    random = np.random.default_rng(0)
    values = random.standard_normal((ROWS, WIDTH), np.float32)
    values += random.standard_normal((30, WIDTH), np.float32)[random.integers(30, size=ROWS)]
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "vectors.npy"), values)
        peak, printed = measured("from benchmarks.orbiting import session\nsession(text)", str(path))
    opening, frame, drawn, stall, before = map(float, printed.partition("TIMES")[2].split()[:5])
    yield Row("1M × 128 vectors: open to a picture", opening)
    yield Row("A frame while they orbit", frame, "the goal", 1 / 30, 1, f"with {drawn:,.0f} points drawn")
    yield Row("The longest stall during a query", stall)
    yield Row("Peak memory, window included", peak, "2.5× the data", 2.5 * values.nbytes, 1, unit="MB")
    yield Row(
        "The same, less the window on its sample", peak - before, "2.5× the data", 2.5 * values.nbytes, 1, unit="MB"
    )
