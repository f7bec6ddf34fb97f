"""Networks that differ only in their activation, on the middle half of a signal and beyond it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..devices import to_host
from ..explanation import Explanation, number, step
from ..figures import Chart, Figure, Guide, listing, series
from ..progress import Progress, silent
from ..readers.words import Array
from .activations import COLOURS
from .signals import Signal, fourier_series
from .training import Trained, Training

FOURIER = "Fourier series"


def middle_half(count: int) -> slice:
    return slice(count // 4, count - count // 4)


@dataclass(frozen=True, eq=False)
class Standings:
    racers: tuple[Trained, ...]
    step: int = 0


@dataclass(frozen=True, eq=False)
class Race:
    trainings: tuple[Training, ...]

    title = "Racing"
    pace = 0.0

    @property
    def key(self) -> Hashable:
        return tuple(training.key for training in self.trainings)

    @property
    def steps(self) -> int:
        return self.trainings[0].steps

    def start(self) -> Standings:
        return Standings(tuple(training.first for training in self.trainings))

    def owns(self, state: Standings) -> bool:
        return len(state.racers) == len(self.trainings) and all(map(Training.owns, self.trainings, state.racers))

    def advance(self, state: Standings) -> Standings:
        return self.rush(state, 0, silent)

    def rush(self, state: Standings, seconds: float, progress: Progress, goal: int | None = None) -> Standings:
        """The first sets the pace, and the others take as many steps. One that diverges drops out."""
        racers, reached = list(state.racers), None
        for place, training in enumerate(self.trainings):
            if not racers[place].stopped:
                share = seconds / len(racers) if reached is None else np.inf
                racers[place] = training.rush(racers[place], share, progress, reached or goal)
                reached = reached if racers[place].stopped else racers[place].step
        return Standings(tuple(racers), self.steps if reached is None else reached)


@dataclass(frozen=True, eq=False)
class Racing:
    signal: Signal
    race: Race
    state: Standings
    harmonics: int

    @property
    def kept(self) -> slice:
        return middle_half(len(self.signal.values))

    @cached_property
    def series(self) -> tuple[Array, float]:
        return fourier_series(self.signal.values, self.kept, self.harmonics)

    @cached_property
    def curves(self) -> dict[str, Array]:
        data = self.race.trainings[0].data
        x = data.scaling.inputs(data.rows.x, data.x.device)
        curves = {
            r.network.activation.name: data.scaling.target(to_host(r.network.outputs(x))[:, 0])
            for r in self.state.racers
        }
        return curves | {FOURIER: self.series[0]}

    @cached_property
    def errors(self) -> list[tuple[str, float, float]]:
        """Root mean square, inside the training range and outside it; the best outside comes first."""
        held, rows = self.race.trainings[0].data.held, []
        for name, curve in self.curves.items():
            squares = np.square(curve - self.signal.values)
            rows.append((name, float(squares[self.kept].mean() ** 0.5), float(squares[held].mean() ** 0.5)))
        return sorted(rows, key=lambda row: row[2])

    def summary(self) -> dict[str, Any]:
        return {"race": [{"name": name, "inside": inside, "outside": outside} for name, inside, outside in self.errors]}

    def figures(self) -> dict[str, Figure]:
        signal, times, count = self.signal, self.signal.times, len(self.signal.values)
        lines = [
            series(name, times, curve, "dashes" if name == FOURIER else "line", COLOURS.get(name, 9))
            for name, curve in self.curves.items()
        ]
        guides = [Guide("trained from", "x", times[self.kept.start]), Guide("to", "x", times[self.kept.stop - 1])]
        low, high = signal.values.min(), signal.values.max()
        limits = (low - 0.6 * (high - low), high + 0.6 * (high - low))
        shown = slice(1, min(count // 2, max(round(8 * count / self.series[1]), 16)))
        cycles = np.arange(count)[shown] * (signal.rate or self.series[1]) / count
        spectra = [
            series(name, cycles, _amplitudes(curve)[shown].clip(1e-4 * (high - low)), line.stroke, line.colour)
            for (name, curve), line in zip(self.curves.items(), lines, strict=True)
        ]
        truth = series("signal", cycles, _amplitudes(signal.values)[shown].clip(1e-4 * (high - low)), "dots", -1)
        return {
            "curves": Chart(
                signal.time_title,
                signal.name,
                [*lines, series("signal", times, signal.values, "line", -1)],
                guides,
                y_range=limits,
            ),
            "spectra": Chart("Hz" if signal.rate else "cycles per period", "amplitude", [*spectra, truth], log_y=True),
            "standings": listing(("racer", "inside", "outside"), self.errors),
        }

    def explain(self, row: int) -> Explanation:
        name, inside, outside = self.errors[row]
        best_inside = min(self.errors, key=lambda entry: entry[1])[0]
        steps = [
            step(f"Closest inside the training range: {best_inside}. Closest outside it: {self.errors[0][0]}."),
            step(
                f"The root mean square error of {name}, inside and outside",
                rf"\sqrt{{\text{{mean}}\,(\hat y - y)^2}} = {number(inside)},\ {number(outside)}",
            ),
            step(
                "The series is fitted to the same samples, and so is its period",
                rf"a_0 + \sum_{{k=1}}^{{{self.harmonics}}} a_k\cos(2\pi k t/T + \phi_k)",
                rf"T = {number(self.series[1])}\text{{ samples}}",
            ),
        ]
        return Explanation(f"{name} at step {self.state.step:,}", steps)


def _amplitudes(values: Array) -> Array:
    """Over the whole range, inside and outside."""
    return np.asarray(np.abs(np.fft.rfft(values - values.mean())) * 2 / len(values))
