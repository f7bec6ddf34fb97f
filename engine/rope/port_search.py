"""Finds the rotation that turns one tensor into another.

A rotation keeps each pair's length, which gives away the pairing and the width. The change of each pair's angle from
one position to the next gives its frequency, and the angles that remain give the first position.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, get_args

import torch
from torch import Tensor

from ..devices import CPU, seeded
from ..progress import Progress
from .rotation import pairs, rotate
from .settings import Pairing, Precision

_USUAL_BASES = (1e4, 5e5, 1e6, 1e5, 5e4, 1.5e5, 1.6e5, 5e6, 1e7)
_USUAL_HEADS = (256, 192, 128, 96, 80, 64, 32, 16, 8)
_LAYOUTS: tuple[tuple[Pairing, Pairing], ...] = (
    ("half", "half"),
    ("interleaved", "interleaved"),
    ("interleaved", "half"),
)
_LOW_PRECISIONS: tuple[Precision, ...] = ("bfloat16", "float16")
Rounded = Literal["angles", "frequencies", "cos and sin"]
Expected = Callable[[int], Tensor]  # a model's frequencies at a length
_ROWS, _POSITIONS = 8, 1024  # that the search reads; the verdict is on all of the data
_NEAR, FARTHEST = 1 << 14, 1 << 21  # offsets
_STRIDE = 1024
_KEEPS_LENGTH = 0.02


@dataclass(frozen=True, eq=False)
class Guess:
    axis: int | None  # of the positions; None if there is only one
    count: int  # of the positions
    head: int  # width
    start: int
    width: int
    pairing: Pairing
    gain: float
    regroups: bool = False  # writes interleaved pairs out as halves, as DeepSeek's code does
    frequencies: Tensor | None = None  # negative for a rotation the other way round
    measured: Tensor | None = None
    base: float | None = None  # None when the frequencies are a model's, or only measured
    factor: float = 1.0
    length: int | None = None  # for which a model's scheme gives these frequencies
    offset: int = 0
    precision: Precision = "float64"
    rounded: Rounded = "angles"  # what has that precision
    error: float = math.inf
    tolerance: float = 0.0

    @property
    def fits(self) -> bool:
        return self.error <= self.tolerance

    @property
    def is_models(self) -> bool:
        return self.length is not None

    @property
    def written(self) -> Pairing:
        return "half" if self.regroups else self.pairing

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
        after, dtype = before.clone(), getattr(torch, self.precision)
        if self.frequencies is None:
            return after
        places = self.offset + torch.arange(before.shape[1], device=before.device)
        theta = self.frequencies.to(dtype) if self.rounded == "frequencies" else self.frequencies
        turned = rotate(
            before[..., self.inside],
            places,
            theta,
            self.pairing,
            self.precision if self.rounded == "angles" else "float64",
        )
        for written, side in zip(
            pairs(after[..., self.inside], self.written), pairs(turned, self.pairing), strict=True
        ):
            written.copy_(self.gain * side)
        return after

    def judged(self, before: Tensor, after: Tensor, noise: float) -> "Guess":
        """By the worst vector. A port's float32 angles drift with position, and that is no fault."""
        if self.precision != "float64" and self.rounded != "frequencies":
            noise = max(noise, _noise_in(getattr(torch, self.precision)))
        if self.base is None and not self.is_models:
            noise = max(noise, 3e-3)
        lengths = after.norm(dim=2)
        error = ((self.predict(before) - after).norm(dim=2) / lengths.clamp(min=0.1 * float(lengths.mean()))).max()
        return replace(self, error=float(error), tolerance=noise + 1e-7 * (abs(self.offset) + before.shape[1]))


def _noise_in(dtype: torch.dtype) -> float:
    return 1.1 * torch.finfo(dtype).eps


def noise_of(after: Tensor) -> float:
    """Values that a short format holds exactly have been through it."""
    short = (dtype for dtype in (torch.bfloat16, torch.float16) if after.to(dtype).to(after).equal(after))
    return next((_noise_in(dtype) for dtype in short), 1e-5)


def explain_port(before: Tensor, after: Tensor, expected: Expected | None, progress: Progress) -> Guess | None:
    """The simplest rotation that fits, else the nearest; None if no pairing even keeps the pairs' lengths."""
    noise = noise_of(after)
    shapes = list(_shapes(before, after, noise))
    tried: list[Guess] = []
    for reach in (_NEAR, FARTHEST):
        for done, shape in enumerate(shapes):
            progress("Trying rotations", done / len(shapes))
            if any(guess.explains and (reach == FARTHEST or guess.head > shape.head) for guess in tried):
                break
            x, y = (_sampled(shape.arranged(values)) for values in (before, after))
            tried += [guess.judged(x, y, noise) for guess in _guesses(shape, x, y, expected, reach, noise)]
        if any(guess.explains for guess in tried):
            break
    if not tried:
        return next(iter(shapes), None)
    fitting = [guess for guess in tried if guess.explains] or [guess for guess in tried if guess.fits]
    least = min(guess.error for guess in fitting or tried)
    best = min((guess for guess in fitting or tried if guess.error <= 1.5 * least + noise / 10), key=_oddness)
    return best.judged(best.arranged(before), best.arranged(after), noise)


def _oddness(guess: Guess) -> tuple[object, ...]:
    digits = len(f"{guess.base or 0:.7e}".partition("e")[0].rstrip("0"))
    is_usual = guess.is_models or guess.base in _USUAL_BASES
    return (
        guess.precision != "float64",
        guess.rounded == "angles",
        not guess.is_models,
        not is_usual,
        guess.factor != 1,
        digits,
        guess.error,
    )


def _sampled(x: Tensor) -> Tensor:
    """Rows at an even stride could all lie at one position."""
    rows = torch.randperm(len(x), generator=seeded(0), device=CPU)[: max(_ROWS, 64 // x.shape[1])]
    return x[rows.to(x.device), :_POSITIONS]


def _shapes(before: Tensor, after: Tensor, noise: float) -> Iterator[Guess]:
    """Every way to read the axes and to pair dimensions that keeps the pairs' lengths."""
    last = before.shape[-1]
    axes: list[int | None] = [axis for axis in reversed(range(before.ndim - 1)) if before.shape[axis] > 1]
    for head in dict.fromkeys(width for width in (last, *_USUAL_HEADS) if last % width == 0 and width <= 1024):
        x, y = (values.reshape(-1, head) for values in (before, after))
        picked = torch.linspace(0, len(x) - 1, min(len(x), 509), device=x.device).long()
        x, y = x[picked], y[picked]
        changed = ((x - y).abs() > noise / 2 * x.abs() + 1e-7 * (noise > 1e-5)).any(0).nonzero()[:, 0].tolist() or [0]
        exact = {changed[-1] // 2 * 2 + 2, head - changed[0] // 2 * 2}
        widths = {head, head // 2, head // 4, 3 * head // 4, *exact, *range(8, head, 8)}
        for width in sorted((width for width in widths if width and width % 2 == 0 and width <= head), reverse=True):
            for start in {0, head - width}:
                if not start <= changed[0] <= changed[-1] < start + width:
                    continue
                for pairing, written in _LAYOUTS:
                    given, turned = (
                        torch.hypot(*pairs(z[:, start : start + width], way)) for z, way in ((x, pairing), (y, written))
                    )
                    gain = float(turned.norm() / given.norm())
                    if (turned - gain * given).norm() < _KEEPS_LENGTH * turned.norm():
                        gain = 1.0 if abs(gain - 1) < min(2e-3, max(noise, 1e-3)) else gain
                        yield from (
                            Guess(
                                axis,
                                1 if axis is None else before.shape[axis],
                                head,
                                start,
                                width,
                                pairing,
                                gain,
                                pairing != written,
                            )
                            for axis in (*axes, None)
                        )


def _guesses(
    shape: Guess, x: Tensor, y: Tensor, expected: Expected | None, reach: int, noise: float
) -> Iterator[Guess]:
    given, turned = (
        torch.complex(*pairs(z[..., shape.inside], way)) for z, way in ((x, shape.pairing), (y, shape.written))
    )
    turns = (turned * given.conj()).sum(0)  # (positions, pairs); its angle is the rotation's
    if turns.abs().sum() < (1 - _KEEPS_LENGTH) * (turned * given).abs().sum():  # the rows do not turn alike
        return

    def placed(theta: Tensor, **law: Any) -> Guess:
        return replace(shape, frequencies=theta, offset=_offset_in(turns, theta, reach), **law)

    exponents = -2 * torch.arange(shape.width // 2, dtype=x.dtype, device=x.device) / shape.width
    laws, sign, guesses = [(base, 1.0) for base in _USUAL_BASES], 1.0, []
    if len(turns) > 1:
        shape = replace(shape, measured=(measured := _frequencies_in(turns)))
        if float(measured.abs().max()) < 1e-4:  # nothing turns along this axis
            return
        sign = math.copysign(1, float(measured[0]))
        laws = [*_laws_near(sign * measured, exponents, len(turns) / noise), *(laws if reach == _NEAR else ())]
        guesses.append(placed(measured))
    if expected and len(expected(1)) == len(exponents):
        ends = [shape.count + max(guess.offset, 0) for guess in guesses]
        distinct = {tuple(expected(length).tolist()): length for length in (FARTHEST, 1, shape.count, *ends)}
        guesses += [placed(sign * expected(length), length=length) for length in distinct.values()]
    guesses += [
        placed(sign * base**exponents / factor, base=base, factor=factor) for base, factor in dict.fromkeys(laws)
    ]
    for guess in guesses:
        yield guess
        if reach == _NEAR and (guess.is_models or guess.base in _USUAL_BASES):
            for low, part, offset in product(_LOW_PRECISIONS, get_args(Rounded), {0, guess.offset}):
                yield replace(guess, precision=low, rounded=part, offset=offset)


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
