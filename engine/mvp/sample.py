"""A trefoil knot."""

import math

import numpy as np

from ..readers.polygons import MeshFile


def trefoil(along: int = 240, around: int = 28) -> MeshFile:
    t = np.linspace(0, math.tau, along, endpoint=False)
    spine = np.stack([np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)], axis=1)
    tangent = np.roll(spine, -1, axis=0) - np.roll(spine, 1, axis=0)
    outward = np.cross(tangent, (0, 0, 1))
    upward = np.cross(tangent, outward)
    outward, upward = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in (outward, upward))
    angle = np.linspace(0, math.tau, around, endpoint=False)[:, None, None]
    rings = (spine + 0.5 * (np.cos(angle) * outward + np.sin(angle) * upward)).swapaxes(0, 1)

    here = np.arange(along * around).reshape(along, around)
    beside, ahead = np.roll(here, -1, axis=1), np.roll(here, -1, axis=0)
    faces = np.stack([here, beside, ahead, beside, np.roll(beside, -1, axis=0), ahead], axis=-1)
    return MeshFile(rings.reshape(-1, 3) / 3, faces.reshape(-1, 3))
