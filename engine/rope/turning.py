"""The rotation view: a seeded q and k turning with their positions."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ..explanation import Explanation, Selection, number, step
from ..figures import Chart, Figure, series
from ..matrix import Matrix
from ..runs import Animation
from .explain import explain_entry, explain_pair, explain_score
from .result import RopeResult
from .rotation import pair_of, pairs, rotate
from .rotor import telling_pair, window_around
from .sinusoids import encoder_for, encoding

_MOST_TURNS = 12  # of the helix
_POINTS_PER_TURN = 32


@dataclass(frozen=True)
class Helix:
    pair: int
    span: tuple[int, int]  # of positions
    curves: Tensor  # (2, points, 3), of q and of k: along the span from −1 to 1, then the pair scaled to length 1
    tips: Tensor  # (2, 3), at m and at n


@dataclass(frozen=True)
class Turning(RopeResult):
    scores: Matrix

    @property
    def caption(self) -> str:
        return f"{super().caption} · seeded q and k"

    def positions(self, shift: int = 0) -> tuple[int, int]:
        return self.settings.query_position + shift, self.settings.key_position + shift

    def pair_for(self, selection: Selection | None) -> int | None:
        if selection and selection.item == "matrix":
            return pair_of(selection.row, len(self.rotor.q), self.rotor.pairing)
        return selection.row if selection and selection.item == "pair" else None

    def helix(self, pair: int | None, shift: int = 0) -> Helix:
        """Positions are taken from the span's start before anything is rounded, so far ones draw as well as near."""
        rotor, length, (m, n) = self.rotor, self.setup.length, self.positions(shift)
        pair = telling_pair(rotor, length) if pair is None else pair
        theta = rotor.frequencies[pair, None]
        size = min(length - 1, math.ceil(_MOST_TURNS * math.tau / float(theta)))
        start = min(m // size * size, length - 1 - size)
        count = max(2, min(round(_POINTS_PER_TURN * size * float(theta) / math.tau), _POINTS_PER_TURN * _MOST_TURNS))
        places = torch.cat(
            [
                torch.linspace(start, start + size, count, dtype=theta.dtype, device=theta.device),
                theta.new_tensor([m, n]),
            ]
        )
        vectors = torch.stack([side[:, pair] for side in pairs(torch.stack([rotor.q, rotor.k]), rotor.pairing)], dim=1)
        turned = rotate((vectors / vectors.norm(dim=1).max())[:, None], places, theta, "half")  # (2, places, 2)
        points = torch.cat([(2 * (places - start) / size - 1).expand(2, -1)[..., None], turned], dim=2)
        return Helix(pair, (start, start + size), points[:, :-2], torch.stack([points[0, -2], points[1, -1]]))

    def facts(self) -> dict[str, Any]:
        (m, n), frequencies = self.positions(), self.rotor.frequencies
        added = self._slid(n)[2]
        return {
            "distance": m - n,
            "score": float(self.rotor.score_at(range(m - n, m - n + 1))),
            "added_range": [float(added.min()), float(added.max())],
            "degrees_apart": ((m - n) * frequencies).rad2deg().tolist(),
            "slowest_turns": float(frequencies.min()) * (self.setup.length - 1) / math.tau,
        }

    def figures(self, selection: Selection | None = None) -> dict[str, Figure]:
        return {"scores": self.scores, "distance": self._by_distance}

    def moving_figures(self, shift: int) -> dict[str, Figure]:
        """Those that change as m and n slide."""
        m, n = self.positions(shift)
        keys, rotated, added = self._slid(n)
        lines = (series("RoPE", keys, rotated), series("sinusoids added", keys, added))
        marker = (n, float(rotated[n - int(keys[0])]))
        sliding = Chart(f"key position n, with m − n = {m - n:,}", "score", lines, marker=marker)
        return {"sliding": sliding, "matrix": self.rotor.matrix_at(m)}

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        m, n = self.positions(step)
        if selection and selection.item == "sliding":
            return self._explain_added(selection.row + m - n, selection.row)
        if selection and selection.item == "matrix":
            return explain_entry(self.rotor, m, selection.row, selection.column)
        pair = self.pair_for(selection)
        return explain_score(self.rotor, m, n) if pair is None else explain_pair(self.rotor, pair, m, n)

    def holds(self, selection: Selection) -> bool:
        m, n = self.positions()
        if selection.item == "sliding":
            return max(n - m, 0) <= selection.row < self.setup.length - max(m - n, 0)
        size = {"pair": len(self.rotor.frequencies), "matrix": len(self.rotor.q)}.get(selection.item, 0)
        return max(selection.row, selection.column) < size

    def runs(self) -> list[Animation]:
        return [self.animation]

    @property
    def animation(self) -> Animation:
        room = self.setup.length - 1 - max(self.positions())
        return Animation((self.positions(), self.setup.length), "Sliding m and n together", room, 0.08)

    @cached_property
    def _by_distance(self) -> Chart:
        (m, n), length = self.positions(), self.setup.length
        distances = window_around(m - n, 1 - length, length, self.device)
        scores = self.rotor.pair_scores(distances).sum(1)
        marker = (m - n, float(scores[m - n - int(distances[0])]))
        return Chart("distance m − n", "score", [series("", distances, scores)], marker=marker)

    def _slid(self, around: int) -> tuple[Tensor, Tensor, Tensor]:
        """Key positions, and the score at each with the query as far away as now: rotated, and with sinusoids added."""
        rotor, (m, n) = self.rotor, self.positions()
        keys = window_around(around, max(n - m, 0), self.setup.length - max(m - n, 0), self.device, 128)
        rotated = (rotor.turned(rotor.q, keys + m - n) * rotor.turned(rotor.k, keys)).sum(1)
        waves = encoder_for(rotor.frequencies, rotor.pairing)
        return keys, rotated, ((rotor.q + encoding(waves, keys + m - n)) * (rotor.k + encoding(waves, keys))).sum(1)

    def _explain_added(self, m: int, n: int) -> Explanation:
        rotor = self.rotor
        at_m, at_n = encoding(encoder_for(rotor.frequencies, rotor.pairing), torch.tensor([m, n], device=self.device))
        plain, mixed, both = float(rotor.q @ rotor.k), float(rotor.q @ at_n + at_m @ rotor.k), float(at_m @ at_n)
        return Explanation(
            f"Sinusoids added, at m = {m:,} and n = {n:,}",
            [
                step(
                    "Add each position's encoding, then multiply out",
                    rf"(q + p_m)\cdot(k + p_n) = {number(plain + mixed + both, 6)}",
                ),
                step("No position", rf"q\cdot k = {number(plain)}"),
                step("The distance alone", rf"p_m\cdot p_n = {number(both)}"),
                step("Each position by itself: this is what moves", rf"q\cdot p_n + p_m\cdot k = {number(mixed)}"),
            ],
        )
