"""A canvas for meshes, clouds and graphs.

On screen it draws the finest level of detail that the measured frame times allow. At rest it builds the full picture
off screen, a part at a time so that the window stays alive, and then shows that.
"""

import math
import time
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QPainter, QResizeEvent
from vispy import gloo

from eigenscope.engine.errors import InputError

from .canvas import DEPTH_24_BITS, Canvas, quad_program
from .detail import Detail
from .steps import Steps
from .text import draw_chip

_SMOOTHING_SECONDS = 0.05  # a frame this cheap is drawn again at twice the size, to smooth its edges
_RETIMING_SECONDS = 0.25
_SLICE_SECONDS = 0.02
_REST_MS = 180


@dataclass
class _Picture:
    level: int
    scale: int
    parts_done: int = 0
    seconds: float = 0.0


class Scene(Canvas):
    moving_seconds = 0.016  # leaves the rest of a 30th of a second to Qt
    resting_seconds = math.inf  # the most that a picture at rest may take

    def __init__(self) -> None:
        super().__init__()
        self.detail = Detail([1])
        self.level = 0  # on screen
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._refine)
        self._next_part = QTimer(self, singleShot=True, interval=1)
        self._next_part.timeout.connect(self._refine)
        self._copy = quad_program("copy.frag")
        self._copy["u_screen"], self._copy["u_window"] = (-1, -1, 1, 1), (0, 0, 1, 1)
        self._offscreen: Any = None
        self._building: _Picture | None = None
        self._built: _Picture | None = None
        self._is_drawn = self._needs_retiming = False

    def parts(self, level: int) -> int:
        return 1

    def draw_part(self, level: int, part: int, width: int, height: int) -> None:
        """Add one part to a picture that has been cleared. It must set all the GL state that it needs."""

    def describe(self, level: int) -> str:
        """What a reduced level leaves out."""
        return ""

    def rested(self) -> None:
        """Called, with the context current, once the final picture is complete."""

    def set_levels(self, counts: list[int]) -> None:
        self.detail = Detail(counts)
        self.level = len(counts) - 1

    @property
    def is_moving(self) -> bool:
        return self._rest.isActive()

    @property
    def is_settled(self) -> bool:
        return self._is_drawn and not self.is_moving and not self._next_part.isActive()

    def moved(self) -> None:
        """Redraw as part of a movement."""
        self._rest.start()
        self.redraw()

    def redraw(self) -> None:
        self._is_drawn, self._building, self._built = False, None, None
        self._next_part.stop()
        super().redraw()

    def release_gl(self) -> None:
        self._is_drawn = False  # so that no timer refines the picture
        super().release_gl()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.moved()

    def draw(self, width: int, height: int) -> None:
        if self._built and self._offscreen.color_buffer.shape[:2] == (
            self._built.scale * height,
            self._built.scale * width,
        ):
            self.clear(width, height)
            self._copy.draw("triangle_strip")
        else:
            picture = _Picture(self.detail.finest_within(self.moving_seconds), 1)
            while not self._add_part(picture, width, height):
                pass
            self.level, self._built = picture.level, None
            if not self.is_moving:
                self._next_part.start()
            elif not self._is_drawn:
                self._rest.start()  # a slow frame must not count as a pause
        self._is_drawn = True

    def draw_whole(self, width: int, height: int) -> Steps[None]:
        detail = self.detail
        picture = _Picture(min(self.level, detail.finest_within(self.resting_seconds)), 0)
        while not self._add_part(picture, width, height):
            if picture.seconds > _SLICE_SECONDS:
                picture.seconds = 0
                yield
            if self.detail is not detail:
                raise InputError("the lab was changed while it was being drawn")
        if self.level != picture.level:
            self.level = picture.level  # for the note on what is left out
            self.redraw()
        yield

    def annotate(self, painter: QPainter) -> None:
        if self.level:
            bounds = QRectF(self.rect()).adjusted(6, 6, -6, -6)
            draw_chip(painter, self.describe(self.level), QPointF(0, self.height()), bounds)

    def _add_part(self, picture: _Picture, width: int, height: int) -> bool:
        """Returns whether the picture is now complete."""
        started = time.perf_counter()
        if not picture.parts_done:
            self.clear(width, height)
        gloo.set_viewport(0, 0, width, height)
        self.draw_part(picture.level, picture.parts_done, width, height)
        gloo.finish()
        picture.parts_done += 1
        picture.seconds += time.perf_counter() - started
        is_complete = picture.parts_done >= self.parts(picture.level)
        if is_complete and picture.scale == 1:
            is_first = self.detail.record(picture.level, picture.seconds)
            self._needs_retiming = is_first and picture.seconds < _RETIMING_SECONDS
        return is_complete

    def _better_picture(self, width: int, height: int) -> _Picture | None:
        level = min(self.level, self.detail.finest_within(self.resting_seconds))
        is_coarse_grained = self.devicePixelRatioF() < 2 and max(width, height) <= 4096
        scale = 2 if level == 0 and is_coarse_grained and self.detail.expected(0) < _SMOOTHING_SECONDS else 1
        shown_scale = self._built.scale if self._built else 1
        is_better = level < self.level or scale > shown_scale or (self._needs_retiming and shown_scale == 1)
        return _Picture(level, scale) if is_better else None

    def _refine(self) -> None:
        if not (self._is_drawn and self.isVisible()):
            return
        self.gl.set_current()
        width, height = self.physical_size
        if self._building is None:
            self._building = self._better_picture(width, height)
            if self._building is None:
                self.rested()
                return
            self._built = None
        picture = self._building
        shape = (picture.scale * height, picture.scale * width)
        if self._offscreen is None or self._offscreen.color_buffer.shape[:2] != shape:
            self._copy["u_picture"] = colours = gloo.Texture2D(shape=(*shape, 4), interpolation="linear")
            self._offscreen = gloo.FrameBuffer(colours, gloo.RenderBuffer(shape, DEPTH_24_BITS))
        with self._offscreen:
            is_complete = self._add_part(picture, shape[1], shape[0])
        self.gl.context.flush_commands()
        if is_complete:
            self.level, self._building, self._built = picture.level, None, picture
            super().redraw()
        self._next_part.start()
