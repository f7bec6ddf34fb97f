"""The sinusoidal view: the fixed encoding, beside a table that a model has learned."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from ..checks import Check
from ..devices import to_host
from ..errors import InputError
from ..explanation import Explanation, Selection, number, operand, product_rows, step, sum_of_products
from ..figures import Chart, Figure, series
from ..matrix import Axis, Matrix, dense
from ..progress import Progress, silent
from ..readers.weights import read_weight
from ..result import Result, relative_error
from ..settings import FormHints
from ..sources import Source
from .explain import explain_entry, turning
from .rotation import pair_of, pairs, partners
from .rotor import Rotor, telling_pair, window_around
from .settings import Pairing, RopeSettings

_TABLE = re.compile(r"(^|\.)(wpe|position_embeddings?|embed_positions)\.weight$")
_COUNTS_FROM_PADDING = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")
_NO_TABLE = "Type a model under Learned table, such as openai-community/gpt2, or open one as the source."


def encoder_for(frequencies: Tensor, pairing: Pairing) -> Rotor:
    """Every pair starts at (sin 0, cos 0)."""
    start = frequencies.new_zeros(2 * len(frequencies))
    pairs(start, pairing)[1].fill_(1)
    return Rotor(start, start, frequencies, 1.0, pairing)


def encoding(waves: Rotor, positions: Tensor) -> Tensor:
    """PE(p): (sin pθᵢ, cos pθᵢ) for each pair, which is the starting vector turned backwards by p."""
    return waves.turned(waves.q, -positions)


def spectrum(table: Tensor) -> Tensor:
    """The variance along position at 1, 2, … cycles per table, summed over the dimensions."""
    power: Tensor = 2 * torch.fft.rfft(table, dim=0, norm="forward")[1:].abs().square().sum(1)
    power[-1] /= 2 - len(table) % 2  # the fastest wave of an even length has no mirror image
    return power


def learned_table(source: Source, config: Any, progress: Progress) -> Tensor:
    found = read_weight(source, lambda name: _TABLE.search(name) and "vision" not in name, progress)
    if found is None or found[1].ndim != 2:
        raise InputError(f"this {config.model_type} model has no learned table of positions")
    # Some models keep the first rows for padding.
    spare = len(found[1]) - getattr(config, "max_position_embeddings", len(found[1]))
    return found[1][config.pad_token_id + 1 if config.model_type in _COUNTS_FROM_PADDING else max(spare, 0) :]


@dataclass(frozen=True, eq=False)
class Tables:
    length: int
    waves: Rotor
    learned: Tensor | None  # (positions, width)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        waves, length, device = self.waves, self.length, self.waves.q.device

        def block(rows: slice, columns: slice) -> Tensor:
            return encoding(waves, torch.arange(*rows.indices(length), device=device))[:, columns]

        figures: dict[str, Figure] = {
            "encoding": Matrix("PE", Axis("position", length), Axis("dimension", len(waves.q)), block, (-1, 1)),
            "similarity": waves.score_matrix(length, "position m", "position n", "dot product"),
        }
        if (learned := self.learned) is None:
            return figures | {"learned": _NO_TABLE, "learned_similarity": _NO_TABLE, "spectrum": self._spectra()}
        positions, units = Axis("position", len(learned)), normalize(learned)
        reach = float(learned.abs().flatten().kthvalue(math.ceil(0.99 * learned.numel())).values) or 1.0
        return figures | {
            "learned": dense(
                "learned", learned, positions, Axis("dimension", learned.shape[1]), limits=(-reach, reach)
            ),
            "learned_similarity": Matrix(
                "cosine", positions, positions, lambda m, n: units[m] @ units[n].T, (-1, 1), "cosine"
            ),
            "spectrum": self._spectra(),
        }

    def _spectra(self) -> Chart:
        count = min(self.length, 4096) if self.learned is None else len(self.learned)
        tables = {
            "sinusoidal": encoding(self.waves, torch.arange(count, device=self.waves.q.device)),
            "learned": self.learned,
        }
        powers = {name: spectrum(table) for name, table in tables.items() if table is not None}
        lines = [series(name, range(1, len(power) + 1), power / power.sum()) for name, power in powers.items()]
        return Chart(f"cycles in {count:,} positions", "share of variance", lines, log_x=True, log_y=True)


@dataclass(frozen=True)
class Sinusoids(Result):
    settings: RopeSettings
    tables: Tables

    @property
    def device(self) -> torch.device:
        return self.tables.waves.q.device

    @property
    def caption(self) -> str:
        learned = self.tables.learned
        own = f"{self.tables.length:,} positions · {self.settings.width:,} dimensions · base {self.settings.base:,.10g}"
        return own if learned is None else "{} · learned table of {:,} × {:,}".format(own, *learned.shape)

    @property
    def shift(self) -> int:
        return self.settings.query_position - self.settings.key_position

    def summary(self) -> dict[str, Any]:
        waves, learned = self.tables.waves, self.tables.learned
        strongest = None if learned is None else (1 + spectrum(learned).argsort(descending=True)[:5]).tolist()
        return {"pairing": waves.pairing, "norm": float(waves.q.norm()), "strongest_cycles": strongest}

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays, learned = {"inverse_frequencies": self.tables.waves.frequencies}, self.tables.learned
        arrays |= {} if learned is None else {"learned": learned, "spectrum": spectrum(learned)}
        return {name: to_host(values) for name, values in arrays.items()}

    def figures(self, selection: Selection | None = None) -> dict[str, Figure]:
        waves, learned, m = self.tables.waves, self.tables.learned, self.settings.query_position
        places = window_around(m, 0, self.tables.length, self.device)
        table, pair = encoding(waves, places), self._pair_for(selection)
        sine, cosine = partners(len(waves.q), waves.pairing)[pair]
        lines = [
            series(f"dimension {sine}: sin", places, table[:, sine]),
            series(f"{cosine}: cos", places, table[:, cosine]),
        ]
        norms = [series("sinusoidal", places, table.norm(dim=1))]
        if learned is not None:
            norms.append(series("learned", None, learned.norm(dim=1)))
            if selection and selection.item == "learned":
                lines = [series(f"learned dimension {selection.column}", None, learned[:, selection.column], colour=1)]
        marker = (m, float(table[m - int(places[0]), sine])) if len(lines) == 2 else None
        return self.tables.figures | {
            "waves": Chart("position", "value", lines, marker=marker),
            "norms": Chart("position", "norm", norms, least_height=1),
            "shift": waves.matrix_at(-self.shift),
        }

    def checks(self, progress: Progress = silent) -> list[Check]:
        waves, learned = self.tables.waves, self.tables.learned
        places = torch.linspace(0, self.tables.length - 1, 64, device=self.device).long()
        shifted = encoding(waves, places) @ waves.matrix_at(-self.shift).whole().T
        angles = (places + self.shift)[:, None] * waves.frequencies
        error = relative_error(torch.stack(pairs(shifted, waves.pairing)), torch.stack([angles.sin(), angles.cos()]))
        method = "One matrix times the encodings of 64 positions, against sines and cosines of the shifted positions."
        checks = [Check("one rotation shifts every position", method, error, 1e-7)]
        if learned is not None:
            error = relative_error(spectrum(learned).sum(), learned.var(0, correction=0).sum())
            checks.append(
                Check("the spectrum holds all the variance", "Its sum against the table's variance.", error, 1e-9)
            )
        return checks

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        waves, learned = self.tables.waves, self.tables.learned
        item, row, column = (selection.item, selection.row, selection.column) if selection else ("", 0, 0)
        if item == "shift":
            return explain_entry(waves, -self.shift, row, column, "T")
        if item == "similarity":
            return _explain_product(row, column, encoding(waves, torch.tensor([row, column], device=self.device)), "PE")
        if learned is not None and item == "learned_similarity":
            return _explain_product(row, column, normalize(learned[[row, column]]), r"\hat p")
        if learned is not None and item == "learned":
            return _explain_learned(row, column, learned)
        return self._explain_wave(row if item else self.settings.query_position, self._pair_for(selection))

    def holds(self, selection: Selection) -> bool:
        matrix = self.figures().get(selection.item)
        return (
            isinstance(matrix, Matrix) and selection.row < matrix.rows.size and selection.column < matrix.columns.size
        )

    def hints(self) -> FormHints:
        length = self.tables.length
        automatic = {"view": "sinusoidal", "length": length, "pairing": self.tables.waves.pairing}
        return FormHints(automatic, dict.fromkeys(("query_position", "key_position"), length - 1))

    def _pair_for(self, selection: Selection | None) -> int:
        waves = self.tables.waves
        if selection and selection.item in ("encoding", "shift"):
            return pair_of(selection.column, len(waves.q), waves.pairing)
        return telling_pair(waves, min(self.tables.length, 1024))

    def _explain_wave(self, position: int, pair: int) -> Explanation:
        waves, k = self.tables.waves, self.shift
        theta, dimensions = float(waves.frequencies[pair]), list(partners(len(waves.q), waves.pairing)[pair])
        before, after = encoding(waves, torch.tensor([position - k, position], device=self.device))[
            :, dimensions
        ].tolist()
        power = rf"{operand(self.settings.base, 7)}^{{-{2 * pair}/{len(waves.q)}}}"
        return Explanation(
            "Position {:,}, dimensions {} and {}".format(position, *dimensions),
            [
                step("Radians per position", rf"\theta_{{{pair}}} = {power} = {number(theta)}"),
                step(
                    "The two values",
                    rf"\sin({position}\,\theta) = {number(after[0])}",
                    rf"\cos({position}\,\theta) = {number(after[1])}",
                ),
                step(
                    f"From position {position - k:,}, by the rotation that shifts any position by k = m − n = {k:,}",
                    turning(-k * theta, before, after),
                ),
                step(
                    "Each pair adds sin² + cos² = 1",
                    rf"\|PE\| = \sqrt{{{len(waves.frequencies)}}} = {number(float(waves.q.norm()))}",
                ),
            ],
        )


def _explain_product(m: int, n: int, both: Tensor, name: str) -> Explanation:
    left, right = both.tolist()
    line = rf"{name}({m})\cdot {name}({n}) = {number(float(both[0] @ both[1]), 6)}"
    return Explanation(
        f"Similarity of positions {m:,} and {n:,}",
        [step("A dot product", line, *sum_of_products(left, right, 3))],
        ("dimension", f"at {m}", f"at {n}", "product"),
        product_rows(left, right),
    )


def _explain_learned(position: int, dimension: int, learned: Tensor) -> Explanation:
    power = spectrum(learned[:, dimension, None])
    shares, cycles = (power / power.sum()).sort(descending=True)
    return Explanation(
        f"Learned position {position:,}, dimension {dimension}",
        [
            step(
                "A trained weight, with no formula. Below: the waves in this dimension.",
                rf"P_{{{position},{dimension}}} = {number(float(learned[position, dimension]), 6)}",
            )
        ],
        ("cycles", "wavelength", "share"),
        [
            (1 + index, len(learned) / (1 + index), share)
            for index, share in zip(cycles.tolist(), shares.tolist(), strict=True)
        ],
    )
