"""The scaling view: each scheme's wavelengths against the trained and the target context."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from torch import Tensor

from ..explanation import Explanation, Selection, number, operand, step
from ..figures import Chart, Figure, Guide, listing, series
from ..settings import FormHints
from .frequencies import Scheme, inverse_frequencies
from .result import RopeResult

_OVERLAID = {"linear": "linear", "dynamic": "dynamic NTK", "yarn": "YaRN", "llama3": "Llama 3"}
_USUAL_FACTOR = 4


def target_context(scheme: Scheme, trained: int | None) -> int:
    before = trained or scheme.trained_context
    return scheme.context if scheme.context > before else round(before * scheme.number("factor", _USUAL_FACTOR))


@dataclass(frozen=True)
class Scaling(RopeResult):
    @property
    def trained(self) -> int:
        return self.settings.trained or round(self.setup.scheme.trained_context)

    @property
    def caption(self) -> str:
        return (
            f"{super().caption} · {int(self.is_unfinished.sum())} never complete a turn in {self.trained:,} positions"
        )

    @cached_property
    def frequencies(self) -> dict[str, Tensor]:
        """With no scaling, as the model has them, and as each scheme would for the same stretch."""
        scheme, length = self.setup.scheme, self.setup.length
        stretch = max(length / self.trained, 1)
        # Dynamic scaling finds the stretch from the length, so its own factor stays at 1.
        schemes = {
            "no scaling": replace(scheme, rope_type="default"),
            **({} if scheme.rope_type == "default" else {"this model": scheme}),
        }
        schemes |= {
            title: scheme.stretched(name, 1 if name == "dynamic" else stretch, self.trained)
            for name, title in _OVERLAID.items()
        }
        return {name: inverse_frequencies(each, length, self.device)[0] for name, each in schemes.items()}

    @property
    def is_unfinished(self) -> Tensor:
        """Pairs that never went all the way round in training, and so meet new angles past it."""
        return self.frequencies["no scaling"] * self.trained < math.tau

    def summary(self) -> dict[str, Any]:
        contexts = {"trained_context": self.trained, "target_context": self.setup.length}
        return super().summary() | contexts | {"unfinished_pairs": self.is_unfinished.nonzero()[:, 0].tolist()}

    def figures(self, selection: Selection | None = None) -> dict[str, Figure]:
        plain, own, pair = self.frequencies["no scaling"], self.rotor.frequencies, selection.row if selection else None
        colours = {"no scaling": 0, "this model": 1} | {
            title: 2 + index for index, title in enumerate(_OVERLAID.values())
        }
        waves, slowing = (
            [
                series(name, None, top / theta, "dashes" if colours[name] > 1 else "line", colours[name])
                for name, theta in self.frequencies.items()
            ]
            for top in (math.tau, plain)
        )
        stretch = f" ×{max(self.setup.length / self.trained, 1):.3g}"
        waves = [replace(line, name=line.name + stretch * (line.stroke == "dashes")) for line in waves]
        unfinished = self.is_unfinished.nonzero()[:, 0]
        waves.append(series("no full turn in training", unfinished, math.tau / plain[unfinished], "rings", 0))
        guides = (
            Guide(f"trained on {self.trained:,}", "y", self.trained),
            Guide(f"target {self.setup.length:,}", "y", self.setup.length),
        )
        marker = None if pair is None else (pair, math.tau / float(own[pair]))
        rows = [
            (index, math.tau / now, self.trained * before / math.tau, before / now)
            for index, (before, now) in enumerate(zip(plain.tolist(), own.tolist(), strict=True))
        ]
        return {
            "wavelengths": Chart("pair", "positions per turn", waves, guides, log_y=True, marker=marker),
            "slowing": Chart("pair", "times slower", slowing, least_height=0.1),
            "pairs": listing(("pair", "wavelength", "turns in training", "slowed by"), rows, pair),
        }

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        first_unfinished = min(int((~self.is_unfinished).sum()), len(self.is_unfinished) - 1)
        return self._explain_pair(selection.row if selection else first_unfinished)

    def holds(self, selection: Selection) -> bool:
        return selection.item in ("wavelengths", "slowing", "pairs") and selection.row < len(self.rotor.frequencies)

    def hints(self) -> FormHints:
        hints = super().hints()
        return replace(hints, automatic=hints.automatic | {"trained": self.trained}, unused=hints.unused | {"pairing"})

    def _explain_pair(self, pair: int) -> Explanation:
        scheme, thetas = self.setup.scheme, {name: float(theta[pair]) for name, theta in self.frequencies.items()}
        theta = thetas["no scaling"]
        turns = self.trained * theta / math.tau
        verdict = "It never completes a turn in training" if turns < 1 else "Turns in training"
        return Explanation(
            f"Pair {pair}",
            [
                step(
                    "Before any scaling",
                    rf"\theta = {operand(scheme.base, 7)}^{{-{2 * pair}/{scheme.width}}} = {number(theta)}",
                    rf"\lambda = 2\pi/\theta = {number(math.tau / theta, 6)}",
                ),
                step(verdict, rf"{self.trained}/\lambda = {number(turns)}"),
            ],
            ("scheme", "θ", "λ", "slowed by"),
            [(name, value, math.tau / value, theta / value) for name, value in thetas.items()],
        )
