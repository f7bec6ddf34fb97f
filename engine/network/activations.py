"""Activation functions, with their derivatives written out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

_ROOT_HALF, _ROOT_2_OVER_PI, _CUBIC, _QUICK = math.sqrt(0.5), math.sqrt(2 / math.pi), 0.044715, 1.702


def _phi(z: Tensor) -> Tensor:
    return (1 + torch.erf(_ROOT_HALF * z)) / 2


def _gate(z: Tensor) -> Tensor:
    return torch.tanh(_ROOT_2_OVER_PI * (z + _CUBIC * z**3))


def _gelu_tanh_slope(z: Tensor, h: Tensor) -> Tensor:
    gate = _gate(z)
    return (1 + gate + z * (1 - gate**2) * _ROOT_2_OVER_PI * (1 + 3 * _CUBIC * z**2)) / 2


def _swish_slope(z: Tensor) -> Tensor:
    gate = z.sigmoid()
    return gate * (1 + z * (1 - gate))


def _sinc(x: Tensor) -> Tensor:
    """sin(x)/x, and 1 at 0."""
    return torch.where(x == 0, 1, x.sin() / x)


# Each has f(z), f′ from z and f(z), and f in LaTeX.
_PLAIN: dict[str, tuple[Callable[[Tensor], Tensor], Callable[[Tensor, Tensor], Tensor], str]] = {
    "none": (lambda z: z, lambda z, h: torch.ones_like(z), "z"),
    "relu": (torch.relu, lambda z, h: h.sign(), r"\max(z, 0)"),
    "tanh": (torch.tanh, lambda z, h: 1 - h * h, r"\tanh z"),
    "sigmoid": (torch.sigmoid, lambda z, h: h * (1 - h), r"\sigma(z)"),
    "gelu": (
        lambda z: z * _phi(z),
        lambda z, h: _phi(z) + z * torch.exp(-z * z / 2) * _ROOT_2_OVER_PI / 2,
        r"z\,\Phi(z)",
    ),
    "gelu-tanh": (lambda z: z * (1 + _gate(z)) / 2, _gelu_tanh_slope, r"z\,(1 + \tanh(0.798\,(z + 0.0447 z^3)))/2"),
    "gelu-sigmoid": (
        lambda z: z * (_QUICK * z).sigmoid(),
        lambda z, h: _swish_slope(_QUICK * z),
        r"z\,\sigma(1.702 z)",
    ),
    "swish": (lambda z: z * z.sigmoid(), lambda z, h: _swish_slope(z), r"z\,\sigma(z)"),
    "sine": (torch.sin, lambda z, h: z.cos(), r"\sin z"),
}


COLOURS = {
    name: at
    for at, name in enumerate(
        ("relu", "tanh", "sigmoid", "gelu", "swish", "sine", "snake", "gelu-tanh", "gelu-sigmoid")
    )
}


@dataclass(frozen=True)
class Activation:
    name: str
    alpha: float = 1.0  # these three are Snake's
    frequencies: int = 1
    learns: bool = False

    @property
    def formula(self) -> str:
        if self.name != "snake":
            return _PLAIN[self.name][2]
        if self.frequencies == 1:
            return r"z + \sin^2(\alpha z)/\alpha"
        return rf"z + \frac{{1}}{{{self.frequencies}}}\sum_k \sin^2(k\alpha z)/(k\alpha)"

    @property
    def gain(self) -> float:
        """Of the first weights' variance: an activation that drops half its input needs twice as much."""
        return 2.0 if self.name in ("relu", "swish") or self.name.startswith("gelu") else 1.0

    def __call__(self, z: Tensor, alpha: Tensor | None = None) -> Tensor:
        if self.name != "snake":
            return _PLAIN[self.name][0](z)
        return z + z * self._mean(z, alpha, lambda k, angle: angle.sin() * _sinc(angle))  # no 0/0 as α → 0

    def slope(self, z: Tensor, h: Tensor, alpha: Tensor | None = None) -> Tensor:
        if self.name != "snake":
            return _PLAIN[self.name][1](z, h)
        return 1 + self._mean(z, alpha, lambda k, angle: (2 * angle).sin())

    def slope_in_alpha(self, z: Tensor, alpha: Tensor) -> Tensor:
        return z * z * self._mean(z, alpha, lambda k, angle: k * (2 * _sinc(2 * angle) - _sinc(angle) ** 2))

    def _mean(self, z: Tensor, alpha: Tensor | None, term: Callable[[int, Tensor], Tensor]) -> Tensor:
        angle = z * (self.alpha if alpha is None else alpha)
        if self.frequencies == 1:
            return term(1, angle)
        return torch.stack([term(k, k * angle) for k in range(1, self.frequencies + 1)]).mean(0)
