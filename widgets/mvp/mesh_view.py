"""What the camera's view and the observer's have in common: a mesh, orbiting, picking and the marked vertex."""

import math
from collections.abc import Callable
from functools import partial

import torch
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from torch import Tensor

from eigenscope.engine.labelled import Labelled
from eigenscope.engine.mvp.camera import Camera
from eigenscope.engine.mvp.lab import MvpResult
from eigenscope.engine.mvp.picking import pick
from eigenscope.engine.progress import Progress

from .. import theme
from ..jobs import Jobs
from ..scene import Scene
from ..text import draw_chip
from .painter import MeshPainter


class MeshView(Scene):
    picked = Signal(object)  # a vertex's number, or None
    moving_seconds = 0.011  # two of these move at once

    def __init__(self, jobs: Jobs, painter: MeshPainter) -> None:
        super().__init__()
        self._jobs, self.painter = jobs, painter
        self.result: MvpResult | None = None
        self._vertex: int | None = None
        self._wheel_gesture = object()

    def picture(self) -> QRectF:
        """The part of the widget that OpenGL's clip space fills."""
        return QRectF(self.rect())

    def to_screen(self) -> Tensor:
        """From the file's coordinates to OpenGL's clip space."""
        raise NotImplementedError

    def steer(self, move: Callable[[Camera, float], Camera], gesture: object) -> None:
        """Apply a move, which takes the camera and the height that its view spans at a distance of 1."""
        raise NotImplementedError

    def pick_rules(self) -> tuple[int, float]:
        """The winding that is drawn, and the way that depth goes towards the viewer."""
        return 0, -1

    def display(self, result: MvpResult) -> None:
        assert result.drawable
        self.result = result
        if counts := self.painter.load(result.drawable, result.pipeline.chosen.shading):
            self.set_levels(counts)
        self.moved()

    def numbers(self) -> Labelled | None:
        if not (result := self.result):
            return None
        local, columns = result.mesh.local, [f"{space} {axis}" for space in ("local", "clip") for axis in "xyzw"]

        def both(progress: Progress) -> Tensor:
            return torch.cat([result.pipeline.coordinates(local, space) for space in ("local", "clip")], 1)

        return Labelled("Vertices", (len(local), len(columns)), both, columns=columns)

    def choose(self, vertex: int | None) -> None:
        self._vertex = vertex
        self.overlay.update()

    def to_widget(self, x: float, y: float, z: float, w: float) -> QPointF | None:
        picture = self.picture()
        return picture.center() + QPointF(x * picture.width(), -y * picture.height()) / (2 * w) if w > 0 else None

    def place_of(self, vertex: int) -> QPointF | None:
        assert self.result
        matrix = self.to_screen()
        return self.to_widget(*(matrix[:, :3] @ self.result.mesh.local[vertex] + matrix[:, 3]).tolist())

    def parts(self, level: int) -> int:
        return self.painter.parts(level)

    def describe(self, level: int) -> str:
        return self.painter.describe(level)

    def annotate(self, painter: QPainter) -> None:
        place = self.place_of(self._vertex) if self.result and self._vertex is not None else None
        if place is not None and self.picture().contains(place):
            painter.setPen(QPen(QColor(theme.current().panel), 1.5))
            painter.setBrush(QColor(theme.current().text))
            painter.drawEllipse(place, 4.5, 4.5)
            draw_chip(
                painter,
                f"● vertex {self._vertex:,}",
                QPointF(self.width(), 20),
                QRectF(self.rect()).adjusted(0, 0, -8, 0),
            )
        super().annotate(painter)

    def drag(self, delta: QPointF, event: QMouseEvent) -> None:
        if event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.steer(lambda camera, span: camera.orbited(-0.01 * delta.x(), 0.01 * delta.y()), self.gesture)
        else:
            shift = delta / self.picture().height()
            self.steer(lambda camera, span: camera.panned(-shift.x() * span, shift.y() * span), self.gesture)

    def zoom(self, factor: float, point: QPointF) -> None:
        if not self.is_moving:
            self._wheel_gesture = object()
        self.steer(lambda camera, span: camera.dollied(factor), self._wheel_gesture)

    def click(self, point: QPointF) -> None:
        if self.result and self.result.drawable:
            picture = self.picture()
            half, offset = (picture.width() / 2, picture.height() / 2), point - picture.center()
            place = (offset.x() / half[0], -offset.y() / half[1])
            find = partial(
                pick,
                self.result.drawable,
                self.to_screen(),
                place,
                half,
                not self.painter.draws_points,
                *self.pick_rules(),
            )
            self._jobs.submit("pick", lambda progress: find(), self.picked.emit)


def span_of(fov: float) -> float:
    return 2 * math.tan(math.radians(fov) / 2)
