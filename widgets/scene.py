"""A canvas for meshes, clouds and graphs: it draws less while moving, and smooths edges at rest."""

import math
import time
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QPainter
from vispy import gloo

from .canvas import Canvas, quad_program
from .detail import Detail
from .text import draw_chip

_MOVING_SECONDS = 0.016  # leaves the rest of a 30th of a second to Qt
_SMOOTHING_SECONDS = 0.04  # a frame this cheap may be drawn again at twice the size
_RETIMING_SECONDS = 0.2
_REST_MS = 180


class Scene(Canvas):
    resting_seconds = math.inf  # the longest frame allowed at rest

    def __init__(self) -> None:
        super().__init__()
        self.detail = Detail([1])
        self.level = 0
        self.is_smooth = False
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self.redraw)
        self._refine = QTimer(self, singleShot=True, interval=0)
        self._refine.timeout.connect(self.redraw)
        self._copy = quad_program("copy.frag")
        self._copy["u_screen"], self._copy["u_window"] = (-1, -1, 1, 1), (0, 0, 1, 1)
        self._large: Any = None
        self._is_drawn = False

    def draw_scene(self, level: int, width: int, height: int) -> None:
        """Draw one level of detail."""

    def describe(self, level: int) -> str:
        """What a reduced level leaves out."""
        return ""

    def set_levels(self, counts: Sequence[int]) -> None:
        self.detail = Detail(counts)
        self.level = len(counts) - 1

    def moved(self) -> None:
        """Redraw as part of a movement."""
        self._rest.start()
        self.redraw()

    def redraw(self) -> None:
        self._is_drawn = False
        super().redraw()

    @property
    def is_settled(self) -> bool:
        return self._is_drawn and not self._rest.isActive() and not self._refine.isActive()

    def draw(self, width: int, height: int) -> None:
        is_moving = self._rest.isActive()
        self.level = self._wanted_level(is_moving)
        self.is_smooth = not is_moving and self._can_smooth(width, height)
        if self.is_smooth:
            self._draw_smooth(width, height)
        else:
            started = time.perf_counter()
            self.clear(width, height)
            self.draw_scene(self.level, width, height)
            gloo.finish()
            seconds = time.perf_counter() - started
            is_worth_timing_again = self.detail.record(self.level, seconds) and seconds < _RETIMING_SECONDS
            if is_moving:
                if not self._is_drawn:
                    self._rest.start()  # a slow frame must not count as a pause
            elif is_worth_timing_again or self._wanted_level(False) < self.level or self._can_smooth(width, height):
                self._refine.start()
        self._is_drawn = True

    def annotate(self, painter: QPainter) -> None:
        if self.level:
            bounds = QRectF(self.rect()).adjusted(6, 6, -6, -6)
            draw_chip(painter, self.describe(self.level), QPointF(0, self.height()), bounds)

    def _wanted_level(self, is_moving: bool) -> int:
        return self.detail.finest_within(_MOVING_SECONDS if is_moving else self.resting_seconds)

    def _can_smooth(self, width: int, height: int) -> bool:
        is_fine_already = self.devicePixelRatioF() >= 2 or max(width, height) > 4096
        return self.level == 0 and self.detail.expected(0) < _SMOOTHING_SECONDS and not is_fine_already

    def _draw_smooth(self, width: int, height: int) -> None:
        shape = (2 * height, 2 * width)
        if self._large is None or self._large.color_buffer.shape[:2] != shape:
            picture = gloo.Texture2D(shape=(*shape, 4), interpolation="linear")
            self._large = gloo.FrameBuffer(picture, gloo.RenderBuffer(shape, "depth"))
            self._copy["u_picture"] = picture
        with self._large:
            self.clear(2 * width, 2 * height)
            self.draw_scene(0, 2 * width, 2 * height)
        self.clear(width, height)
        self._copy.draw("triangle_strip")
