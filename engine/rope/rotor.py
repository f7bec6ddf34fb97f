"""A query and a key, and the rotation that a position gives them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from .rotation import pair_scores, pairs, rotate
from .settings import Pairing

_BAND = 1 << 14  # distances at a time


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
