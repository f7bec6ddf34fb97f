"""The rotation itself, and the scores that it gives."""

import torch
from torch import Tensor

from .settings import Pairing


def pairs(x: Tensor, pairing: Pairing) -> tuple[Tensor, Tensor]:
    """Views of the first and second member of every pair."""
    if pairing == "interleaved":
        return x[..., 0::2], x[..., 1::2]
    half = x.shape[-1] // 2
    return x[..., :half], x[..., half:]


def rotate(x: Tensor, positions: Tensor, frequencies: Tensor, pairing: Pairing) -> Tensor:
    """Turn pair i of x (…, positions, d) by the angle m·θᵢ."""
    angles = positions[:, None] * frequencies  # (positions, d/2); float64 keeps far positions exact
    cos, sin = angles.cos().to(x), angles.sin().to(x)
    turned = x.new_empty(torch.broadcast_shapes(x.shape, (len(positions), 1)))
    (a, b), (turned_a, turned_b) = pairs(x, pairing), pairs(turned, pairing)
    torch.mul(a, cos, out=turned_a).addcmul_(b, sin, value=-1)  # a·cos − b·sin
    torch.mul(a, sin, out=turned_b).addcmul_(b, cos)  # a·sin + b·cos
    return turned


def pair_scores(q: Tensor, k: Tensor, distances: Tensor, frequencies: Tensor, pairing: Pairing) -> Tensor:
    """Each pair's share of (Rₘq)·(Rₙk), from the distance m − n alone: (distances, d/2)."""
    (q_a, q_b), (k_a, k_b) = pairs(q, pairing), pairs(k, pairing)
    angles = distances[:, None] * frequencies
    return (q_a * k_a + q_b * k_b) * angles.cos() + (q_a * k_b - q_b * k_a) * angles.sin()
