"""From ratings to a factorisation that is ready to run."""

import math
import re
from dataclasses import replace

import numpy as np

from ..context import Context
from ..devices import precise, release_freed_memory
from ..downloads import path_of
from ..errors import InputError
from ..exchange import entries_of, names_of
from ..labelled import Labelled
from ..names import Names
from ..progress import Progress
from ..runs import finish
from ..sources import Source
from .als import Als, Known
from .reading import Ratings, Triples, generated, read_ratings
from .result import Catalogue, RatingsResult
from .settings import RatingsSettings


def compute(source: Source, settings: RatingsSettings, context: Context) -> RatingsResult:
    choices = (
        settings.sheet,
        settings.header,
        settings.user_column,
        settings.item_column,
        settings.rating_column,
        settings.decimal,
    )
    test = Source.at(settings.test) if settings.test else None

    def read() -> Ratings:
        context.progress("Reading the ratings", None)
        if source.kind == "sample":
            return generated()
        if isinstance(source.value, Labelled):
            return _ratings_in(source.value, context.progress)
        found = read_ratings(
            source.value if isinstance(source.value, str) else path_of(source, context.progress), settings
        )
        release_freed_memory()
        return found

    def split() -> tuple[Catalogue, Triples]:
        triples, notes = ratings.triples, tuple[str, ...]()
        if test:
            other = read_ratings(test.path, settings)
            held = other.among(ratings)
            notes = (*(f"In the test file: {note}" for note in other.notes), *_overlap(held, ratings))
        elif len(triples) < 5:
            raise InputError(
                f"{source.location}: a fifth of the ratings is held out, so five are needed, "
                f"and there are {len(triples)}"
            )
        else:
            is_held = np.random.default_rng(settings.seed).permutation(np.arange(len(triples), dtype=np.int32)) % 5 == 4
            triples, held = triples[~is_held], triples[is_held]
        known = Known.of(triples, len(ratings.users), len(ratings.items), precise(context.device))
        _ = known.sides
        return Catalogue(ratings, known, notes), held

    ratings = context.stage("ratings", (source, choices), "load", read)
    catalogue, held = context.stage("split", (ratings, test, settings.seed), "load", split)
    plan = (catalogue.known, held, settings.rank, settings.penalty, settings.seed, settings.sweeps, context.pictures)
    run, mine = context.stage("run", plan, "compute", lambda: Als(*plan)), rated_in(ratings, settings.mine)
    user = ratings.users.find(settings.user) if settings.user else None if mine else 0
    if settings.user and user is None:
        raise InputError(f"there is no user {settings.user!r}; the first is {ratings.users[0]!r}")
    item = _item_called(ratings, settings.item) if settings.item else None
    result = RatingsResult(settings, catalogue, run, user, item, mine, source.kind == "sample")
    with context.timed("compute"):
        if context.pictures:
            _ = run.start(), catalogue.sheet
            return result
        return replace(result, reached=finish(run, context.progress))


def _ratings_in(matrix: Labelled, progress: Progress) -> Ratings:
    """Rows are users, and columns are items."""
    cells, (users, items) = entries_of(matrix, progress), matrix.shape
    if not np.isfinite(cells.data).all():
        raise InputError(f"{matrix.name}: it holds NaN or infinite values")
    triples = Triples(cells.row.astype(np.int32), cells.col.astype(np.int32), cells.data.astype(np.float32))
    return Ratings(triples, names_of(matrix.rows, users), Names.numbered(items), names_of(matrix.columns, items))


def _overlap(held: Triples, ratings: Ratings) -> list[str]:
    users, items = len(ratings.users), len(ratings.items)
    tested, trained = (
        triples.users.astype(np.int64) * (items + 1) + triples.items for triples in (held, ratings.triples)
    )
    counts = {
        "are of an unseen user or item, and fall back on the biases": (
            (held.users == users) | (held.items == items)
        ).sum(),
        "are in the training file too, which flatters the RMSE": np.isin(tested, trained).sum(),
    }
    return [f"{count:,} of {len(held):,} test ratings {fact}" for fact, count in counts.items() if count]


def rated_in(ratings: Ratings, text: str | None) -> dict[int, float]:
    mine = {}
    for entry in filter(str.strip, re.split(r";|(?<=\d),\s*(?=\w+=)", text or "")):
        name, _, value = entry.rpartition("=")
        try:
            rating = float(value)
        except ValueError:
            rating = math.nan
        if not (name and abs(rating) < 1e30):
            raise InputError(f"your ratings are written as 1=5; 296=4.5, and {entry.strip()!r} is not")
        low, high = ratings.triples.values.min(), ratings.triples.values.max()
        if not low <= rating <= high:
            raise InputError(f"the ratings run from {low:g} to {high:g}, and yours is {rating:g}")
        mine[_item_called(ratings, name.strip())] = rating
    return mine


def _item_called(ratings: Ratings, name: str) -> int:
    """By its id, its title, or a part that only one title has."""
    for column in (ratings.items, ratings.titles):
        if (item := column.find(name)) is not None:
            return item
    words = [
        ratings.titles.containing(word) for word in name.split() if word.lower() not in ("the", "a") or " " not in name
    ]
    near = np.flatnonzero(np.all(words, axis=0)).tolist() if words else []
    if len(near) != 1:
        some = "; ".join(ratings.titles[at] for at in near[:5])
        raise InputError(f"several items fit {name!r}: {some}" if near else f"no item is called {name!r}")
    return int(near[0])
