"""What the camera sees. Dragging moves the camera itself."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter
from vispy import gloo

from eigenscope.engine.devices import to_host
from eigenscope.engine.mvp.camera import Camera
from eigenscope.engine.mvp.lab import MvpResult

from .. import theme
from ..canvas import program
from ..scene import Scene

_SLOTS = 64  # a side of the picture that clip coordinates are read back from


class CameraView(Scene):
    steered = Signal(object, object)  # a Camera, or None to frame the mesh; and the gesture
    checked = Signal(object, object)  # a result and its Check

    def __init__(self) -> None:
        super().__init__()
        self._result: MvpResult | None = None
        self._checked: MvpResult | None = None
        self._steering: tuple[object, Camera] | None = None
        self._wheel_gesture = object()
        self._program = program("mesh.vert", "coloured.frag")
        self._buffers: tuple[Any, Any, Any] | None = None
        self._slots = gloo.FrameBuffer(gloo.Texture2D(shape=(_SLOTS, _SLOTS, 4), internalformat="rgba32f"))

    def display(self, result: MvpResult) -> None:
        assert result.drawable
        if self._result is None or self._result.drawable is not result.drawable:
            whole = result.drawable.levels[0]
            faces = gloo.IndexBuffer(whole.faces) if len(whole.faces) else None
            self._buffers = (gloo.VertexBuffer(whole.positions), gloo.VertexBuffer(whole.normals), faces)
            self.set_levels([level.primitives for level in result.drawable.levels])
        self._result = result
        self.moved()

    def picture(self) -> QRectF:
        """The largest part of the widget that has the projection's aspect."""
        aspect = self._result.pipeline.settings.aspect if self._result else 1
        box = QRectF(0, 0, min(self.width(), self.height() * aspect), min(self.height(), self.width() / aspect))
        box.moveCenter(QRectF(self.rect()).center())
        return box

    def draw_scene(self, level: int, width: int, height: int) -> None:
        if not (self._result and self._result.drawable and self._buffers):
            return
        pipeline, mesh, pixel = self._result.pipeline, self._program, width / self.width()
        viewport = [round(side * pixel) for side in self.picture().getRect()]  # type: ignore[attr-defined]
        gloo.set_viewport(*viewport)
        gloo.set_scissor(*viewport)
        gloo.set_state(scissor_test=True)
        gloo.clear(color=(*theme.rgb(theme.current().raised), 1), depth=False)
        gloo.set_state(scissor_test=False, depth_test=True)
        mesh["u_mvp"] = to_host(pipeline.combined @ self._result.drawable.to_local).T
        mesh["u_to_opengl"] = to_host(pipeline.to_opengl).T
        mesh["u_normal"] = np.linalg.pinv(to_host(pipeline.view @ pipeline.model)[:3, :3])
        mesh["u_surface"], mesh["u_point_size"] = theme.rgb(theme.named("dark").accent), 2.5 * pixel
        mesh["u_read_back"] = False
        mesh["a_position"], mesh["a_normal"], faces = self._buffers
        mesh.draw("points" if faces is None else "triangles", faces)

    def draw(self, width: int, height: int) -> None:
        super().draw(width, height)
        if self._result and self._checked is not self._result and not self._rest.isActive():
            self._checked = self._result
            self.checked.emit(self._result, self._result.shader_check(self._read_back(self._result)))

    def _read_back(self, result: MvpResult) -> Any:
        assert result.drawable
        positions = np.ascontiguousarray(result.drawable.levels[0].positions[result.probes])
        rows, columns = np.divmod(np.arange(len(positions)), _SLOTS)
        slots = np.stack([2 * (columns + 0.5) / _SLOTS - 1, 1 - 2 * (rows + 0.5) / _SLOTS, 0 * rows], axis=1)
        mesh = self._program
        mesh["a_position"], mesh["a_normal"] = (
            gloo.VertexBuffer(positions),
            gloo.VertexBuffer(slots.astype(np.float32)),
        )
        mesh["u_read_back"], mesh["u_point_size"] = True, 1
        with self._slots:
            self.clear(_SLOTS, _SLOTS)
            mesh.draw("points")
            pixels = gloo.read_pixels((0, 0, _SLOTS, _SLOTS), out_type="float")
        return pixels.reshape(-1, 4)[: len(positions)].copy()

    def annotate(self, painter: QPainter) -> None:
        painter.setPen(QColor(theme.current().muted))
        hint = "Drag to orbit · right-drag to pan · scroll to zoom"
        painter.drawText(
            self.picture().adjusted(8, 5, -8, -5), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom, hint
        )
        super().annotate(painter)

    def drag(self, delta: QPointF, event: QMouseEvent) -> None:
        if not self._result:
            return
        camera = self._camera(self.gesture)
        if event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._steer(camera.orbited(-0.01 * delta.x(), 0.01 * delta.y()), self.gesture)
        else:
            per_pixel = 2 * math.tan(math.radians(self._result.pipeline.settings.fov) / 2) / self.picture().height()
            self._steer(camera.panned(-delta.x() * per_pixel, delta.y() * per_pixel), self.gesture)

    def zoom(self, factor: float, point: QPointF) -> None:
        if self._result:
            if not self._rest.isActive():
                self._wheel_gesture = object()
            self._steer(self._camera(self._wheel_gesture).dollied(factor), self._wheel_gesture)

    def reset_view(self) -> None:
        self.steered.emit(None, None)

    def _camera(self, gesture: object) -> Camera:
        """Within a gesture, moves add to the last one sent; its result may not be back yet."""
        assert self._result
        return self._steering[1] if self._steering and self._steering[0] is gesture else self._result.pipeline.camera

    def _steer(self, camera: Camera, gesture: object) -> None:
        self._steering = (gesture, camera)
        self._rest.start()
        self.steered.emit(camera, gesture)
