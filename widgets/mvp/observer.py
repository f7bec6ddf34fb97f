"""The mesh, the camera and its frustum seen from outside, in any space from local to window."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from torch import Tensor
from vispy import gloo

from eigenscope.engine.devices import to_host
from eigenscope.engine.mvp import transforms
from eigenscope.engine.mvp.camera import Camera
from eigenscope.engine.mvp.lab import MvpResult
from eigenscope.engine.mvp.morph import Stage, stage_at
from eigenscope.engine.readers.words import Array

from .. import theme
from ..canvas import program
from ..jobs import Jobs
from ..text import short
from .mesh_view import MeshView, span_of
from .painter import MeshPainter

_FOV = 30.0
_HOME = Camera((3.05, 1.35, 1.0), (0.0, 0.0, 0.0))
_CORNERS = np.array([(x, y, z) for z, y, x in product((0, 1), repeat=3)], np.float32)
_SHAPES = {
    "box": _CORNERS[[(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]].reshape(-1, 3),
    "grid": np.array([[(t, 0, 0), (t, 0, 1), (0, 0, t), (1, 0, t)] for t in np.linspace(0, 1, 11)], np.float32).reshape(
        -1, 3
    ),
    "axes": _CORNERS[[0, 1, 0, 2, 0, 4]],
}
_AXIS_LENGTH = 0.55


class Observer(MeshView):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs, MeshPainter("OBSERVER"))
        self.camera = _HOME
        self.position = 1.0
        self._stage: Stage | None = None
        self._lines = program("box_lines.vert", "flat.frag")
        self._shapes = {name: gloo.VertexBuffer(points) for name, points in _SHAPES.items()}
        self._seen: tuple[object, Tensor, Tensor] | None = None

    @property
    def stage(self) -> Stage:
        assert self.result
        if self._stage is None:
            self._stage = stage_at(self.result.pipeline, self.result.mesh, self.position)
        return self._stage

    def display(self, result: MvpResult) -> None:
        self._stage = None
        super().display(result)

    def go_to(self, position: float) -> None:
        self.position, self._stage = position, None
        self.moved()

    def to_screen(self) -> Tensor:
        return self._matrices()[1] @ self.stage.framing @ self.stage.matrix

    def place_of(self, vertex: int) -> QPointF | None:
        assert self.result
        return self._to_widget(to_host(self.stage.place(self.result.mesh.local[vertex, None]))[0])

    def steer(self, move: Callable[[Camera, float], Camera], gesture: object) -> None:
        moved = move(self.camera, span_of(_FOV))
        self.camera = moved if 1e-3 < moved.distance < 100 else self.camera
        self.moved()

    def reset_view(self) -> None:
        self.camera = _HOME
        self.moved()

    def camera_state(self) -> list[float] | None:
        return None if self.camera == _HOME else [*self.camera.eye, *self.camera.target]

    def restore_camera(self, state: Sequence[float]) -> bool:
        x, y, z, u, v, w = state
        self.steer(lambda *_: Camera((x, y, z), (u, v, w)), None)
        return True

    def draw_part(self, level: int, part: int, width: int, height: int) -> None:
        if not (self.result and self.result.drawable):
            return
        pipeline, stage, to_local = self.result.pipeline, self.stage, self.result.drawable.to_local
        view, to_clip = self._matrices()
        gloo.set_state(depth_test=True, blend=False, line_width=width / self.width())
        # Framing goes in before float32 does, or survey coordinates would lose their digits.
        staged = stage.framing @ stage.matrix @ to_local if self.position <= 3 else stage.matrix @ to_local
        uniforms = {
            "u_mvp": to_host(pipeline.combined @ to_local).T,
            "u_stage": to_host(staged).T,
            "u_w_floor": stage.w_floor,
            "u_observer": to_host(to_clip if self.position <= 3 else to_clip @ stage.framing).T,
            "u_lowest_depth": pipeline.lowest_depth,
            "u_clipped": theme.rgb(theme.named("dark").contrast),
        }
        self.painter.draw(level, part, uniforms, to_host(view @ stage.framing @ stage.matrix)[:3, :3], 0.6 * height)
        if not part:
            self._draw_guides(stage, width / self.width())

    def annotate(self, painter: QPainter) -> None:
        if not self.result:
            return
        stage, colours = self.stage, theme.current()
        tips = to_host(stage.origin + (_AXIS_LENGTH + 0.05) * stage.directions.diag())
        labels = list(zip("xyz", tips, strict=True))
        if stage.eye is not None:
            labels.append(("camera", to_host(stage.eye) + np.array([0, 0.07, 0])))
        if stage.frustum is not None:
            near, far = (
                plane[plane[:, 1].argsort()[2:]].mean(0) + np.array([0, 0.05, 0]) for plane in to_host(stage.frustum)
            )
            labels += [("far, drawn nearer" if stage.is_far_cut else "far", far), ("near", near)]
        painter.setPen(QColor(colours.text))
        taken: list[QRectF] = []
        for text, point in labels:
            if (place := self._to_widget(point)) is not None:
                box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(text) + 4, theme.px(13))
                box.moveCenter(place)
                if not any(map(box.intersects, taken)):
                    taken.append(box)
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        painter.setPen(QColor(colours.contrast))
        painter.drawText(10, 12, "■ clipped")
        painter.setPen(QColor(colours.muted))
        painter.drawText(QRectF(0, 0, self.width() - 10, 16), Qt.AlignmentFlag.AlignRight, self._scale_note())
        super().annotate(painter)

    def _scale_note(self) -> str:
        assert self.result
        pipeline, step = self.result.pipeline, self.stage.grid_step
        if self.position > 4.5:
            return "{:g} × {:g} pixels, depth 0…1".format(*pipeline.chosen.viewport[2:])
        if 3 < self.position < 4:
            return "dividing by w"
        prefix = "x, y and z, before the divide · " if self.position == 3 else ""
        return f"{prefix}grid {short(step)}" if step else ""

    def _matrices(self) -> tuple[Tensor, Tensor]:
        """The observer's own V, and its P·V."""
        assert self.result
        camera = self.camera.orbited(
            -max(self.position - 4, 0), -0.25 * max(self.position - 4, 0)
        )  # to face the window
        key = (camera, self.size(), self.result.device)
        if self._seen is None or self._seen[0] != key:
            vector, aspect = self.result.mesh.local.new_tensor, self.width() / self.height()
            view = transforms.look_at(*map(vector, (camera.eye, camera.target, camera.up)))
            distance = self.camera.distance
            lens = transforms.perspective(_FOV, aspect, distance / 50, distance + 60, view.device)
            lens[:2] *= min(1.0, aspect / 1.25)  # a narrow panel still shows everything
            self._seen = (key, view, lens @ view)
        return self._seen[1], self._seen[2]

    def _to_widget(self, point: Array) -> QPointF | None:
        return self.to_widget(*to_host(self._matrices()[1]) @ np.append(point, 1))

    def _draw_guides(self, stage: Stage, pixel: float) -> None:
        colours, to_clip = theme.current(), to_host(self._matrices()[1])

        def draw(shape: str, corners: Array, colour: str, opacity: float, thickness: float) -> None:
            clip = np.column_stack([corners, np.ones(8)]) @ to_clip.T
            self._lines["a_place"], self._lines["u_front"], self._lines["u_back"] = (
                self._shapes[shape],
                clip[:4],
                clip[4:],
            )
            self._lines["u_colour"] = (*theme.rgb(colour), opacity)
            gloo.set_state(blend=True, blend_func=("src_alpha", "one_minus_src_alpha"), line_width=thickness * pixel)
            self._lines.draw("lines")

        gloo.set_depth_mask(False)  # the axes lie in the grid's plane
        if stage.grid_step:
            draw("grid", to_host(stage.grid_corner) + stage.grid_size * _CORNERS, colours.muted, 0.25, 1)
        draw(
            "axes", to_host(stage.origin) + _AXIS_LENGTH * to_host(stage.directions) * _CORNERS, colours.text, 0.8, 1.5
        )
        if stage.frustum is not None:
            near, far = to_host(stage.frustum)
            draw("box", np.concatenate([near, far]), colours.good, 0.95, 1.5)
            if stage.eye is not None:
                eye = np.tile(to_host(stage.eye), (4, 1))
                draw("box", np.concatenate([eye, near]), colours.good, 0.35, 1)
                rays = (near - eye) / np.linalg.norm(near - eye, axis=1).max()
                draw("box", np.concatenate([eye, eye + 0.12 * rays]), colours.text, 1, 2)
        gloo.set_depth_mask(True)
