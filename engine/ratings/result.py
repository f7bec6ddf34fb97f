"""Factors at some sweep, and the predictions and recommendations that follow from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import scipy.sparse
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from .. import pca
from ..checks import Check
from ..clouds import Cloud, Colouring, colouring_of, in_three_dimensions, within_reach
from ..devices import sparse_rows, to_host
from ..explanation import Explanation, Selection, counted, number, operand, product_rows, step, sum_of_products
from ..figures import Chart, Figure, listing, series
from ..labelled import Labelled
from ..matrix import Axis, Entries, Matrix
from ..names import Names
from ..preview import Preview
from ..progress import Progress, silent
from ..readers.words import Array
from ..result import Result
from ..runs import Run, State, finish
from ..settings import FormHints
from ..sheets import Sheet
from .als import BIAS_PENALTY, Als, Factors, Known, predicted, solve
from .reading import Ratings
from .settings import RatingsSettings

_TOP, _LEAST_RATINGS = 10, 5  # an item with fewer has factors that say little


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Users and items, the busiest first."""

    ratings: Ratings
    known: Known
    notes: tuple[str, ...]

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.known.triples.items, minlength=len(self.ratings.items))

    @cached_property
    def orders(self) -> tuple[Array, Array]:
        return np.argsort(-np.diff(self.known.by_user.indptr)[:-1], kind="stable"), np.argsort(
            -self.counts, kind="stable"
        )

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet({"title": self.ratings.titles, "ratings": self.counts}, self.orders[1])

    @cached_property
    def genres(self) -> Colouring | None:
        return colouring_of("genre", self.ratings.genres) if self.ratings.genres else None

    @cached_property
    def matrix(self) -> Matrix:
        known, (users, items) = self.known, self.orders
        cells = known.by_user[users][:, items]

        def entries(down: slice, across: slice) -> Entries:
            part = cells[down, across].tocoo()
            rows, columns = (torch.from_numpy(at.astype(np.int64)) for at in part.coords)
            return rows, columns, torch.from_numpy(part.data * known.scale + known.mean)

        def block(down: slice, across: slice) -> Tensor:
            rows, columns, values = entries(down, across)
            return values.new_full((down.stop - down.start, across.stop - across.start), torch.nan).index_put_(
                (rows, columns), values
            )

        names = Names(self.ratings.users.array.take(users)), Names(self.ratings.titles.array.take(items))
        axes = Axis("user", len(users), names[0]), Axis("item", len(items), names[1])
        low, high = known.bounds
        limits = (low, max(high, low + 1e-3)) if low >= 0 else (-max(-low, high), max(-low, high))
        return Matrix("known", *axes, block, limits, "rating", is_averaged=True, entries=entries)


@dataclass(frozen=True)
class RatingsResult(Result):
    settings: RatingsSettings
    catalogue: Catalogue
    run: Als
    user: int | None  # None is you
    item: int | None
    mine: Mapping[int, float]
    is_sample: bool
    reached: Factors | None = None  # None is the end, which is worked out when it is needed

    def at(self, states: Sequence[State]) -> Self:
        own = (state for state in states if isinstance(state, Factors) and state.key == self.run.key)
        return replace(self, reached=next(own, self.run.start()))

    @cached_property
    def factors(self) -> Factors:
        return self.reached or finish(self.run, silent)

    @property
    def ratings(self) -> Ratings:
        return self.catalogue.ratings

    @property
    def device(self) -> torch.device:
        return self.run.known.device

    @property
    def caption(self) -> str:
        ratings, noun = self.ratings, "generated rating" if self.is_sample else "rating"
        counts = {noun: len(ratings.triples), "user": len(ratings.users), "item": len(ratings.items)}
        sizes = " · ".join(counted(count, name) for name, count in counts.items())
        return f"{sizes} · {len(self.run.held):,} held out"

    @property
    def notes(self) -> Sequence[str]:
        return (*self.ratings.notes, *self.catalogue.notes)

    @property
    def preview(self) -> Preview | None:
        return self.ratings.preview

    @cached_property
    def taste(self) -> Tensor:
        """The user's row. Yours comes from the same solve as anyone's, with the items held still."""
        if self.user is not None:
            return self.factors.users[self.user]
        known, values = self.run.known, np.array(list(self.mine.values()), np.float32)
        row = scipy.sparse.csr_array(
            ((values - known.mean) / known.scale, ([0] * len(values), list(self.mine))), (1, len(self.factors.items))
        )
        return solve(sparse_rows(row, self.device), self.factors.items, self.run.penalty)[0]

    @cached_property
    def recommended(self) -> list[tuple[int, float]]:
        """Among the items that the user has not rated, held out or not."""
        items, triples = self.factors.items[:-1], self.ratings.triples
        scores = to_host(items[:, 0] + items[:, 1:] @ self.taste[1:])
        scores[list(self.mine) if self.user is None else triples.items[triples.users == self.user]] = -np.inf
        best = [item for item in np.argsort(-scores, kind="stable")[:_TOP].tolist() if scores[item] > -np.inf]
        return list(zip(best, predicted(self.run.known, self.taste, items[best]).tolist(), strict=True))

    @property
    def chosen(self) -> int:
        return int(self.catalogue.orders[1][0]) if self.item is None else self.item

    @cached_property
    def similar(self) -> list[tuple[int, float]]:
        units, counts = normalize(self.factors.items[:-1, 1:]), self.catalogue.counts
        cosines = np.where(counts >= min(_LEAST_RATINGS, counts.max()), to_host(units @ units[self.chosen]), -2)
        cosines[self.chosen] = -2
        best = np.argsort(-cosines, kind="stable")[: _TOP * bool(units[self.chosen].any())].tolist()
        return [(item, float(cosines[item])) for item in best if cosines[item] > -2]

    @cached_property
    def cloud(self) -> Cloud | None:
        factors = self.factors.items[:-1, 1:]
        if not (len(factors) > 1 and (factors != factors[0]).any()):
            return None
        values = to_host(pca.fit(factors, 3).project(factors, 3)) * self.run.known.scale**0.5
        points, _ = within_reach(in_three_dimensions(values))
        return Cloud(
            points,
            self.ratings.titles,
            self.catalogue.orders[1],
            self.catalogue.genres,
            axes=("PC1", "PC2", "PC3"),
            values=values,
        )

    def summary(self) -> dict[str, Any]:
        ratings, (training, held_out) = self.ratings, self.factors.errors[-1]
        summary: dict[str, Any] = {
            "users": len(ratings.users),
            "items": len(ratings.items),
            "ratings": len(ratings.triples),
        }
        if self.settings.topic == "recommend":
            for name, key, found in (("recommended", "rating", self.recommended), ("similar", "cosine", self.similar)):
                summary[name] = [
                    {"item": ratings.items[at], "title": ratings.titles[at], key: value} for at, value in found
                ]
        return summary | {"rmse": held_out, "training_rmse": training}

    def facts(self) -> dict[str, Any]:
        ratings, genres = self.ratings, self.ratings.genres
        facts: dict[str, Any] = {"known_share": len(ratings.triples) / (len(ratings.users) * len(ratings.items))}
        if genres and self.settings.topic == "recommend":
            genre = genres[self.chosen]
            alike = sum(genres[item] == genre for item, _ in self.similar)
            facts |= {"title": ratings.titles[self.chosen], "genre": genre, "similar_in_genre": alike}
        return facts

    def arrays(self) -> dict[str, NDArray[Any]]:
        """In the ratings' own units."""
        arrays, known = {"mean": np.array(self.run.known.mean)}, self.run.known
        for side, rows, names in (
            ("user", self.factors.users, self.ratings.users),
            ("item", self.factors.items, self.ratings.items),
        ):
            arrays[f"{side}s"], arrays[f"{side}_biases"] = names.to_numpy(), known.scale * to_host(rows[:-1, 0])
            arrays[f"{side}_factors"] = known.scale**0.5 * to_host(rows[:-1, 1:])
        return arrays

    def sendable(self) -> Sequence[Labelled]:
        ratings, rank = self.ratings, self.settings.rank
        sides = (("item", ratings.titles, ratings.genres), ("user", ratings.users, None))
        return [
            Labelled(
                f"{side.title()} factors",
                (len(names), rank),
                partial(lambda key, _: self.arrays()[key], f"{side}_factors"),
                names,
                classes=classes,
            )
            for side, names, classes in (sides if rank else ())
        ]

    def checks(self, progress: Progress = silent) -> list[Check]:
        if not self.factors.step:
            return []
        known, worst = self.run.known, 0.0
        users, items = (to_host(rows).astype(float) for rows in (self.factors.users, self.factors.items))
        order, penalties = (
            self.catalogue.orders[1],
            np.diag(np.sqrt([BIAS_PENALTY, *[self.run.penalty] * self.run.rank])),
        )
        for item in order[:: len(order) // 12 or 1].tolist():
            progress("Checking", None)
            own = known.triples[np.flatnonzero(known.triples.items == item)]
            x = np.column_stack([np.ones(len(own)), users[own.users, 1:]])
            targets = (own.values - known.mean) / known.scale - users[own.users, 0]
            theirs = np.linalg.lstsq(np.vstack([x, penalties]), np.pad(targets, (0, len(penalties))))[0]
            worst = max(worst, float(np.abs(theirs - items[item]).max() / (np.abs(items).max() or 1)))
        return [
            Check(
                "matches least squares", "Twelve items' rows, against NumPy's lstsq on their own ratings.", worst, 1e-3
            )
        ]

    def runs(self) -> Sequence[Run]:
        return [self.run]

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        return self._figures

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        titles, known, factors = self.ratings.titles, self.run.known, self.factors
        if self.settings.topic == "recommend":
            return {
                "recommended": listing(("title", "predicted"), [(titles[at], value) for at, value in self.recommended]),
                "similar": listing(("title", "cosine"), [(titles[at], value) for at, value in self.similar])
                if self.similar
                else "It has no factors: it needs training ratings, and a rank above 0.",
            }
        users, items = (
            rows[order] for rows, order in zip((factors.users, factors.items), self.catalogue.orders, strict=True)
        )

        def completion(down: slice, across: slice) -> Tensor:
            sums = torch.addmm(users[down, :1] + items[across, 0], users[down, 1:], items[across, 1:].T)
            return sums.mul_(known.scale).add_(known.mean).clamp_(*known.bounds)

        errors = np.array(factors.errors).T
        lines = [
            series(f"{name}: {values[-1]:.4f}", None, values)
            for name, values in zip(("training", "held out"), errors, strict=True)
        ]
        return {
            "known": self.catalogue.matrix,
            "completed": replace(self.catalogue.matrix, name="completed", block=completion, entries=None),
            "errors": Chart("sweep", "RMSE", lines),
        }

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        return self._explain(selection)

    def _explain(self, selection: Selection | None) -> Explanation:
        known, taste, user = self.run.known, self.taste, self.user
        item = self.recommended[0][0] if self.recommended and self.item is None else self.chosen
        if selection and selection.item in ("known", "completed"):
            user, item = (
                int(order[at])
                for order, at in zip(self.catalogue.orders, (selection.row, selection.column), strict=True)
            )
            taste = self.factors.users[user]
        elif selection:
            item = selection.row
        row = self.factors.items[item]
        u, v = ((known.scale**0.5 * values[1:]).tolist() for values in (taste, row))
        parts = [known.mean, known.scale * float(taste[0]), known.scale * float(row[0]), float(np.dot(u, v))]
        steps = [
            step(
                "The mean, the user's bias, the item's bias, and how their factors agree",
                " + ".join(operand(part, 3) for part in parts),
                f"= {number(sum(parts))}",
            ),
            *([step("Their factors", rf"u\cdot v = {number(parts[3])}", *sum_of_products(u, v, 2))] if u else []),
            *[step(f"Kept within {known.bounds[0]:g} to {known.bounds[1]:g}")]
            * (not known.bounds[0] <= sum(parts) <= known.bounds[1]),
        ]
        who = "You" if user is None else f"User {self.ratings.users[user]}"
        return Explanation(
            f"{who} and {self.ratings.titles[item]}", steps, ("factor", "u", "v", "product"), product_rows(u, v)
        )

    def holds(self, selection: Selection) -> bool:
        users, items = len(self.ratings.users), len(self.ratings.items)
        return selection.row < items if selection.item == "item" else selection.row < users and selection.column < items

    def hints(self) -> FormHints:
        automatic = {"view": self.settings.topic, "item": self.ratings.titles[self.chosen], **self.ratings.understood}
        automatic["user"] = "you" if self.user is None else self.ratings.users[self.user]
        reading = ("sheet", "header", "user_column", "item_column", "rating_column", "decimal")
        return FormHints(automatic, unused=frozenset([*reading * self.is_sample, *["mine"] * bool(self.settings.user)]))
