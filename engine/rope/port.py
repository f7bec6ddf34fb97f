"""The port view: what a user's own rotation did to q, beside what the model expects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from ..checks import Check
from ..devices import CPU, require_memory, seeded, to_host
from ..errors import InputError, blaming
from ..explanation import Explanation, Selection, bracketed, number, step
from ..figures import Chart, Figure, Stroke, listing, series
from ..matrix import Axis, dense, limits_of
from ..progress import Progress, silent
from ..readers.tensors import read_tensors
from ..settings import FormHints
from ..sources import Source
from .explain import turning
from .frequencies import inverse_frequencies
from .from_config import slice_of
from .port_search import Guess
from .result import RopeResult
from .rotation import pair_of, partners, rotate

_FINE = "float32 or finer"
_STROKES: tuple[Stroke, ...] = ("rings", "line", "dashes")


def read_port(sources: Sequence[Source], device: torch.device) -> tuple[Tensor, Tensor]:
    """q before and after, from a file each or from one file that names them so."""
    found = []
    for word, source in zip(("before", "after"), (sources[0], sources[-1]), strict=True):
        with blaming(source.location):
            tensors, _ = read_tensors(source.path, CPU)
            is_alone = len(tensors) == 1 and len(set(sources)) == 2
            names = [name for name in tensors if is_alone or word in name.lower()]
            names = [name for name in names if name.lower().startswith("q")] or names
            if len(names) != 1:
                if len(tensors) == 1:
                    raise InputError("this file holds one tensor; give q both before and after the rotation")
                held = ", ".join(list(tensors)[:8]) or "no numbers"
                raise InputError(f"this file holds {held}; it needs one tensor with “{word}” in its name")
            q = tensors[names[0]]
            if not q.ndim or q.shape[-1] < 2 or q.shape[-1] % 2:
                raise InputError(f"q has the shape {tuple(q.shape)}, and pairs need an even width as the last axis")
            if not (q.float().isfinite().all() and q.float().any()):
                raise InputError("q holds NaN or infinity, or nothing but zeros")
            require_memory(48 * q.numel(), device, "checking this port")
            found.append(q.to(device, torch.float64))
    if found[0].shape != found[1].shape:
        before, after = (tuple(q.shape) for q in found)
        with blaming(sources[-1].location):
            raise InputError(f"q before has the shape {before} and q after {after}; save both with the same axes")
    return found[0], found[1]


def sample_port(device: torch.device) -> tuple[Tensor, Tensor]:
    """A port that pairs neighbours, turns half the head, and counts from 1."""
    before = torch.randn(4, 48, 64, generator=seeded(0), dtype=torch.float64, device=CPU).to(device)
    theta = 5e5 ** -(torch.arange(16, dtype=torch.float64, device=device) / 16)
    turned = rotate(before[..., :32], torch.arange(1, 49, device=device), theta, "interleaved", "float32")
    return before, torch.cat([turned, before[..., 32:]], dim=2)


@dataclass(frozen=True)
class Port(RopeResult):
    before: Tensor
    after: Tensor
    guess: Guess | None

    @property
    def caption(self) -> str:
        whose = "your q" if self.settings.before or self.settings.after else "a seeded example"
        return f"{whose}, of shape {' × '.join(map(str, self.before.shape))}"

    @property
    def notes(self) -> Sequence[str]:
        return (f"{self.verdict}.",)

    @property
    def verdict(self) -> str:
        guess = self.guess
        if self.before.equal(self.after):
            return "Nothing was rotated: q is the same before and after"
        if guess is None:
            return (
                "No rotation explains it: neither pairing keeps the pairs' lengths, at any width. "
                "Look for a missing minus sign, or cos and sin laid out for the other pairing"
            )
        if not guess.fits:
            return (
                "No rotation explains it: the pairs keep their lengths, but do not all turn steadily with position. "
                "If rows are padded or packed, save one sequence alone"
            )
        if not guess.explains:
            return "No base explains it: the pairs turn steadily, at speeds of their own, as under a scaling scheme"
        places = f"position {guess.offset:,}"
        if guess.axis is not None:
            places = f"positions {guess.offset:,} to {guess.offset + guess.count - 1:,} along axis {guess.axis}"
        if self.setup.config is None:
            return f"A rotation explains it, at {places}"
        if self.faults:
            faults = ", ".join(self.faults)
            return f"A rotation explains it, at {places}, but layer {self.settings.layer} differs in {faults}"
        is_coarse = guess.tolerance > 1e-3 and self.setup.scheme.rope_type != "default"
        return (
            f"The model's rotation explains it, at {places}"
            + "; at this precision a wrong scaling could hide" * is_coarse
        )

    @cached_property
    def findings(self) -> list[tuple[str, ...]]:
        """What was found; with a model, also what it expects and whether they agree."""
        if (guess := self.guess) is None or self.before.equal(self.after):
            return []
        rows: list[tuple[str, str, str | None]] = [("pairing", guess.pairing, self.rotor.pairing)]
        if guess.regroups:
            rows.append(("output order", "regrouped into halves", None))
        if guess.fits and guess.frequencies is not None:
            rows += [
                ("rotated width", str(guess.width), str(self.setup.scheme.width)),
                ("dimensions", *self._dimensions(guess)),
                ("frequencies", *self._laws(guess)),
                ("first position", f"{guess.offset:,}" if guess.explains else "unknown", None),
                ("direction", "backwards" if guess.frequencies[0] < 0 else "forwards", "forwards"),
                ("attention factor", f"{guess.gain:.3g}", f"{self.rotor.gain:.3g}"),
                (
                    "precision",
                    _FINE if guess.precision == "float64" else f"{guess.rounded} in {guess.precision}",
                    _FINE,
                ),
            ]
        if guess.frequencies is not None:
            rows.append(("error", f"{guess.error:.1e}, allowed {guess.tolerance:.0e}", None))
        if self.setup.config is None:
            return [row[:2] for row in rows]
        return [
            (name, found, own or "", "" if own is None else "✓" if own == found else "✗") for name, found, own in rows
        ]

    def _dimensions(self, guess: Guess) -> tuple[str, str | None]:
        found, width = f"{guess.start}–{guess.inside.stop - 1} of {guess.head}", self.setup.scheme.width
        if self.setup.config is None or guess.head == guess.width:  # the rotated slice may be saved alone
            return found, None
        start, head = slice_of(self.setup.config, width)
        return found, f"{start}–{start + width - 1} of {head}"

    def _laws(self, guess: Guess) -> tuple[str, str]:
        scheme = self.setup.scheme
        own = f"base {scheme.base:,.10g}" + f", {scheme.rope_type}" * (scheme.rope_type != "default")
        if guess.length is not None:
            is_right = inverse_frequencies(scheme, guess.length, self.device)[0].equal(self.rotor.frequencies)
            return (own, own) if is_right else (f"{own} for another length", f"{own} for {self.setup.length:,}")
        if guess.base is None:
            return "no single base", own
        return f"base {guess.base:,.10g}" + f", slowed {guess.factor:g}×" * (guess.factor != 1), own

    def checks(self, progress: Progress = silent) -> list[Check]:
        """None: a tick here would read as praise for the port."""
        return []

    @property
    def faults(self) -> list[str]:
        return [row[0] for row in self.findings if row[-1] == "✗"]

    def summary(self) -> dict[str, Any]:
        guess = self.guess
        port: dict[str, Any] = {"verdict": self.verdict, "explained": bool(self.findings and guess and guess.explains)}
        if guess and guess.fits and self.findings:
            assert guess.frequencies is not None
            port |= {name: getattr(guess, name) for name in ("pairing", "width", "start", "factor", "axis", "error")}
            port |= {
                "base": self.setup.scheme.base if guess.is_models else guess.base,
                "offset": guess.offset if guess.explains else None,
                "backwards": bool(guess.frequencies[0] < 0),
                "attention_factor": guess.gain,
                "rounded": {} if guess.precision == "float64" else {guess.rounded: guess.precision},
                "differs_from_model": self.faults,
            }
        return (super().summary() if self.setup.config is not None else {}) | {"port": port}

    def arrays(self) -> dict[str, NDArray[Any]]:
        measured = self.guess and self.guess.measured
        return super().arrays() | ({"measured_frequencies": to_host(measured)} if isinstance(measured, Tensor) else {})

    def figures(self, selection: Selection | None = None) -> dict[str, Figure]:
        return self._figures

    @cached_property
    def _rows(self) -> tuple[Tensor, Tensor, Tensor]:
        """Before, after and predicted, (positions, head width), for the row that is explained worst."""
        if self.guess is None or self.guess.frequencies is None:
            before, after = (q.reshape(-1, q.shape[-1]) for q in (self.before, self.after))
            return before, after, before
        given, turned = self.guess.arranged(self.before), self.guess.arranged(self.after)
        predicted = self.guess.predict(given)
        row = int((predicted - turned).norm(dim=(1, 2)).argmax())
        return given[row], turned[row], predicted[row]

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        guess, (before, after, predicted) = self.guess, self._rows
        is_fitted = guess is not None and guess.frequencies is not None
        axes = Axis("index along position" if is_fitted else "vector", len(before)), Axis("dimension", before.shape[1])
        figures: dict[str, Figure] = dict.fromkeys(("findings", "speeds", "residual"), "No rotation was found.")
        figures["moved"] = dense("moved", after - before, *axes, quantity="change")
        if self.findings:
            figures["findings"] = listing(("", "your port", "the model", "")[: len(self.findings[0])], self.findings)
        if guess and is_fitted:
            reach = max(limits_of(after - predicted)[1], 0.01 * limits_of(after)[1])  # rounding noise stays blank
            figures["residual"] = dense("residual", after - predicted, *axes, limits=(-reach, reach), quantity="error")
            own = None if self.setup.config is None else self.rotor.frequencies
            speeds = {"measured": guess.measured, "the model": own, "best fit": guess.frequencies}
            lines = [
                series(name, None, math.tau / theta.abs().clamp(min=1e-12), stroke, colour)
                for colour, ((name, theta), stroke) in enumerate(zip(speeds.items(), _STROKES, strict=True))
                if theta is not None
            ]
            figures["speeds"] = Chart("pair", "positions per turn", lines, log_y=True)
        return figures

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        return self._explain_cell(
            *(
                (selection.row, selection.column)
                if selection
                else (len(self._rows[0]) - 1, self.guess.start if self.guess else 0)
            )
        )

    def holds(self, selection: Selection) -> bool:
        rows, columns = self._rows[0].shape
        return selection.item in ("moved", "residual") and selection.row < rows and selection.column < columns

    def hints(self) -> FormHints:
        hints = super().hints()
        return replace(
            hints,
            unused=hints.unused | {"width", "base", *(("length", "pairing") if self.setup.config is None else ())},
        )

    def _explain_cell(self, index: int, dimension: int) -> Explanation:
        guess, (before, after, predicted) = self.guess, (values[index] for values in self._rows)
        title = f"Index {index:,}, dimension {dimension}"
        if guess is None or guess.frequencies is None or not guess.start <= dimension < guess.inside.stop:
            lines = (
                rf"\text{{{name}}} = {number(float(q[dimension]), 6)}"
                for name, q in (("before", before), ("after", after))
            )
            return Explanation(title, [step("No rotation was found for this dimension", *lines)])
        pair = pair_of(dimension - guess.start, guess.width, guess.written)
        both = [guess.start + place for place in partners(guess.width, guess.pairing)[pair]]
        written = [guess.start + place for place in partners(guess.width, guess.written)[pair]]
        theta, position = float(guess.frequencies[pair]), guess.offset + index
        return Explanation(
            title,
            [
                step(
                    "Pair {} is dimensions {} and {}, at position {:,}".format(pair, *both, position),
                    rf"\theta = {number(theta, 6)}",
                ),
                step(
                    "The best fit gives",
                    turning(position * theta, before[both].tolist(), predicted[written].tolist(), guess.gain),
                ),
                step("Your port gave", bracketed([value] for value in after[written].tolist())),
            ],
        )
