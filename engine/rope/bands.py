"""The bands view: a head's scores, split by how fast the pairs behind them turn."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from ..checks import Check
from ..devices import CPU, require_memory, to_host
from ..explanation import Explanation, Selection, number, operand, step
from ..figures import Chart, Figure, listing, series
from ..matrix import Matrix, limits_of
from ..progress import Progress, silent
from ..result import relative_error
from ..transformer.capture import Layer, probes
from ..transformer.head import EVERY, Head, bands
from .heads import HeadResult, axes_of, cell_title
from .passes import Change, Wiring, layer_of, rotation_check, tolerance_for
from .rotation import partners

PARTS = 4


@dataclass(frozen=True)
class Band:
    title: str
    pairs: range  # empty for the dimensions that do not turn
    dimensions: list[int]

    def of(self, head: Head) -> Head:
        """A rotation never mixes pairs, so a band's scores are the dot products over its own dimensions."""
        return Head(head.q[:, self.dimensions], head.k[:, self.dimensions], None, head.scale, head.mask)


@dataclass(frozen=True)
class Spread:
    """Of a map with each row's mean taken out, since the softmax ignores that."""

    deviation: float
    by_distance: float  # the share of the variance that m − n alone explains


def split(wiring: Wiring, head_width: int) -> list[Band]:
    both = [[wiring.dimensions[place] for place in pair] for pair in partners(len(wiring.dimensions), wiring.pairing)]
    still = sorted(set(range(head_width)) - set(wiring.dimensions))
    count = min(PARTS - bool(still), len(both))
    groups = [range(len(both) * part // count, len(both) * (part + 1) // count) for part in range(count)]
    turning = [Band(f"pairs {g[0]}–{g[-1]}", g, [dimension for pair in g for dimension in both[pair]]) for g in groups]
    return turning + [Band("not rotated", range(0), still)] * bool(still)


def spread_of(head: Head, progress: Progress) -> Spread:
    size, places = len(head.k), torch.arange(len(head.k), device=head.k.device)
    sums, counts = head.k.new_zeros(2, 2 * size)
    total = 0.0
    for rows in bands(head.shape):
        progress("Splitting the scores", rows.start / size)
        keys = head.keys_seen(rows)
        scores = head.scores(rows, keys, torch.nan)
        centred = (scores - scores.nanmean(1, keepdim=True)).nan_to_num_(0)
        distances = (places[rows, None] - places[keys] + size).flatten()
        sums.index_add_(0, distances, centred.flatten())
        counts.index_add_(0, distances, scores.isfinite().flatten().float())
        total += float(centred.square().sum())
    explained = float((sums.square() / counts.clamp(min=1)).sum())
    return Spread(math.sqrt(total / float(counts.sum())), min(explained / total, 1) if total else 0.0)


@dataclass(frozen=True)
class Bands(HeadResult):
    bands: list[Band]
    spreads: list[Spread]

    @cached_property
    def head(self) -> Head:
        """Before any soft cap, which would keep the parts from adding up."""
        return replace(self.layer.head(self.settings.head), soft_cap=None)

    def summary(self) -> dict[str, Any]:
        listed = [
            {"pairs": list(band.pairs), "deviation": spread.deviation, "by_distance": spread.by_distance}
            for band, spread in zip(self.bands, self.spreads, strict=True)
        ]
        return super().summary() | {"tokens": self.passes.own.tokens.labels, "bands": listed}

    def arrays(self) -> dict[str, NDArray[Any]]:
        require_memory(8 * (PARTS + 1) * math.prod(self.head.shape), CPU, "the whole maps")
        parts = torch.stack([band.of(self.head).scores(EVERY, masked=torch.nan).cpu() for band in self.bands])
        return super().arrays() | {
            "scores": to_host(self.head.scores(EVERY, masked=torch.nan)),
            "bands": to_host(parts),
        }

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        some, axes = (
            slice(None, None, -(-len(self.head.q) // 64)),
            axes_of(self.passes.own),
        )  # enough for a colour scale
        figures: dict[str, Figure] = {
            f"band{part}": "This head has too few pairs for another band." for part in range(PARTS)
        }
        heads = {"total": self.head} | {f"band{part}": band.of(self.head) for part, band in enumerate(self.bands)}
        reaches = [limits_of(head.scores(some, masked=0))[1] for head in heads.values()]
        for name, head in heads.items():
            reach = reaches[0] if name == "total" else max(reaches[1:])  # one scale, so that weak bands look weak
            sides = axes if name == "total" else [replace(axis, labels=None) for axis in axes]  # the bands are small
            figures[name] = Matrix(
                name, sides[0], sides[1], partial(head.scores, masked=torch.nan), (-reach, reach), "score"
            )
        q, k = (x[:, self._pair_dimensions].norm(dim=2).mean(0) for x in (self.head.q, self.head.k))
        figures["lengths"] = Chart("pair", "mean length", [series("q", None, q), series("k", None, k)])
        rows = [
            (band.title, self._wavelengths(band), spread.deviation, f"{spread.by_distance:.0%}")
            for band, spread in zip(self.bands, self.spreads, strict=True)
        ]
        figures["spreads"] = listing(("band", "wavelengths", "deviation", "by distance"), rows)
        return figures

    def figures(self, selection: Selection | None = None) -> dict[str, Figure]:
        return self._figures

    def checks(self, progress: Progress = silent) -> list[Check]:
        ours, rows = layer_of(self.passes.rerun(Change()), self.index, progress), probes(len(self.head.q))
        total = torch.stack([band.of(ours.head(self.settings.head)).raw_scores(rows) for band in self.bands]).sum(0)
        method = "The sum of the bands, from q and k that we rotated, against the scores from the model's own."
        adds_up = Check(
            "the bands add up", method, relative_error(total, self.head.raw_scores(rows)), tolerance_for(ours)
        )
        own = [] if self.passes.is_seeded else [rotation_check(ours, self.layer, self.index)]
        return [*super().checks(progress), adds_up, *own]

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        last = len(self.head.q) - 1
        return self._explain_cell(
            *((selection.row, selection.column) if selection else (last, max(last - 1, 0))), self.layer
        )

    def holds(self, selection: Selection) -> bool:
        is_map = isinstance(self._figures.get(selection.item), Matrix)
        return is_map and max(selection.row, selection.column) < len(self.head.q)

    @property
    def _pair_dimensions(self) -> Tensor:
        listed = [dimension for band in self.bands if band.pairs for dimension in band.dimensions]
        return torch.tensor(listed, device=self.head.q.device).view(-1, 2)

    def _wavelengths(self, band: Band) -> str:
        ends = [math.tau / float(self.rotor.frequencies[pair]) for pair in (*band.pairs[:1], *band.pairs[-1:])]
        return " to ".join(f"{end:,.0f}" for end in ends) or "none"

    def _explain_cell(self, query: int, key: int, layer: Layer) -> Explanation:
        products = self.head.scale * self.head.q[query] * self.head.k[key]
        parts = [float(products[band.dimensions].sum()) for band in self.bands]
        total = " + ".join(operand(part, 3) for part in parts)
        steps = [
            step("The score is the sum of its bands", rf"s = {number(float(products.sum()), 5)}", f"= {total}"),
            step(
                "A band is the sum of its pairs' scaled dot products",
                rf"{number(self.head.scale)}\,(q_a k_a + q_b k_b)",
            ),
        ]
        if layer.soft_cap:
            steps.append(
                step("The model then caps the sum", rf"{number(layer.soft_cap)}\tanh(s/{number(layer.soft_cap)})")
            )
        if self.head.scores(slice(query, query + 1), slice(key, key + 1)).isinf():
            steps.append(step("The mask hides this key from this query."))
        shares = products[self._pair_dimensions].sum(1).tolist()
        rows = [(pair, math.tau / theta, shares[pair]) for pair, theta in enumerate(self.rotor.frequencies.tolist())]
        return Explanation(cell_title(self.passes.own, query, key), steps, ("pair", "wavelength", "share"), rows)
