"""Frames of a large mesh and a large cloud, beside vispy's stock visuals at the same size and zoom."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF
from vispy import app, gloo, visuals
from vispy.visuals.transforms import MatrixTransform

from eigenscope.engine.context import Context
from eigenscope.engine.devices import resolve, to_host
from eigenscope.engine.mvp.lab import MvpResult, compute
from eigenscope.engine.mvp.settings import MvpSettings
from eigenscope.engine.sources import Source
from eigenscope.widgets.jobs import Jobs
from eigenscope.widgets.mvp.camera_view import CameraView

from .driving import frame_time, longest_stall, open_in, opened_window, settle, wait_until
from .inputs import write_knot
from .timing import Row, fastest

SIZE = (1280, 720)


class Stock(app.Canvas):
    """One stock visual under a given matrix, with no scene graph to pay for."""

    def __init__(self, result: MvpResult, shading: str | None = None) -> None:
        super().__init__(app="pyside6", size=SIZE, autoswap=False)
        whole = result.drawable.levels[0]
        if len(whole.faces):
            self.visual = visuals.MeshVisual(whole.positions, whole.faces, color="#6aa9ff", shading=shading)
        else:
            self.visual = visuals.MarkersVisual(pos=whole.positions, size=1, edge_width=0, face_color="#6aa9ff")
        self.visual.transforms.configure(canvas=self, viewport=(0, 0, *SIZE))
        self.visual.transform = self.matrix = MatrixTransform()
        self.frames = 0
        self.display(result)
        self.show()

    def display(self, result: MvpResult) -> None:
        half = np.array(SIZE) / 2  # a visual's transform ends in pixels
        to_pixels = np.array([[half[0], 0, 0, half[0]], [0, -half[1], 0, half[1]], [0, 0, 1, 0], [0, 0, 0, 1]])
        self.matrix.matrix = (to_pixels @ to_host(result.pipeline.combined @ result.drawable.to_local)).T
        self.update()

    def on_draw(self, event: object) -> None:
        gloo.set_viewport(0, 0, *SIZE)
        gloo.clear("white")
        self.visual.draw()
        gloo.finish()
        self.frames += 1


def _whole_frame(view: CameraView) -> None:
    view.clear(*SIZE)
    for part in range(view.parts(0)):
        view.draw_part(0, part, *SIZE)
    gloo.finish()


def _beside_stock(path: Path, name: str, peer: str, goal: float, device: str) -> Iterator[Row]:
    context, source = Context(resolve(device), pictures=True), Source.at(path)
    turns = [compute(source, MvpSettings(aspect=16 / 9, rotate=(0, 3 * step, 0)), context) for step in range(40)]
    stocks = {peer: None, f"{peer}, lit as ours is": "smooth"} if len(turns[0].mesh.faces) else {peer: None}
    stock_whole = {}
    for title, shading in stocks.items():
        stock = Stock(turns[0], shading)
        wait_until(lambda stock=stock: stock.frames)
        stock.set_current()
        stock_whole[title] = fastest(partial(stock.on_draw, None), 7)
        if shading is None:
            stock_dragged = frame_time(lambda step, stock=stock: stock.display(turns[step % 40]), stock)
        stock.close()

    jobs = Jobs()
    view = CameraView(jobs)
    view.resize(*SIZE)
    view.show()
    view.display(turns[0])
    wait_until(lambda: view.is_settled)
    view.gl.set_current()
    whole = fastest(partial(_whole_frame, view), 7)
    yield from (
        Row(f"{name}: a frame at full detail", whole, title, seconds, goal) for title, seconds in stock_whole.items()
    )
    dragged = frame_time(lambda step: view.display(turns[step % 40]), view)
    yield Row(f"{name}: a frame while dragging", dragged, peer, stock_dragged, 8, view.describe(view.level))
    wait_until(lambda: view.is_settled)

    def pick() -> None:
        view.click(QPointF(640, 250))
        wait_until(lambda: jobs.is_idle)

    yield Row(f"{name}: picking a vertex", fastest(pick, 5), "two dragged frames", 2 * dragged, 1)
    jobs.close()
    view.close()


def run(device: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, opened_window(device) as window:
        mesh = write_knot(Path(folder, "mesh.ply"), 1_000_000)
        cloud = write_knot(Path(folder, "cloud.ply"), 1_000_000, with_faces=False)
        yield from _beside_stock(mesh, "1M-vertex mesh", "vispy Mesh", 1.5, device)
        yield from _beside_stock(cloud, "1M points", "vispy Markers", 2.5, device)

        for name, path in (("1M", mesh), ("10M", write_knot(Path(folder, "large.ply"), 10_000_000))):
            yield Row(f"Window, {name} vertices: from the file to a picture", open_in(window, "mvp", path))
            settle(window)
            camera = window.page.view.camera
            orbit = partial(camera.steer, lambda camera, span: camera.orbited(0.02, 0), object())
            yield Row(
                f"Window, {name} vertices: a frame of both views, dragging",
                frame_time(lambda step, orbit=orbit: orbit(), camera),
            )
            start = time.perf_counter()
            stall = longest_stall(partial(settle, window))
            yield Row(
                f"Window, {name} vertices: back to full detail",
                time.perf_counter() - start,
                note=f"longest stall {1000 * stall:.0f} ms",
            )
