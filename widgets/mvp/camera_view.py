"""What the camera sees. Dragging moves the camera itself."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter
from torch import Tensor
from vispy import gloo

from eigenscope.engine.devices import to_host
from eigenscope.engine.mvp.camera import Camera
from eigenscope.engine.mvp.diagnosis import kept_winding
from eigenscope.engine.mvp.lab import MvpResult

from .. import theme
from ..jobs import Jobs
from ..lab_view import Edit
from ..picture import is_for_a_figure
from .mesh_view import MeshView, span_of
from .painter import MeshPainter


class CameraView(MeshView):
    edited = Signal(Edit)
    checked = Signal(object, object)  # a result and its Check

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs, MeshPainter())
        self._checked: MvpResult | None = None
        self._steering: tuple[object, Camera] | None = None

    def picture(self) -> QRectF:
        """The largest part of the widget that has the window's shape."""
        width, height = self.result.pipeline.chosen.window if self.result else (1, 1)
        scale = min(self.width() / width, self.height() / height)
        box = QRectF(0, 0, max(1, scale * width), max(1, scale * height))
        box.moveCenter(QRectF(self.rect()).center())
        return box

    def to_screen(self) -> Tensor:
        assert self.result
        return self.result.pipeline.to_screen @ self.result.pipeline.combined

    def pick_rules(self) -> tuple[int, float]:
        assert self.result
        pipeline = self.result.pipeline
        return kept_winding(pipeline), 1 if pipeline.chosen.depth_function in ("greater", "gequal") else -1

    def draw_part(self, level: int, part: int, width: int, height: int) -> None:
        if not (self.result and self.result.drawable):
            return
        pipeline, chosen, pixel = self.result.pipeline, self.result.pipeline.chosen, width / self.width()
        picture = self.picture()
        window = QRectF(picture.topLeft() * pixel, picture.size() * pixel)
        gloo.set_viewport(*_as_ints(window))
        gloo.set_scissor(*_as_ints(window))
        gloo.set_state(scissor_test=True)
        if not part:
            gloo.clear(color=(*theme.rgb(theme.current().raised), 1), depth=False)
            gloo.set_clear_depth(chosen.depth_clear)
            gloo.clear(color=False, depth=True)
        gloo.set_scissor(*_as_ints(self._viewport_in(window, is_y_up=True).intersected(window)))
        gloo.set_state(scissor_test=pipeline.settings.viewport is not None)  # it costs software GL at every triangle
        winding = kept_winding(pipeline)
        gloo.set_state(depth_test=True, depth_func=chosen.depth_function, line_width=pixel, front_face="ccw")
        gloo.set_state(cull_face=bool(winding) and ("back" if winding > 0 else "front"))
        uniforms = {
            "u_mvp": to_host(pipeline.combined @ self.result.drawable.to_local).T,
            "u_to_screen": to_host(pipeline.to_screen).T,
            "u_lowest_depth": pipeline.lowest_depth,
        }
        self.painter.draw(level, part, uniforms, to_host(pipeline.to_view)[:3, :3], window.height())
        gloo.set_state(scissor_test=False, cull_face=False, depth_func="less")

    def rested(self) -> None:
        result = self.result
        if result and result.drawable and self._checked is not result:
            self._checked = result
            clip = self.painter.read_back(result.probes, to_host(result.pipeline.combined @ result.drawable.to_local))
            self.checked.emit(result, result.shader_check(clip))

    def annotate(self, painter: QPainter) -> None:
        if not self.result:
            return
        pipeline, picture = self.result.pipeline, self.picture()
        painter.setPen(QColor(theme.current().muted))
        if pipeline.settings.viewport:
            painter.drawRect(self._viewport_in(picture, is_y_up=False))
        hint = (
            "Drag to orbit · right-drag to pan · scroll to zoom"
            if pipeline.camera
            else "The pasted matrix fixes the camera"
        )
        if pipeline.chosen.shading == "depth":
            hint = "Stored depth: dark is 0, pale is 1"
        if not self.level and (pipeline.chosen.shading == "depth" or not is_for_a_figure(self)):
            painter.drawText(
                picture.adjusted(8, 5, -8, -5), Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom, hint
            )
        super().annotate(painter)

    def steer(self, move: Callable[[Camera, float], Camera], gesture: object) -> None:
        if not (self.result and (camera := self.result.pipeline.camera)):
            return
        if self._steering and self._steering[0] is gesture:  # the result of the last move may not be back yet
            camera = self._steering[1]
        chosen, before = self.result.pipeline.chosen, self.result.pipeline.camera.distance
        is_boxed = chosen.projection == "orthographic"
        camera = move(camera, chosen.height / before if is_boxed else span_of(chosen.fov))
        self._steering = (gesture, camera)
        changes: dict[str, object] = {"eye": camera.eye, "target": camera.target}
        if camera.up != (0, 1, 0):
            changes["up"] = camera.up
        if is_boxed and (self.result.pipeline.settings.height or chosen.camera is not None):
            changes["height"] = chosen.height * camera.distance / before  # going nearer would change nothing
        self.edited.emit(Edit(changes, gesture))

    def reset_view(self) -> None:
        self.edited.emit(Edit(dict.fromkeys(("eye", "target", "up", "height"))))

    def _viewport_in(self, window: QRectF, is_y_up: bool) -> QRectF:
        assert self.result
        chosen = self.result.pipeline.chosen
        x, y, width, height = (value * window.width() / chosen.window[0] for value in chosen.viewport)
        if is_y_up != (chosen.convention == "opengl"):
            y = window.height() - y - height
        return QRectF(window.left() + x, window.top() + y, width, height).normalized()


def _as_ints(box: QRectF) -> list[int]:
    return [round(side) for side in (box.left(), box.top(), box.width(), box.height())]
