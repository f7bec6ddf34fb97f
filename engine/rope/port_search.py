"""Finds the rotation that turns one tensor into another.

A rotation keeps each pair's length, which gives away the pairing and the width. The change of each pair's angle from
one position to the next gives its frequency, and the angles that remain give the first position.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ..devices import CPU, seeded
from ..progress import Progress
from .rotation import pairs, rotate
from .settings import Pairing, Precision

_USUAL_BASES = (1e4, 5e5, 1e6, 1e5, 5e4, 1.5e5, 1.6e5, 5e6, 1e7)
_USUAL_HEADS = (256, 192, 128, 96, 80, 64, 32, 16, 8)
_PAIRINGS: tuple[Pairing, ...] = ("half", "interleaved")
_LOW_PRECISIONS: tuple[Precision, ...] = ("bfloat16", "float16")
_ROWS, _POSITIONS = 8, 1024  # that the search reads; the verdict is on all of the data
_NEAR, FARTHEST = 1 << 14, 1 << 21  # offsets
_STRIDE = 1024
_KEEPS_LENGTH = 0.02


@dataclass(frozen=True, eq=False)
class Guess:
    axis: int | None  # of the positions; None if there is only one
    head: int  # width
    start: int
    width: int
    pairing: Pairing
    gain: float
    frequencies: Tensor | None = None  # negative for a rotation the other way round
    measured: Tensor | None = None
    base: float | None = None  # None when the frequencies are a model's, or only measured
    factor: float = 1.0
    is_models: bool = False
    offset: int = 0
    precision: Precision = "float64"
    error: float = math.inf
    tolerance: float = 0.0

    @property
    def fits(self) -> bool:
        return self.error <= self.tolerance

    @property
    def explains(self) -> bool:
        return self.fits and (self.is_models or self.base is not None)

    @property
    def inside(self) -> slice:
        return slice(self.start, self.start + self.width)

    def arranged(self, x: Tensor) -> Tensor:
        """(rows, positions, head width)."""
        heads: Tensor = x.unflatten(-1, (-1, self.head))
        if self.axis is None:
            return heads.reshape(-1, 1, self.head)
        return heads.movedim(self.axis, -2).reshape(-1, x.shape[self.axis], self.head)

    def predict(self, before: Tensor) -> Tensor:
        assert self.frequencies is not None
        places = self.offset + torch.arange(before.shape[1], device=before.device)
        after = before.clone()
        after[..., self.inside] = self.gain * rotate(
            before[..., self.inside], places, self.frequencies, self.pairing, self.precision
        )
        return after

    def judged(self, before: Tensor, after: Tensor, noise: float) -> "Guess":
        """A port's float32 angles drift with position, and that is no fault."""
        drift = 1e-7 * (abs(self.offset) + before.shape[1])
        tolerance = drift + max(
            noise, 0 if self.precision == "float64" else 1.3 * torch.finfo(getattr(torch, self.precision)).eps
        )
        if self.base is None and not self.is_models:
            tolerance = max(tolerance, 3e-3)
        return replace(self, error=float((self.predict(before) - after).norm() / after.norm()), tolerance=tolerance)


def noise_of(after: Tensor) -> float:
    """Values that a short format holds exactly have been through it."""
    short = (dtype for dtype in (torch.bfloat16, torch.float16) if after.to(dtype).to(after).equal(after))
    return next((1.3 * torch.finfo(dtype).eps for dtype in short), 1e-5)


def explain_port(before: Tensor, after: Tensor, models: Sequence[Tensor], progress: Progress) -> Guess | None:
    """The simplest rotation that fits, else the nearest; None if no pairing even keeps the pairs' lengths.

    `models` are frequencies that a config gives.
    """
    noise, shapes = noise_of(after), list(_shapes(before, after))
    tried: list[Guess] = []
    for reach in (_NEAR, FARTHEST):
        for done, shape in enumerate(shapes):
            progress("Trying rotations", done / len(shapes))
            if any(guess.explains and (reach == FARTHEST or guess.head > shape.head) for guess in tried):
                break
            x, y = (_sampled(shape.arranged(values)) for values in (before, after))
            tried += [guess.judged(x, y, noise) for guess in _guesses(shape, x, y, models, reach, noise)]
        if any(guess.explains for guess in tried):
            break
    if not tried:
        return None
    fitting = [guess for guess in tried if guess.explains] or [guess for guess in tried if guess.fits]
    least = min(guess.error for guess in fitting or tried)
    best = min((guess for guess in fitting or tried if guess.error <= 1.5 * least + noise / 10), key=_oddness)
    return best.judged(best.arranged(before), best.arranged(after), noise)


def _oddness(guess: Guess) -> tuple[object, ...]:
    digits = len(f"{guess.base or 0:.7e}".partition("e")[0].rstrip("0"))
    is_usual = guess.is_models or guess.base in _USUAL_BASES
    return guess.precision != "float64", not guess.is_models, not is_usual, guess.factor != 1, digits, guess.error


def _sampled(x: Tensor) -> Tensor:
    """Rows at an even stride could all lie at one position."""
    rows = torch.randperm(len(x), generator=seeded(0), device=CPU)[: max(_ROWS, 64 // x.shape[1])]
    return x[rows.to(x.device), :_POSITIONS]


def _shapes(before: Tensor, after: Tensor) -> Iterator[Guess]:
    """Every way to read the axes and to pair dimensions that keeps the pairs' lengths."""
    last = before.shape[-1]
    axes: list[int | None] = [axis for axis in reversed(range(before.ndim - 1)) if before.shape[axis] > 1]
    for head in dict.fromkeys(width for width in (last, *_USUAL_HEADS) if last % width == 0 and width <= 1024):
        x, y = (values.reshape(-1, head) for values in (before, after))
        picked = torch.linspace(0, len(x) - 1, min(len(x), 509), device=x.device).long()
        x, y = x[picked], y[picked]
        changed = (x != y).any(0).nonzero()[:, 0].tolist() or [0]
        exact = {changed[-1] // 2 * 2 + 2, head - changed[0] // 2 * 2}
        widths = {head, head // 2, head // 4, 3 * head // 4, *exact, *range(8, head, 8)}
        for width in sorted((width for width in widths if width and width % 2 == 0 and width <= head), reverse=True):
            for start in {0, head - width}:
                if not start <= changed[0] <= changed[-1] < start + width:
                    continue
                for pairing in _PAIRINGS:
                    given, turned = (torch.hypot(*pairs(z[:, start : start + width], pairing)) for z in (x, y))
                    gain = float(turned.norm() / given.norm())
                    if (turned - gain * given).norm() < _KEEPS_LENGTH * turned.norm():
                        gain = 1.0 if abs(gain - 1) < 2e-3 else gain
                        yield from (Guess(axis, head, start, width, pairing, gain) for axis in (*axes, None))


def _guesses(shape: Guess, x: Tensor, y: Tensor, models: Sequence[Tensor], reach: int, noise: float) -> Iterator[Guess]:
    given, turned = (torch.complex(*pairs(z[..., shape.inside], shape.pairing)) for z in (x, y))
    turns = (turned * given.conj()).sum(0)  # (positions, pairs); its angle is the rotation's
    if turns.abs().sum() < (1 - _KEEPS_LENGTH) * (turned * given).abs().sum():  # the rows do not turn alike
        yield replace(shape, frequencies=x.new_zeros(shape.width // 2))
        return
    exponents = -2 * torch.arange(shape.width // 2, dtype=x.dtype, device=x.device) / shape.width
    laws = [(base, 1.0) for base in _USUAL_BASES]
    sign, guesses = 1.0, []
    if len(turns) > 1:
        shape = replace(shape, measured=(measured := _frequencies_in(turns)))
        if float(measured.abs().max()) < 1e-4:  # nothing turns along this axis
            return
        sign = math.copysign(1, float(measured[0]))
        laws = [*_laws_near(sign * measured, exponents, len(turns) / noise), *(laws if reach == _NEAR else ())]
        guesses.append(replace(shape, frequencies=measured))
    guesses += [
        replace(shape, frequencies=sign * base**exponents / factor, base=base, factor=factor)
        for base, factor in dict.fromkeys(laws)
    ]
    guesses += [replace(shape, frequencies=sign * own, is_models=True) for own in models if len(own) == len(exponents)]
    for guess in guesses:
        assert guess.frequencies is not None
        yield (guess := replace(guess, offset=_offset_in(turns, guess.frequencies, reach)))
        if reach == _NEAR and (guess.is_models or guess.base in _USUAL_BASES):
            yield from (
                replace(guess, precision=low, offset=offset) for low in _LOW_PRECISIONS for offset in {0, guess.offset}
            )


def _frequencies_in(turns: Tensor) -> Tensor:
    """Each longer lag refines what the shorter ones found."""
    theta, lag = turns.real.new_zeros(turns.shape[1]), 1
    while lag == 1 or lag <= 0.7 * len(turns):
        theta += ((turns[lag:] * turns[:-lag].conj()).sum(0) * torch.exp(-1j * lag * theta)).angle() / lag
        lag *= 2
    return theta


def _laws_near(theta: Tensor, exponents: Tensor, sharpness: float) -> list[tuple[float, float]]:
    """Roundings of the base and the linear factor from a line through ln θ, weighted by how well each θ is known."""
    weights = (theta * sharpness).clamp(0, 1e4).square()
    logs, total = theta.clamp(min=1e-300).log(), weights.sum()
    centred = exponents - weights @ exponents / total
    slope = float(weights @ (centred * logs) / (weights @ centred.square()))
    if not 0 < slope < 40:
        return []
    factor = math.exp(min(-float(weights @ (logs - slope * exponents) / total), 40))
    factors = {1.0} if abs(factor - 1) < 0.01 else {float(f"{factor:.{digits}g}") for digits in (2, 5)}
    return [(float(f"{math.exp(slope):.{digits}g}"), factor) for digits in (1, 2, 3, 5, 7) for factor in factors]


def _offset_in(turns: Tensor, theta: Tensor, reach: int) -> int:
    """The first position whose angles best match, over all offsets at once as a product of coarse and fine steps."""

    def unwinding(places: Tensor) -> Tensor:
        return torch.exp(-1j * places[:, None] * theta)

    stride = _STRIDE if reach > _NEAR else 128
    left = (turns * unwinding(torch.arange(len(turns), device=theta.device))).sum(0)
    coarse, fine = torch.arange(-_STRIDE, reach, stride, device=theta.device), torch.arange(stride, device=theta.device)
    return int(((left * unwinding(coarse)) @ unwinding(fine).T).real.argmax()) - _STRIDE
