"""A vispy canvas under a transparent layer for text. It draws only when asked."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QHideEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QWidget
from vispy import app, gloo

from eigenscope import shaders
from eigenscope.engine.errors import InputError

from . import theme
from .keyboard import KeyboardPointer
from .steps import TURN_MS, Steps, take_turn
from .text import begin_small_print

_WINDOW_ABOUT_TO_CHANGE = QEvent.Type.WindowAboutToChangeInternal
DEPTH_24_BITS = 0x81A6  # vispy's default for a buffer of our own is 16
_LARGEST_BUFFER = 4096
_CLICK_SLOP = 3  # pixels that a click may wander


def program(vertex: str, fragment: str, *defines: str) -> Any:
    return gloo.Program(shaders.source(vertex, *defines), shaders.source(fragment, *defines))


def quad_program(fragment: str) -> Any:
    quad = program("quad.vert", fragment)
    quad["a_corner"] = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.float32)
    return quad


class _Overlay(QWidget):
    def __init__(self, parent: QWidget, paint: Callable[[QPainter], None]) -> None:
        super().__init__(parent)
        self._paint = paint

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            begin_small_print(painter)
            self._paint(painter)


class Canvas(QWidget):
    """Subclasses fill in `draw`, `annotate` and the gestures that they support."""

    def __init__(self) -> None:
        super().__init__()
        self.frames = 0
        self.pointer: QPointF | None = None
        self.gesture: object = None  # the same object for the whole of one drag
        self._pressed_at = self._dragged_to = QPointF()
        self._is_dragging = False
        # Given no dpi, vispy starts a program to find it out.
        self.gl = app.Canvas(app="pyside6", parent=self, autoswap=False, dpi=96, config={"depth_size": 24})
        self.gl.events.draw.connect(self._on_draw)
        self.overlay = _Overlay(self, self._paint_overlay)
        self.gl.native.hide()
        self.layers = (self.gl.native, self.overlay)
        for layer in self.layers:
            layer.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            layer.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(120, 100)
        theme.themes().changed.connect(self.redraw)
        KeyboardPointer(self, "Drawing")

    def draw(self, width: int, height: int) -> None:
        """Issue GL calls for a viewport of this many physical pixels."""

    def draw_whole(self, width: int, height: int) -> Steps[None]:
        """The same in full detail, for an export."""
        self.draw(width, height)
        yield

    def image(self, sharpness: float) -> Steps[QImage]:
        sharpness = max(sharpness, min(2, _LARGEST_BUFFER / max(self.width(), self.height())))  # for smooth edges
        width, height = round(sharpness * self.width()), round(sharpness * self.height())
        self.gl.set_current()
        if max(width, height) > (most := int(gloo.gl.glGetParameter(gloo.gl.GL_MAX_RENDERBUFFER_SIZE))):
            raise InputError(f"this OpenGL draws up to {most:,} pixels a side, and {max(width, height):,} are needed")
        buffers = gloo.RenderBuffer((height, width, 4)), gloo.RenderBuffer((height, width), DEPTH_24_BITS)
        frame, parts, pixels = gloo.FrameBuffer(*buffers), self.draw_whole(width, height), None
        while pixels is None:
            self.gl.set_current()
            with frame:
                pixels = np.ascontiguousarray(frame.read()) if next(parts, True) else None
            self.gl.context.flush_commands()
            yield
        return QImage(pixels.data, width, height, QImage.Format.Format_RGBX8888).convertedTo(QImage.Format.Format_RGB32)

    def paint_figure(self, painter: QPainter) -> None:
        """What lies over the `image`."""
        begin_small_print(painter)
        self.pointer = None
        self.annotate(painter)

    def annotate(self, painter: QPainter) -> None:
        """Paint text and marks over the picture."""

    def drag(self, delta: QPointF, event: QMouseEvent) -> None:
        """The pointer moved with a button down."""

    def click(self, point: QPointF) -> None:
        """The left button went down and up in one place."""

    def zoom(self, factor: float, point: QPointF) -> None:
        """The wheel turned; a factor above 1 means closer."""

    def reset_view(self) -> None:
        """Show everything."""

    @property
    def is_settled(self) -> bool:
        """Whether the picture on screen is the final one."""
        return self.frames > 0

    @property
    def is_in_view(self) -> bool:
        """A panel behind another tab is still visible to Qt, which only moves it out of sight."""
        return not self.visibleRegion().isEmpty()

    @property
    def physical_size(self) -> tuple[int, int]:
        size = self.size() * self.devicePixelRatioF()
        return size.width(), size.height()

    def release_gl(self) -> None:
        """Canvases share their objects, so the driver keeps those of one that has gone. vispy has no call for this."""
        self.gl.events.draw.block()
        if self.gl.native.isValid():
            self.gl.set_current()
            objects = self.gl.context.shared.parser._objects
            for each in objects.values():
                getattr(each, "delete", bool)()
            objects.clear()

    def redraw(self) -> None:
        self.gl.update()
        self.overlay.update()

    def clear(self, width: int, height: int) -> None:
        gloo.set_viewport(0, 0, width, height)
        gloo.set_state(blend=False, depth_test=False, cull_face=False)
        gloo.set_clear_depth(1.0)
        gloo.clear(color=(*theme.rgb(theme.current().panel), 1), depth=True)

    def _paint_overlay(self, painter: QPainter) -> None:
        if self.gl.native.isHidden():
            QTimer.singleShot(0, self, self._start_gl)
        else:
            self.annotate(painter)

    def _start_gl(self) -> None:
        """A context and its shaders take a while, so they wait until the canvas is seen, and canvases take turns."""
        if self.gl.native.isHidden() and take_turn():
            self.gl.native.show()
            self.overlay.update()
        elif self.gl.native.isHidden():
            QTimer.singleShot(TURN_MS, self, self._start_gl)

    def _on_draw(self, event: Any) -> None:
        self.draw(*self.physical_size)
        self.gl.context.flush_commands()
        self.frames += 1

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.gl.native.setGeometry(self.rect())
        self.overlay.setGeometry(self.rect())

    def hideEvent(self, event: QHideEvent) -> None:
        # A dock hides before it floats or docks, and Qt does not tell the canvas inside that its window changes.
        # The canvas would keep a texture of the old window's, and come back black.
        if not event.spontaneous():
            QCoreApplication.sendEvent(self.gl.native, QEvent(_WINDOW_ABOUT_TO_CHANGE))

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous() and self.frames:  # only a resize makes Qt build that texture again
            QCoreApplication.sendEvent(self.gl.native, QResizeEvent(self.size(), self.size()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._dragged_to = event.position()
        self._is_dragging = False
        self.gesture = object()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if event.buttons() == Qt.MouseButton.NoButton:
            self.pointer = point
            self.overlay.update()
        elif self._is_dragging or (point - self._pressed_at).manhattanLength() > _CLICK_SLOP:
            self._is_dragging, self.pointer = True, None
            delta, self._dragged_to = point - self._dragged_to, point
            self.drag(delta, event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._is_dragging and event.button() == Qt.MouseButton.LeftButton:
            self.click(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = True  # so that the release is no click
        self._dragged_to = event.position()
        self.reset_view()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(1.2 ** (event.angleDelta().y() / 120), event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer = None
        self.overlay.update()
