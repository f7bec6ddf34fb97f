"""Two passes over one text, side by side: a model and its broken self, or two models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from ..checks import Check
from ..devices import to_host
from ..explanation import Explanation, Selection, number, step
from ..figures import Chart, Figure, Listing, listing, series
from ..matrix import Matrix
from ..progress import Progress, silent
from ..settings import FormHints
from ..transformer.capture import Capture
from ..transformer.head import Head, bands
from .heads import HeadResult, axes_of, cell_title
from .passes import Change, layer_of, rotation_check

_NO_SECOND = "Type a name or a folder under Second model."
_NO_WEIGHTS = "This needs a model's weights. Open one by name or folder."
_MAPS = ("first", "second", "difference")


def moved_by_query(first: Head, second: Head) -> Tensor:
    """½ Σ|w − w′|: the share of each query's attention that went to other keys."""
    parts = []
    for rows in bands(first.shape):
        seen = first.keys_seen(rows), second.keys_seen(rows)
        keys = slice(min(part.start for part in seen), max(part.stop for part in seen))
        parts.append((first.weights(rows, keys) - second.weights(rows, keys)).abs_().sum(1) / 2)
    return torch.cat(parts)


def moved_by_head(first: Capture, second: Capture, progress: Progress) -> Tensor | None:
    """(layers, heads), or None if the heads or the tokens do not correspond."""
    for capture in (first, second):
        capture.complete(progress)
    shapes = [
        [len(layer_of(capture, index, progress)) for index in capture.indices("self")] for capture in (first, second)
    ]
    if first.tokens.labels != second.tokens.labels or shapes[0] != shapes[1] or len(set(shapes[0])) > 1:
        return None
    moved = layer_of(first, 0, progress).q.new_empty(len(shapes[0]), shapes[0][0], dtype=torch.float32)
    for index in range(len(moved)):
        ours, theirs = layer_of(first, index, progress), layer_of(second, index, progress)
        for head in range(len(ours)):
            progress("Comparing the heads", index / len(moved))
            moved[index, head] = moved_by_query(ours.head(head), theirs.head(head)).mean()
    return moved


@dataclass(frozen=True)
class Contrast(HeadResult):
    names: tuple[str, str]
    second: Capture | None
    moved: Tensor | None  # (layers, heads)
    differences: Sequence[tuple[str, str, str]] | None  # between two configs

    @property
    def is_break(self) -> bool:
        return self.settings.topic == "break"

    @property
    def notes(self) -> Sequence[str]:
        if (
            self.is_break
            and self.settings.new_scaling == "dynamic"
            and self.setup.length <= self.setup.scheme.trained_context
        ):
            return (
                f"Dynamic scaling changes nothing until the text passes {self.setup.scheme.trained_context:,} tokens.",
            )
        if self.second is None or self.moved is not None:
            return ()
        is_same_text = self.second.tokens.labels == self.passes.own.tokens.labels
        reason = "have other numbers of layers or heads" if is_same_text else "cut the text into different tokens"
        return (f"The two models {reason}, so their heads are not compared.",)

    @cached_property
    def heads(self) -> tuple[Head, Head] | None:
        if self.second is None or self.moved is None:
            return None
        return self.layer.head(self.settings.head), layer_of(self.second, self.index, silent).head(self.settings.head)

    @cached_property
    def ranking(self) -> list[tuple[int, int, float]]:
        """Layer, head and share moved, the most changed first."""
        if self.moved is None:
            return []
        rows = [
            (layer, head, share)
            for layer, shares in enumerate(self.moved.tolist())
            for head, share in enumerate(shares)
        ]
        return sorted(rows, key=lambda row: -row[2])

    @property
    def losses(self) -> list[Tensor]:
        """Of both passes, or of neither."""
        found = [
            capture.prediction.losses for capture in (self.passes.own, self.second) if capture and capture.prediction
        ]
        return found if len(found) == 2 and min(map(len, found)) > 1 else []

    def summary(self) -> dict[str, Any]:
        summary = super().summary() | {
            "losses": [float(losses.nanmean()) for losses in self.losses] or None,
            "changed_heads": [dict(zip(("layer", "head", "moved"), row, strict=True)) for row in self.ranking[:10]],
        }
        return (
            summary
            if self.is_break
            else summary | {"differences": {key: both for key, *both in self.differences or ()}}
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        named = dict(zip(("first_losses", "second_losses"), self.losses, strict=False))
        named |= {} if self.moved is None else {"moved": self.moved}
        return super().arrays() | {name: to_host(values) for name, values in named.items()}

    def figures(self, selection: Selection | None = None) -> dict[str, Figure]:
        return self._figures

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        lacking = (
            _NO_SECOND
            if not self.is_break and self.differences is None
            else self.notes[0]
            if self.second and self.moved is None
            else _NO_WEIGHTS
        )
        figures: dict[str, Figure] = dict.fromkeys((*_MAPS, "loss", "drift", "heads"), lacking)
        if not self.is_break:
            rows = self.differences
            figures["differences"] = (
                _NO_SECOND
                if rows is None
                else listing(("key", "first", "second"), rows)
                if rows
                else "The configs agree."
            )
        axes = axes_of(self.passes.own)
        maps = dict(zip(_MAPS, self.heads or [self.layer.head(self.settings.head)], strict=False))
        for name, head in maps.items():
            figures[name] = Matrix(name, *axes, partial(head.weights, masked=torch.nan), (0, 1), "weight", power=1 / 3)
        if self.heads:
            first, second = self.heads
            drift = moved_by_query(first, second)

            def change(rows: slice, columns: slice) -> Tensor:
                return second.weights(rows, columns, torch.nan) - first.weights(rows, columns)

            reach = max(float(drift.max()) / 2, 1e-3)
            figures["difference"] = Matrix("difference", *axes, change, (-reach, reach), "change")
            figures["drift"] = Chart("query position", "share moved", [series("", None, drift)], least_height=1e-3)
        if self.ranking and not self.passes.is_seeded:
            places = [row[:2] for row in self.ranking]
            chosen = places.index((self.index, self.settings.head))
            figures["heads"] = Listing(("layer", "head", "share moved"), len(places), self.ranking.__getitem__, chosen)
        if self.losses:
            lines = [
                series(f"{name}: mean {float(y.nanmean()):.3f}", None, y)
                for name, y in zip(self._legend, self.losses, strict=True)
            ]
            figures["loss"] = Chart("position", "loss, nats", lines)
        elif self.second and not self.passes.is_seeded:
            figures["loss"] = "A loss needs models that predict the next token, and two tokens or more."
        return figures

    def checks(self, progress: Progress = silent) -> list[Check]:
        checks = super().checks(progress)
        if not self.passes.is_seeded:
            last = self.passes.own.counts["self"] - 1
            ours, theirs = (
                layer_of(capture, last, progress) for capture in (self.passes.rerun(Change()), self.passes.own)
            )
            checks.append(rotation_check(ours, theirs, last))
        return checks

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        if selection and selection.item == "loss":
            return self._explain_loss(selection.row)
        query = selection.row if selection else len(self.passes.own.tokens) - 1
        return self._explain_query(query, selection.column if selection and selection.item in _MAPS else None)

    def holds(self, selection: Selection) -> bool:
        if selection.item == "loss":
            return bool(self.losses) and 0 < selection.row < min(map(len, self.losses))
        return selection.item in (*_MAPS, "drift") and max(selection.row, selection.column) < len(
            self.passes.own.tokens
        )

    def hints(self) -> FormHints:
        hints, scheme, change = super().hints(), self.setup.scheme, Change.of(self.settings)
        own = {
            "new_base": scheme.base,
            "new_pairing": self.rotor.pairing,
            "angles": "float32",
            "factor": change.factor_for(scheme),
        }
        own |= {} if scheme.rope_type == "longrope" else {"new_scaling": scheme.rope_type}
        unused = {"factor"} if (change.scaling or scheme.rope_type) == "default" and not change.factor else set()
        return replace(hints, automatic=hints.automatic | own, unused=hints.unused | unused)

    @property
    def _legend(self) -> tuple[str, str]:
        return ("original", "changed") if self.is_break else ("first", "second")

    def _explain_loss(self, position: int) -> Explanation:
        steps = []
        for name, capture, losses in zip(self._legend, (self.passes.own, self.second), self.losses, strict=True):
            assert capture
            loss, token = float(losses[position]), capture.tokens.labels[position]
            steps.append(
                step(f"The {name} model's chance of “{token}”", rf"-\ln({number(math.exp(-loss))}) = {number(loss)}")
            )
        return Explanation(f"Loss at position {position:,}", steps)

    def _explain_query(self, query: int, key: int | None) -> Explanation:
        heads, row = self.heads or [self.layer.head(self.settings.head)], slice(query, query + 1)
        weights = [head.weights(row)[0] for head in heads]
        key = int((weights[0] - weights[-1] if self.heads else weights[0]).abs().argmax()) if key is None else key
        steps = []
        for name, head, shares in zip(self._legend, heads, weights, strict=False):
            scores = head.scores(row)[0]
            total = float(
                (scores if head.sink is None else torch.cat([scores, scores.new_tensor([head.sink])])).logsumexp(0)
            )
            power = rf"{number(float(scores[key]))} - ({number(total)})"
            steps.append(
                step(
                    f"The {name} weight, from its score and ln Σ exp of the row",
                    rf"e^{{{power}}} = {number(float(shares[key]))}",
                )
            )
        if self.heads:
            moved = float((weights[0] - weights[1]).abs().sum() / 2)
            steps.append(
                step(
                    "The share of this query's attention that moved", rf"\tfrac12\sum_j |w_j - w'_j| = {number(moved)}"
                )
            )
        columns = (self.passes.own.tokens.labels, *(shares.tolist() for shares in weights))
        headers = ("key", *self._legend[: len(heads)])
        return Explanation(cell_title(self.passes.own, query, key), steps, headers, list(zip(*columns, strict=True)))
