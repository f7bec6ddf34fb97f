"""The rotation itself, and the scores that it gives."""

import numpy as np
import torch
from torch import Tensor

from ..devices import CPU, uninitialised
from .settings import Pairing, Precision

_CACHED_CELLS = 1 << 17  # from here on, one head at a time keeps the four passes in the cache


def pairs(x: Tensor, pairing: Pairing) -> tuple[Tensor, Tensor]:
    """Views of the first and second member of every pair."""
    if pairing == "interleaved":
        return x[..., 0::2], x[..., 1::2]
    half = x.shape[-1] // 2
    return x[..., :half], x[..., half:]


def rotate(
    x: Tensor, positions: Tensor, frequencies: Tensor, pairing: Pairing, precision: Precision = "float64"
) -> Tensor:
    """Turn pair i of x (…, positions, d) by the angle m·θᵢ. Only float64 angles stay exact at far positions."""
    dtype = getattr(torch, precision)
    angles = positions.to(dtype)[:, None] * frequencies.to(dtype)  # (positions, d/2)
    cos, sin = angles.cos().to(x), angles.sin().to(x)
    turned = uninitialised(np.broadcast_shapes(x.shape, (len(positions), 1)), x)
    if pairing == "interleaved" and x.itemsize >= 4:  # neighbours lie in memory as complex numbers do
        z, turned_z = (torch.view_as_complex(y.contiguous().unflatten(-1, (-1, 2))) for y in (x, turned))
        torch.mul(z, torch.complex(cos, sin), out=turned_z)
        return turned
    is_large = x.ndim > 2 and x.device.type == "cpu" and x[0].numel() >= _CACHED_CELLS
    for part, turned_part in zip(x, turned, strict=True) if is_large else [(x, turned)]:
        (a, b), (turned_a, turned_b) = pairs(part, pairing), pairs(turned_part, pairing)
        torch.mul(a, cos, out=turned_a).addcmul_(b, sin, value=-1)  # a·cos − b·sin
        torch.mul(a, sin, out=turned_b).addcmul_(b, cos)  # a·sin + b·cos
    return turned


def partners(width: int, pairing: Pairing) -> list[tuple[int, int]]:
    """The two dimensions of each pair."""
    first, second = pairs(torch.arange(width, device=CPU), pairing)
    return list(zip(first.tolist(), second.tolist(), strict=True))


def pair_of(dimension: int, width: int, pairing: Pairing) -> int:
    return dimension // 2 if pairing == "interleaved" else dimension % (width // 2)


def pair_scores(q: Tensor, k: Tensor, distances: Tensor, frequencies: Tensor, pairing: Pairing) -> Tensor:
    """Each pair's share of (Rₘq)·(Rₙk), from the distance m − n alone: (distances, d/2)."""
    (q_a, q_b), (k_a, k_b) = pairs(q, pairing), pairs(k, pairing)
    angles = distances[:, None] * frequencies
    return (q_a * k_a + q_b * k_b) * angles.cos() + (q_a * k_b - q_b * k_a) * angles.sin()
