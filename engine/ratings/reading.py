"""Who gave what which rating: from MovieLens files, any table, or a seed."""

import re
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import AmbiguousInputError, InputError, blaming
from ..explanation import counted
from ..names import Names
from ..preview import Preview
from ..readers.archives import ZIP_DAMAGE, read_member
from ..readers.features import column_numbers
from ..readers.table import Table, plain
from ..readers.table_files import read_table
from ..readers.text import MAX_FILE_BYTES, decode, read_text
from ..readers.words import Array
from .settings import RatingsSettings

_ROLES = {
    "user_column": ("userid", "user", "uid", "customerid", "customer", "reviewerid", "person"),
    "item_column": (
        "movieid",
        "itemid",
        "item",
        "movie",
        "productid",
        "product",
        "bookid",
        "book",
        "isbn",
        "asin",
        "title",
    ),
    "rating_column": ("rating", "score", "stars", "bookrating", "overall", "value"),
}
_KNOWN_NAMES = {name for names in _ROLES.values() for name in names}
_HIGHEST = 1e15  # so that sums of squares fit float32
_TITLES_BESIDE = {"ratings.csv": "movies.csv", "ratings.dat": "movies.dat", "u.data": "u.item"}


@dataclass(frozen=True, eq=False)
class Triples:
    users: Array  # int32, into the names
    items: Array
    values: Array  # float32

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, which: Array) -> Self:
        return type(self)(self.users[which], self.items[which], self.values[which])


@dataclass(frozen=True, eq=False)
class Ratings:
    triples: Triples
    users: Names
    items: Names
    titles: Names
    genres: Names | None = None
    notes: tuple[str, ...] = ()
    understood: Mapping[str, Any] = field(default_factory=dict)
    preview: Preview | None = None

    def among(self, other: "Ratings") -> Triples:
        """In the other's numbering, where one past the last stands for anyone or anything unseen."""
        users, items = (
            pc.index_in(own.array, theirs.array).fill_null(len(theirs)).to_numpy()
            for own, theirs in ((self.users, other.users), (self.items, other.items))
        )
        return Triples(users[self.triples.users], items[self.triples.items], self.triples.values)


def read_ratings(source: Path | str, settings: RatingsSettings) -> Ratings:
    """A str is the table itself."""
    with blaming("Pasted text" if isinstance(source, str) else source):
        content, titles = (source, None) if isinstance(source, str) else _contents(source)
        table = read_table(content, settings.header, _KNOWN_NAMES, settings.sheet)
        del content
        with table.previewing():
            ratings = _from_table(table, settings)
    return _titled(ratings, titles) if titles else ratings


def _contents(path: Path) -> tuple[Path | str, str | None]:
    """The ratings, and the text of the file of titles that goes with them."""
    if path.is_dir():
        path = next((path / name for name in _TITLES_BESIDE if (path / name).is_file()), path)
    if path.suffix.lower() != ".zip":
        name = path.name.lower().removesuffix(".gz").removesuffix(".bz2")
        usual = _TITLES_BESIDE.get(name, "u.item" if re.fullmatch(r"u.\.(base|test)", name) else "")
        titles = read_text(path.with_name(usual)) if usual and path.with_name(usual).is_file() else None
        return read_text(path).replace("::", "\t") if name.endswith(".dat") else path, titles
    try:
        with zipfile.ZipFile(path) as archive:
            members = {m.filename.rpartition("/")[2]: m for m in archive.infolist()}
            if not (name := next((name for name in _TITLES_BESIDE if name in members), "")):
                raise InputError(f"the zip file holds none of {', '.join(_TITLES_BESIDE)}")
            text, titles = (
                decode(read_member(archive, members[key], MAX_FILE_BYTES)) if key in members else ""
                for key in (name, _TITLES_BESIDE[name])
            )
    except InputError:
        raise
    except ZIP_DAMAGE as error:
        raise InputError("the zip file is damaged, locked or cut short") from error
    return text.replace("::", "\t"), titles


def _from_table(table: Table, settings: RatingsSettings) -> Ratings:
    chosen = {
        role: table.column_called(name) if (name := getattr(settings, role)) else table.find(names)
        for role, names in _ROLES.items()
    }
    columns: dict[str, int] = {}
    for role, column in chosen.items():
        free = [
            at
            for at in range(len(table.columns))
            if at not in (*chosen.values(), *columns.values()) and not table.holds_dates(at)
        ]
        free = [at for at in free if plain(table.titles[at]) not in ("", "timestamp", "time")]
        if column is None and not free:
            raise InputError("ratings need three columns: a user, an item and a rating")
        if column is None and table.names and len(free) > sum(chosen[r] is None for r in _ROLES if r not in columns):
            raise AmbiguousInputError(
                f"which column is the {role[:-7]}?", role, {table.titles[at]: table.titles[at] for at in free[:8]}
            )
        columns[role] = free[0] if column is None else column
    if len(set(columns.values())) < 3:
        raise InputError("the user, the item and the rating must be three columns")
    user, item, rating = columns.values()
    if table.names and chosen["rating_column"] is None and plain(table.titles[rating]) in ("id", "index"):
        raise InputError("it has no column of ratings")
    values = column_numbers(table, rating, settings.decimal).astype(np.float32)
    is_kept = np.isfinite(values)
    if len(wild := np.flatnonzero(is_kept & (np.abs(values) > _HIGHEST))):
        raise InputError(f"line {table.line_of(int(wild[0]))} has the rating {values[wild[0]]:g}, beyond {_HIGHEST:g}")
    is_kept[table.blanks(user)] = is_kept[table.blanks(item)] = False
    notes = [
        *table.notes,
        *[f"Left out {counted(int((~is_kept).sum()), 'row')} with no user, item or rating"] * (not is_kept.all()),
    ]
    users, items = (_coded(table.columns[at].filter(is_kept)) for at in (user, item))
    triples = Triples(users.indices.to_numpy(), items.indices.to_numpy(), values[is_kept])
    pairs = triples.users.astype(np.int64) * len(items.dictionary) + triples.items
    if not np.diff(np.sort(pairs)).all():
        last = np.sort(len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1])
        notes.append(
            f"A user's last rating of an item counts, which replaces {counted(len(pairs) - len(last), 'earlier one')}"
        )
        triples = triples[last]
    if len(pairs) >= 50 and not (settings.user_column and settings.item_column):
        role = (
            "user_column"
            if len(users.dictionary) == len(pairs)
            else "item_column"
            if 4 * len(triples) < len(pairs)
            else ""
        )
        if role and not getattr(settings, role):
            cause = "no user has two ratings" if role == "user_column" else "most rows would repeat a user and an item"
            answers = {title: title for title in table.titles[:8] if title}
            raise AmbiguousInputError(f"{cause}, so which column is the {role[:-7]}?", role, answers)
    if not len(triples):
        raise InputError("it holds no ratings")
    understood = {role: table.titles[at] for role, at in columns.items()} | {"header": bool(table.names)}
    names = Names(items.dictionary)
    return Ratings(triples, Names(users.dictionary), names, names, None, tuple(notes), understood, table.preview)


def _coded(ids: Any) -> Any:
    """7.0 is 7, as pandas writes a column of ids that has a gap."""
    coded = ids.dictionary_encode()
    names = pc.replace_substring_regex(
        coded.dictionary.cast(pa.large_string()), r"^(\d+)\.0$", r"\1"
    ).dictionary_encode()
    return pa.DictionaryArray.from_arrays(names.indices.take(coded.indices), names.dictionary)


def _titled(ratings: Ratings, text: str) -> Ratings:
    """Titles are a comfort, so a file of them that cannot be read costs a note."""
    mark = "::" if re.match(r"\d+::", text) else "|" if re.match(r"\d+\|", text) else ""
    try:
        if mark:
            rows = [[*line.split(mark), "", ""] for line in text.split("\n") if line]
            columns = [Names([row[at] for row in rows]).array for at in range(3 if mark == "::" else 2)]
        else:
            table = read_table(text, True, ())
            places = [
                table.find(names) for names in ((*_ROLES["item_column"][:2], "id"), ("title", "name"), ("genres",))
            ]
            if None in places[:2]:
                raise InputError("it has no columns movieId and title")
            columns = [table.texts(at).array for at in places if at is not None]
    except InputError as error:
        return replace(ratings, notes=(*ratings.notes, f"The titles beside it were not read: {error}"))
    found = pc.index_in(ratings.items.array, columns[0])
    genres = (
        Names(pc.list_element(pc.split_pattern(columns[2].take(found).fill_null(""), "|"), 0))
        if len(columns) > 2
        else None
    )
    return replace(ratings, titles=Names(pc.coalesce(columns[1].take(found), ratings.items.array)), genres=genres)


def generated() -> Ratings:
    """Each user has a taste for each genre, and rates popular films more often."""
    random, genres = np.random.default_rng(0), np.array(["Comedy", "Drama", "Horror", "Romance", "Sci-fi", "Western"])
    kinds, tastes = np.arange(240) % len(genres), random.normal(0, 0.75, (400, len(genres)))
    users, items = (
        random.random((400, 240)) < random.uniform(0.3, 1, (400, 1)) * np.geomspace(0.7, 0.12, 240)
    ).nonzero()
    liking = tastes[users, kinds[items]] + random.normal(0, 0.4, 240)[items] + random.normal(0, 0.45, len(users))
    triples = Triples(
        users.astype(np.int32),
        items.astype(np.int32),
        (np.round(2 * (3.4 + liking)) / 2).clip(0.5, 5).astype(np.float32),
    )
    titles = [f"{genres[kind]} {at // len(genres) + 1}" for at, kind in enumerate(kinds)]
    user_ids, item_ids = (Names(pa.array(np.arange(1, count + 1))) for count in (400, 240))
    return Ratings(triples, user_ids, item_ids, Names(titles), Names(genres[kinds]))
