"""How fast each pair turns, under each scheme for stretching the context."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from ..errors import InputError


@dataclass(frozen=True)
class Scheme:
    rope_type: str
    width: int  # rotated dimensions
    base: float
    context: int = 0  # max_position_embeddings
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def number(self, key: str, default: float | None = None) -> float:
        """A positive parameter."""
        value = self.parameters.get(key)
        return positive(key, default if value is None else value)

    @property
    def trained_context(self) -> float:
        return self.number("original_max_position_embeddings", self.context)

    def stretched(self, rope_type: str, factor: float, trained: float) -> "Scheme":
        """The same pairs under another scheme, with that scheme's usual parameters."""
        usual = {"factor": factor, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
        return Scheme(rope_type, self.width, self.base, round(trained), usual)


def positive(key: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e100:
        raise InputError(f"{key} must be a positive number, and it is {value!r}")
    return value if value < 2**53 else float(value)  # torch takes no longer whole number


def inverse_frequencies(scheme: Scheme, length: int, device: torch.device) -> tuple[Tensor, float]:
    """θᵢ in radians per position, (d/2,) float64, and the factor by which q and k are lengthened."""
    if str(scheme.rope_type) not in _SCALINGS:
        raise InputError(f"rope_type {scheme.rope_type!r} is not one of {', '.join(_SCALINGS)}")
    pair = torch.arange(scheme.width // 2, dtype=torch.float64, device=device)
    theta = scheme.base ** (-2 * pair / scheme.width)
    return _SCALINGS[scheme.rope_type](scheme, theta, pair, length)


def _default(scheme: Scheme, theta: Tensor, pair: Tensor, length: int) -> tuple[Tensor, float]:
    return theta, 1.0


def _linear(scheme: Scheme, theta: Tensor, pair: Tensor, length: int) -> tuple[Tensor, float]:
    """Every pair slows by the same factor."""
    return theta / scheme.number("factor"), 1.0


def _dynamic(scheme: Scheme, theta: Tensor, pair: Tensor, length: int) -> tuple[Tensor, float]:
    """Past the context, the base grows so that the slowest pair takes the whole stretch."""
    stretch = 1 + scheme.number("factor") * (max(length / scheme.context, 1) - 1)
    return theta / stretch ** (pair / max(len(pair) - 1, 1)), 1.0


def _llama3(scheme: Scheme, theta: Tensor, pair: Tensor, length: int) -> tuple[Tensor, float]:
    """Pairs that turned often in training keep their speed; those that hardly turned slow down."""
    turns = scheme.trained_context * theta / math.tau
    few, many = scheme.number("low_freq_factor"), scheme.number("high_freq_factor")
    if many <= few:
        raise InputError(f"high_freq_factor ({many:g}) must be above low_freq_factor ({few:g})")
    kept = ((turns - few) / (many - few)).clamp(0, 1)
    return torch.lerp(theta / scheme.number("factor"), theta, kept), 1.0


def _yarn(scheme: Scheme, theta: Tensor, pair: Tensor, length: int) -> tuple[Tensor, float]:
    """As Llama 3, but blending by pair number, and with q and k lengthened."""
    factor = scheme.number("factor", scheme.context / scheme.trained_context)
    first, last = (
        len(pair) * math.log(scheme.trained_context / (math.tau * turns), scheme.base)
        for turns in (scheme.number("beta_fast", 32), scheme.number("beta_slow", 1))
    )
    if scheme.parameters.get("truncate", True):
        first, last = math.floor(first), math.ceil(last)
    first, last = max(first, 0), min(last, scheme.width - 1)
    slowed = ((pair - first) / (last - first or 1e-3)).clamp(0, 1)

    growth = 0.1 * math.log(max(factor, 1))
    gain = 1 + growth
    if scheme.parameters.get("mscale") and scheme.parameters.get("mscale_all_dim"):
        gain = (1 + growth * scheme.number("mscale")) / (1 + growth * scheme.number("mscale_all_dim"))
    return torch.lerp(theta, theta / factor, slowed), scheme.number("attention_factor", gain)


def _longrope(scheme: Scheme, theta: Tensor, pair: Tensor, length: int) -> tuple[Tensor, float]:
    """Each pair has a searched factor of its own, from one list for short texts and one for long."""
    key = "long_factor" if length > scheme.trained_context else "short_factor"
    listed = scheme.parameters.get(key)
    if not isinstance(listed, list) or len(listed) != len(pair):
        raise InputError(f"{key} must list {len(pair)} numbers, one for each pair")
    stretch = max(scheme.number("factor", scheme.context / scheme.trained_context), 1)
    gain = math.sqrt(1 + math.log(stretch, scheme.trained_context))
    factors = theta.new_tensor([positive(key, factor) for factor in listed])
    return theta / factors, scheme.number("attention_factor", gain)


_SCALINGS = {
    "default": _default,
    "linear": _linear,
    "dynamic": _dynamic,
    "llama3": _llama3,
    "yarn": _yarn,
    "longrope": _longrope,
}
