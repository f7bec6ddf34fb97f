"""A query and a key, and the rotation that a position gives them."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from ..matrix import Axis, Matrix, limits_of
from .rotation import pair_scores, pairs, rotate
from .settings import Pairing

_BAND = 1 << 14  # distances at a time
_WINDOW = 512


@dataclass(frozen=True)
class Rotor:
    q: Tensor  # (d,)
    k: Tensor  # (d,)
    frequencies: Tensor  # (d/2,)
    gain: float  # the attention factor, which lengthens both vectors
    pairing: Pairing

    def turned(self, x: Tensor, positions: Tensor) -> Tensor:
        return self.gain * rotate(x, positions, self.frequencies, self.pairing)  # (positions, d)

    def scores(self, m: Tensor, n: Tensor) -> Tensor:
        """(Rₘq)·(Rₙk) for every m and n."""
        return self.turned(self.q, m) @ self.turned(self.k, n).T

    def pair_scores(self, distances: Tensor) -> Tensor:
        return self.gain**2 * pair_scores(self.q, self.k, distances, self.frequencies, self.pairing)

    def score_at(self, distances: range) -> Tensor:
        """The score at each distance m − n."""
        every = torch.arange(distances.start, distances.stop, device=self.q.device)
        return torch.cat([self.pair_scores(band).sum(1) for band in every.split(_BAND)])

    def arrows(self, m: int, n: int) -> Tensor:
        """Each pair of Rₘq and of Rₙk as a point in its plane: (2, d/2, 2)."""
        place = torch.tensor([m, n], device=self.q.device)
        return torch.stack(pairs(self.turned(torch.stack([self.q, self.k]), place), self.pairing), dim=-1)

    def score_matrix(self, length: int, rows: str, columns: str, quantity: str) -> Matrix:
        def block(down: slice, across: slice) -> Tensor:
            return self.scores(*(torch.arange(*side.indices(length), device=self.q.device) for side in (down, across)))

        near = min(length, _WINDOW)
        low, reach = limits_of(self.score_at(range(1 - near, near)))
        low = low if near == length else -reach  # farther scores may be negative
        axes = Axis(rows, length), Axis(columns, length)
        return Matrix(quantity, *axes, block, (low, reach), quantity, diagonals=self.score_at)

    def matrix_at(self, position: int) -> Matrix:
        """R, block-diagonal once each pair's dimensions are side by side."""
        width, place = len(self.q), torch.tensor([position], device=self.q.device)

        def block(down: slice, across: slice) -> Tensor:
            units = one_hot(torch.arange(width, device=place.device)[across], width).to(self.q)
            return rotate(units[:, None], place, self.frequencies, self.pairing)[:, 0, down].T

        return Matrix("R", Axis("dimension out", width), Axis("dimension in", width), block, (-1, 1), "entry")


def window_around(centre: int, low: int, high: int, device: torch.device, size: int = _WINDOW) -> Tensor:
    """Whole numbers from low to below high: all, or as many as a plot can show. It moves only in steps."""
    if high - low > 2 * size:
        start = max(round(centre / size) * size - size, low)
        low, high = start, min(start + 2 * size, high)
    return torch.arange(low, high, device=device)


def telling_pair(rotor: Rotor, length: int) -> int:
    """The one that comes nearest to four turns over the length."""
    return int((rotor.frequencies * length / (4 * math.tau)).log().abs().argmin())
