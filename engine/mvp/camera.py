"""A look-at camera and the moves that a mouse makes with it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..readers.words import Array
from ..settings import Vector

_STEEPEST = math.radians(89.5)  # straight up, look-at has no answer
_FRAMING_DIRECTION = np.array([0.45, 0.32, 0.84]) / math.hypot(0.45, 0.32, 0.84)


def as_vector(values: Array) -> Vector:
    x, y, z = values.tolist()
    return x, y, z


@dataclass(frozen=True)
class Camera:
    eye: Vector
    target: Vector
    up: Vector = (0.0, 1.0, 0.0)

    @classmethod
    def framing(
        cls, centre: Vector, radius: float, fov: float, aspect: float, direction: Array = _FRAMING_DIRECTION
    ) -> Self:
        """The nearest camera that sees the whole of a sphere."""
        half_angle = math.atan(math.tan(math.radians(fov) / 2) * min(aspect, 1))
        return cls(as_vector(centre + direction * 1.02 * radius / math.sin(half_angle)), centre)

    @property
    def distance(self) -> float:
        return math.dist(self.eye, self.target)

    def orbited(self, yaw: float, pitch: float) -> Self:
        """Around the target, by radians about the up axis and towards it."""
        right, _, back = self._axes()
        up = np.array(self.up) / math.hypot(*self.up)
        level = np.cross(right, up) * math.cos(yaw) + right * math.sin(yaw)
        elevation = min(max(math.asin(np.clip(back @ up, -1, 1)) + pitch, -_STEEPEST), _STEEPEST)
        direction = level * math.cos(elevation) + up * math.sin(elevation)
        return replace(self, eye=as_vector(self.target + self.distance * direction))

    def panned(self, across: float, upwards: float) -> Self:
        """Sideways, by shares of the distance to the target."""
        right, up, _ = self._axes()
        shift = self.distance * (across * right + upwards * up)
        return replace(self, eye=as_vector(self.eye + shift), target=as_vector(self.target + shift))

    def dollied(self, factor: float) -> Self:
        """Nearer to the target by a factor."""
        return replace(self, eye=as_vector(self.target + np.subtract(self.eye, self.target) / factor))

    def _axes(self) -> tuple[Array, Array, Array]:
        back = np.subtract(self.eye, self.target) / self.distance
        right = np.cross(self.up, back)
        right /= np.linalg.norm(right)
        return right, np.cross(back, right), back
