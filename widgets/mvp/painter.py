"""A mesh's buffers and shader variants. Once a level is on the GPU, drawing it sends uniforms only."""

import math
from typing import Any

import numpy as np
from OpenGL import GL
from vispy import gloo

from eigenscope.engine.mvp.drawable import Drawable
from eigenscope.engine.readers.words import Array

from .. import theme
from ..canvas import program

_PART = 125_000  # primitives; software GL draws this many in a few hundredths of a second
_SLOTS = 64  # a side of the picture that clip coordinates are read back from


class MeshPainter:
    def __init__(self, *defines: str) -> None:
        self._defines = defines
        self._programs: dict[tuple[str, ...], Any] = {}
        self._buffers: dict[tuple[int, str, int | None], Any] = {}
        self._slots: Any = None
        self.drawable: Drawable | None = None
        self.shading = "smooth"

    def load(self, drawable: Drawable, shading: str) -> list[int] | None:
        """Returns each level's number of primitives if what is drawn has changed."""
        shading = "smooth" if shading == "colours" and drawable.levels[0].colours is None else shading
        if drawable is self.drawable and shading == self.shading:
            return None
        if drawable is not self.drawable:
            self._buffers.clear()
            self._programs.clear()  # they hold on to the old buffers
        self.drawable, self.shading = drawable, shading
        return [self._count(level) for level in range(len(drawable.levels))]

    @property
    def draws_points(self) -> bool:
        return self.drawable is None or self.shading == "points" or not len(self.drawable.faces)

    def parts(self, level: int) -> int:
        return -(-self._count(level) // _PART)

    def describe(self, level: int) -> str:
        kind = "points" if self.draws_points else "triangles"
        return f"While moving: {self._count(level):,} of {self._count(0):,} {kind}"

    def draw(self, level: int, part: int, uniforms: dict[str, Any], to_viewer: Array, picture_height: float) -> None:
        """`to_viewer` is the 3×3 matrix from the mesh to the space in which it is lit."""
        assert self.drawable
        points, shading = self.draws_points, self.shading
        has_colours = self.drawable.levels[0].colours is not None and shading in ("colours", "points")
        switches = {
            "POINTS": points,
            "COLOURS": has_colours,
            "SMOOTH": not points and shading in ("smooth", "colours", "wireframe"),
            "FLAT": not points and shading == "flat",
            "DEPTH": shading == "depth",
        }
        mesh = self._program(*self._defines, *(name for name, is_on in switches.items() if is_on))
        used = {"a_position": "positions"} | ({"a_normal": "normals"} if switches["SMOOTH"] else {})
        for attribute, name in (used | ({"a_colour": "colours"} if has_colours else {})).items():
            mesh[attribute] = self._buffer(level, name, part if points else None)
        for name, value in uniforms.items():
            mesh[name] = value
        to_viewer = to_viewer / (np.linalg.norm(to_viewer, 2) or 1)
        # The cofactors are the inverse transpose times the determinant, and exist for a singular matrix too.
        cofactors = np.cross(np.roll(to_viewer, -1, axis=0), np.roll(to_viewer, -2, axis=0))
        mesh["u_normal"], mesh["u_turn"] = cofactors.T / (np.abs(cofactors).max() or 1), to_viewer.T
        mesh["u_surface"] = theme.rgb(theme.named("dark").accent)
        mesh["u_point_size"] = min(
            max(1, round(0.9 * picture_height / math.sqrt(self._count(level)))), 0.014 * picture_height + 1
        )
        if points:
            mesh.draw("points")
            return
        GL.glPolygonMode(GL.GL_FRONT_AND_BACK, GL.GL_LINE if shading == "wireframe" else GL.GL_FILL)
        mesh.draw("triangles", self._buffer(level, "faces", part))
        GL.glPolygonMode(GL.GL_FRONT_AND_BACK, GL.GL_FILL)

    def read_back(self, vertices: slice, mvp: Array) -> Array:
        """The clip coordinates that the vertex shader gives these vertices."""
        assert self.drawable
        mesh, positions = self._program("READ_BACK", "POINTS"), self.drawable.levels[0].positions[vertices]
        if (0, "probes", None) not in self._buffers:
            rows, columns = np.divmod(np.arange(len(positions)), _SLOTS)
            slots = np.stack([2 * (columns + 0.5) / _SLOTS - 1, 1 - 2 * (rows + 0.5) / _SLOTS], axis=1)
            mesh["a_position"] = self._buffers[0, "probes", None] = gloo.VertexBuffer(np.ascontiguousarray(positions))
            mesh["a_slot"] = gloo.VertexBuffer(slots.astype(np.float32))
        if self._slots is None:
            self._slots = gloo.FrameBuffer(gloo.Texture2D(shape=(_SLOTS, _SLOTS, 4), internalformat="rgba32f"))
        mesh["u_mvp"], mesh["u_point_size"], mesh["u_surface"], mesh["u_turn"] = mvp.T, 1, (0, 0, 0), np.eye(3)
        with self._slots:
            gloo.set_viewport(0, 0, _SLOTS, _SLOTS)
            gloo.set_state(blend=False, depth_test=False, scissor_test=False)
            gloo.clear(color=(0, 0, 0, 0), depth=False)
            mesh.draw("points")
            pixels = gloo.read_pixels((0, 0, _SLOTS, _SLOTS), out_type="float")
        return np.array(pixels.reshape(-1, 4)[: len(positions)])

    def _count(self, level: int) -> int:
        if self.drawable is None:
            return 1
        return len(self.drawable.levels[level].positions if self.draws_points else self.drawable.levels[level].faces)

    def _program(self, *defines: str) -> Any:
        if defines not in self._programs:
            self._programs[defines] = program("mesh.vert", "mesh.frag", *defines)
        return self._programs[defines]

    def _buffer(self, level: int, name: str, part: int | None) -> Any:
        assert self.drawable
        if (level, name, part) not in self._buffers:
            values = getattr(self.drawable.levels[level], name)
            values = values if part is None else values[part * _PART : (part + 1) * _PART]
            self._buffers[level, name, part] = (gloo.IndexBuffer if name == "faces" else gloo.VertexBuffer)(values)
        return self._buffers[level, name, part]
