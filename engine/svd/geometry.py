"""A 2×2 or 3×3 matrix at work on a circle or a sphere: rotate, stretch, rotate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..clouds import Cloud, Colouring
from ..devices import to_host
from ..explanation import Explanation, Selection, bracketed, number, step
from ..figures import Figure, listing
from ..readers.words import Array
from .low_rank import LowRank

FRAMES = 30  # to each of the three moves
CAPTIONS = ("1  Rotate by Vᵀ", "2  Stretch by Σ", "3  Rotate by U")
_SUBSCRIPTS = "₁₂₃"


@dataclass(frozen=True, eq=False)
class Geometry(LowRank):
    @cached_property
    def matrix(self) -> Array:
        return to_host(self.factored.a).astype(float)

    @cached_property
    def moves(self) -> tuple[Array, Array, Array]:
        """Vᵀ, σ and U. Both are made rotations, so that a mirror shows as a negative stretch."""
        u, sigma, v = (to_host(part).astype(float) for part in (self.svd.u, self.svd.values, self.svd.v))
        for turn in (u, v):
            if np.linalg.det(turn) < 0:
                turn[:, -1], sigma[-1] = -turn[:, -1], -sigma[-1]
        return v.T, sigma, u

    @cached_property
    def ball(self) -> tuple[Array, Colouring]:
        """Points on rings, coloured by the part in which they start."""
        angles = np.linspace(0, 2 * np.pi, 240, endpoint=False)
        ring = np.stack([np.cos(angles), np.sin(angles)], 1)
        if len(self.matrix) == 2:
            points = np.concatenate([radius * ring[:: round(1 / radius)] for radius in (1, 0.5, 0.25)])
        else:
            rings = [np.insert(np.cos(tilt) * ring, 1, np.sin(tilt), 1) for tilt in np.linspace(-1.4, 1.4, 13)]
            points = np.concatenate(rings)
        return points, Colouring(
            "starts at", (points[:, 0] < 0) + 2 * (points[:, 1] < 0), ["+x +y", "−x +y", "+x −y", "−x −y"]
        )

    def at_frame(self, frame: int) -> Array:
        first, second, third = (0.5 - np.cos(np.pi * np.clip(frame / FRAMES - move, 0, 1)) / 2 for move in range(3))
        vt, sigma, u = self.moves
        return np.asarray(_part_of(u, third) @ np.diag(1 + second * (sigma - 1)) @ _part_of(vt, first))

    def cloud(self, frame: int) -> Cloud:
        now, (points, colouring) = self.at_frame(frame) / max(float(self.svd.values[0]), 1), self.ball
        values, vectors = np.linalg.eig(self.matrix)
        arrows = [
            (f"{'v' if frame < 2 * FRAMES else 'σu'}{_SUBSCRIPTS[i]}", now @ v) for i, v in enumerate(self.moves[0])
        ]
        arrows += [
            (f"eigenvector, λ = {value.real:.3g}", now @ vector.real)
            for value, vector in zip(values, vectors.T, strict=True)
            if not value.imag
        ]
        arrows = list(dict(arrows).items())  # a repeated eigenvalue is named once
        order = np.arange(len(points))
        return Cloud(
            (points @ now.T).astype(np.float32),
            [""] * len(points),
            order,
            colouring,
            axes="xyz"[: len(now)],
            labelled=order[:0],
            arrows=arrows,
        )

    @cached_property
    def figures(self) -> dict[str, Figure]:
        values = sorted(np.linalg.eigvals(self.matrix).astype(complex).tolist(), key=lambda value: -abs(value))
        texts = [f"{value:.4g}".replace("j", "i") if value.imag else f"{value.real:.4g}" for value in values]
        return {
            "a": self.factored.figures["a"],
            "pairs": listing(("eigenvalue", "σ"), list(zip(texts, self.svd.values.tolist(), strict=True))),
        }

    def explain(self, selection: Selection | None) -> Explanation:
        if selection:
            return super().explain(selection)
        vt, sigma, u = (part.round(12) for part in self.moves)
        steps = [
            step(CAPTIONS[0], f"V^T = {bracketed(vt, 2)}"),
            step(
                CAPTIONS[1] + ", where a negative stretch is a mirror" * bool(sigma[-1] < 0),
                rf"\Sigma = {bracketed(np.diag(sigma), 3)}",
            ),
            step(CAPTIONS[2], f"U = {bracketed(u, 2)}"),
            step(
                "Volume is multiplied by all the stretches. An eigenvector ends on the line where it began",
                rf"\det A = {number(float(sigma.prod()))}",
            ),
        ]
        return Explanation("A = UΣVᵀ", steps)


def _part_of(rotation: Array, share: float) -> Array:
    whole = np.eye(3)
    whole[: len(rotation), : len(rotation)] = rotation
    return np.asarray(Rotation.from_rotvec(share * Rotation.from_matrix(whole).as_rotvec()).as_matrix())[
        : len(rotation), : len(rotation)
    ]
