"""An orthographic camera that the mouse turns about a scene of unit size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QSize

_RADIANS_PER_PIXEL = 0.008
_FARTHEST, _NEAREST = 0.2, 1e5


@dataclass(frozen=True)
class Turntable:
    yaw: float = 0.0
    pitch: float = 0.0
    zoom: float = 1.0
    shift: tuple[float, float] = (0.0, 0.0)  # of the scene's centre from the widget's, in pixels

    @property
    def rotation(self) -> NDArray[Any]:
        """Rows: right, up, and towards the viewer."""
        (cy, sy), (cp, sp) = ((math.cos(angle), math.sin(angle)) for angle in (self.yaw, self.pitch))
        return np.array([[cy, 0, sy], [sp * sy, cp, -sp * cy], [-cp * sy, sp, cp * cy]])

    def state(self, unit: float) -> list[float]:
        """With the shift in units of the scene, so that it suits a widget of any size."""
        return [self.yaw, self.pitch, self.zoom, self.shift[0] / unit, self.shift[1] / unit]

    @classmethod
    def of(cls, state: Sequence[float], unit: float) -> Self:
        yaw, pitch, zoom, x, y = (min(max(value, -1e6), 1e6) for value in state)
        return cls(yaw, pitch, min(max(zoom, _FARTHEST), _NEAREST), (x * unit, y * unit))

    def turned(self, delta: QPointF) -> Self:
        pitch = min(max(self.pitch + _RADIANS_PER_PIXEL * delta.y(), -math.pi / 2), math.pi / 2)
        return replace(self, yaw=self.yaw + _RADIANS_PER_PIXEL * delta.x(), pitch=pitch)

    def panned(self, delta: QPointF) -> Self:
        return replace(self, shift=(self.shift[0] + delta.x(), self.shift[1] + delta.y()))

    def zoomed(self, factor: float, point: QPointF, size: QSize) -> Self:
        """What is under the point stays there."""
        factor = min(max(self.zoom * factor, _FARTHEST), _NEAREST) / self.zoom
        x, y = point.x() - size.width() / 2, point.y() - size.height() / 2
        shift = (x + factor * (self.shift[0] - x), y + factor * (self.shift[1] - y))
        return replace(self, zoom=self.zoom * factor, shift=shift)

    def to_pixels(self, size: QSize, unit: float) -> NDArray[Any]:
        """(3, 4): from the scene to x and y in the widget, and nearness. `unit` is pixels per unit before zooming."""
        scale = self.zoom * unit
        centre = (size.width() / 2 + self.shift[0], size.height() / 2 + self.shift[1], 0)
        return np.column_stack([self.rotation * [[scale], [-scale], [1]], centre])
