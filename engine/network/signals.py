"""Periodic signals, their period, and their Fourier series."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import scipy.optimize

from ..errors import InputError
from ..preview import Preview
from ..readers.words import Array
from .data import Rows

_PERIODS, _SAMPLES_PER_PERIOD = 8, 64
_LEAST, _MOST = 32, 4096  # samples in an automatic part
_LOOKED_AT = 1 << 14


@dataclass(frozen=True, eq=False)
class Signal:
    values: Array
    name: str
    rate: int = 0  # samples a second, if that is known
    start: int = 0  # in the whole, of which this may be a part
    understood: Mapping[str, Any] = field(default_factory=dict)
    preview: Preview | None = None
    notes: tuple[str, ...] = ()

    @property
    def times(self) -> Array:
        places = np.arange(self.start, self.start + len(self.values))
        return 1000 * places / self.rate if self.rate else places

    @property
    def time_title(self) -> str:
        return "time, ms" if self.rate else "sample"

    def part(self, start: int | None, length: int | None) -> Self:
        if start is None:
            swings = np.abs(self.values - np.median(self.values[:_LOOKED_AT]))
            onset = int((swings > 0.1 * swings.max()).argmax())
            start = onset if _LEAST < onset < len(swings) - 2 * _LEAST else 0
        if len(rest := self.values[start:]) < _LEAST:
            raise InputError(f"a signal needs {_LEAST} samples, and there are {len(rest)} from sample {start:,} on")
        if length is None:
            length = int(np.clip(round(_PERIODS * period_of(rest[:_LOOKED_AT])), 2 * _LEAST, _MOST))
        return replace(self, values=rest[:length].astype(np.float64), start=start)

    def rows(self, kept: slice) -> Rows:
        """Time is scaled so that the strongest period among the kept samples is 2π, for every network alike."""
        places = np.arange(len(self.values))
        spread = float(places[kept].std()) * 2 * np.pi / period_of(self.values[kept])
        x = self.times[:, None].astype(np.float64)
        return Rows(
            x,
            self.values,
            None,
            "samples",
            [self.time_title],
            self.name,
            spread=spread,
            understood=self.understood,
            preview=self.preview,
        )


def generated(name: str) -> Signal:
    turns = np.arange(_PERIODS * _SAMPLES_PER_PERIOD) / _SAMPLES_PER_PERIOD
    sine = np.sin(2 * np.pi * turns)
    shapes = {
        "sine": sine,
        "two tones": sine + 0.5 * np.sin(6 * np.pi * turns + 1),
        "square": 1 - 2.0 * (turns % 1 >= 0.5),
        "sawtooth": 2 * (turns % 1) - 1,
        "trend": sine + 0.4 * turns,
    }
    return Signal(shapes[name], name)


def period_of(values: Array) -> float:
    """In samples: of the strongest frequency, once a straight line is taken out."""
    places = np.arange(len(values))
    if not np.ptp(values):
        raise InputError("this part of the signal never changes; start at another sample")
    level = values - np.polyval(np.polyfit(places, values, 1), places)
    power = np.abs(np.fft.rfft(level * np.hanning(len(level)), 16 * len(level)))
    return 16 * len(level) / (16 + int(power[16:].argmax()))


def fourier_series(values: Array, kept: slice, harmonics: int) -> tuple[Array, float]:
    """The least-squares series through the kept samples, at every sample, and its period."""
    places = np.arange(len(values))

    def fitted(period: float) -> Array:
        angles = 2 * np.pi / period * np.outer(places, np.arange(1, min(harmonics, max(int(period / 2), 1)) + 1))
        terms = np.column_stack([np.ones(len(places)), np.cos(angles), np.sin(angles)])
        return np.asarray(terms @ np.linalg.lstsq(terms[kept], values[kept], 1e-6)[0])

    def error(period: float) -> float:
        return float(np.square(fitted(period) - values)[kept].sum())

    def refined(guess: float) -> float:
        reach = guess * min(0.1, guess / len(places[kept]) / 4)
        near = min(np.linspace(guess - reach, guess + reach, 21), key=error)
        bounds = (near - reach / 10, near + reach / 10)
        return float(scipy.optimize.minimize_scalar(error, bounds=bounds, options={"xatol": 1e-7}).x)

    # The loudest tone may be an overtone. A longer period must repeat twice, and be much better.
    best = strongest = refined(period_of(values[kept]))
    for multiple in (2, 3, 4):
        if 2 * multiple * strongest <= 1.05 * len(places[kept]) and error(best) > 1e-9 * np.square(values).sum():
            longer = refined(multiple * strongest)
            best = longer if error(longer) < error(best) / 4 else best
    return fitted(best), best
