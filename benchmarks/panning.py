"""A graph of 10M edges in the window."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QPointF

from .driving import frame_time, longest_stall, open_in, opened_window, settle, wait_until
from .inputs import web_like, write_columns
from .timing import Row


def run(device: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, opened_window(device) as window:
        path = write_columns(Path(folder, "web.txt"), ("", web_like(1_000_000, 10_000_000)))
        open_in(window, "graph")
        settle(window)
        yield Row("10M edges: open, to the ranking", open_in(window, "graph", path))
        drawing, player = window.page.view.drawing, window.session.player
        yield Row(
            "The longest stall in the layout's first 20 steps",
            longest_stall(lambda: wait_until(lambda: player.step_count >= 20)),
        )
        player.pause()
        settle(window)

        def pan(step: int) -> None:
            drawing.turntable = drawing.turntable.panned(QPointF(2 if step // 40 % 2 else -2, 0))
            drawing.moved()

        def zoom(step: int) -> None:
            drawing.zoom(0.98 if step // 100 % 2 else 1 / 0.98, QPointF(drawing.rect().center()))

        for title, act in (("panning", pan), ("zooming", zoom)):
            yield Row(f"A frame while {title}", frame_time(act, drawing), note=drawing.describe(drawing.level))
