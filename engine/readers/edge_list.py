"""Decides what the rows and columns of a table mean as a graph."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import AmbiguousInputError, InputError, blaming
from ..formats import is_table, suffix_of
from ..names import Names
from ..sources import Source
from . import adjacency
from .edges import WEIGHT_NAMES, EdgeList, Layout
from .table import Table
from .table_files import read_table
from .words import Array

# In order of preference. "source" comes after "from", since beside from and to it tells where a row came from.
_ENDS = (
    ("from", "to"),
    ("source", "target"),
    ("src", "dst"),
    ("origin", "destination"),
    ("fromnodeid", "tonodeid"),
    ("fromnode", "tonode"),
    ("sourceid", "targetid"),
    ("sender", "receiver"),
    ("src", "dest"),
    ("node1", "node2"),
    ("id1", "id2"),
)
_SOURCES, _TARGETS = zip(*_ENDS, strict=True)
_ARROWS = {"->": True, "-->": True, "=>": True, "→": True, "--": False, "<->": False}  # whether each is directed
_EARLIEST_TIMESTAMP = 1e8  # seconds since 1970


def read_edge_list(path: Path, layout: Layout) -> EdgeList:
    with blaming(path):
        if path.is_file() and not is_table(Source.at(path)):
            raise InputError(f"a {suffix_of(path)} file is not an edge list, a table with one edge to a line")
        table = read_table(path, layout.header, {*_SOURCES, *_TARGETS, *WEIGHT_NAMES}, layout.sheet, ("edges", "links"))
        if any(line.startswith("%%MatrixMarket") for line in table.preamble):
            return adjacency.read_matrix_market(path, layout)
        with table.previewing():
            is_matrix = adjacency.is_adjacency(table) if layout.adjacency is None else layout.adjacency
            edges = adjacency.from_table(table, layout) if is_matrix else _from_list(table, layout)
        understood = replace(edges.understood, header=bool(table.names), adjacency=is_matrix, sheet=layout.sheet)
        preview = replace(table.preview, meaning="read as an adjacency matrix" * is_matrix)
        return replace(edges, understood=understood, notes=(*table.notes, *edges.notes), preview=preview)


def _from_list(table: Table, layout: Layout) -> EdgeList:
    table = _without_braces(table)
    ends = _end_columns(table, layout)
    names, sources, targets = _number_nodes(*(_ids(table, column) for column in ends))
    _require_sound_ids(table, ends, names)

    weight_column = _weight_column(table, layout, ends)
    weights = None if weight_column is None else _weights(table, weight_column, layout)
    titles = [None if column is None else table.titles[column] for column in (*ends, weight_column)]
    understood = Layout(bool(table.names), titles[0], titles[1], titles[2], None, weights is not None)
    two_way = _undirected_rows(table)
    if two_way is None:
        directed, doubt = _direction(table, names, sources, targets)
    else:
        directed, doubt, two_way = not two_way.all(), "", two_way if two_way.any() and not two_way.all() else None
    titles_above = [line.strip(" \t,;|") for line in table.preamble if not line.startswith(("#", "%", "sep="))]
    notes = tuple(f"Read as a title, not an edge: {line[:80]}" for line in titles_above if line)
    if table.names and weights is None and layout.weighted is None:
        others = _other_columns(table, ends)
        unused = [table.titles[column] for column in others if table.first_row_matching(column, r"[^\d.,]") is None]
        notes += (f"Edges are unweighted; {' or '.join(unused)} could be the weight column.",) if unused else ()
    return EdgeList(names, sources, targets, weights, directed, doubt, understood, notes, two_way)


def _without_braces(table: Table) -> Table:
    """networkx ends each line with `{}` or `{'weight': 4}`."""
    marks = set(table.texts(2)[:100]) if len(table.columns) > 2 else set()
    if marks == {"{'weight':"} and len(table.columns) == 4:
        return replace(table.cropped(len(table), 3), columns=[*table.columns[:2], pc.utf8_rtrim(table.columns[3], "}")])
    return table.cropped(len(table), 2) if marks == {"{}"} else table


def _ids(table: Table, column: int) -> Any:
    is_whole = pa.types.is_integer(table.columns[column].type)
    return table.columns[column] if is_whole else table.texts(column).array.fill_null("NaN")


def _number_nodes(sources: Any, targets: Any) -> tuple[Names, Array, Array]:
    """The distinct ids, and each end of each edge as an index into them."""
    if pa.types.is_integer(sources.type):
        ends = sources.to_numpy(), targets.to_numpy()
        if (highest := max(int(end.max()) for end in ends)) < 8 * len(sources):  # a look-up table beats hashing
            is_used = np.zeros(highest + 1, bool)
            is_used[ends[0]] = is_used[ends[1]] = True
            if is_used.all():
                return (
                    Names(pa.array(np.arange(highest + 1))),
                    np.asarray(ends[0], np.int32),
                    np.asarray(ends[1], np.int32),
                )
            index = is_used.cumsum(dtype=np.int32) - 1
            return Names(pa.array(np.flatnonzero(is_used))), index.take(ends[0]), index.take(ends[1])
    coded = pa.chunked_array([sources, targets]).dictionary_encode()
    names = Names(coded.chunk(1).dictionary.cast(pa.large_string()))
    return names, np.array(coded.chunk(0).indices), np.array(coded.chunk(1).indices)


def _require_sound_ids(table: Table, ends: tuple[int, int], names: Names) -> None:
    """Refuse what would quietly make a different graph."""
    if pa.types.is_integer(table.columns[ends[0]].type):
        return
    for column in ends:
        for pattern, problem in (("^$", "has no node"), ("\n", "has a quote that runs on over a line end")):
            if (row := table.first_row_matching(column, pattern)) is not None:
                raise InputError(f"line {table.line_of(row)} {problem} in column {table.titles[column]}")
    if table.names:
        repeats = pc.and_(*(pc.equal(table.columns[column], table.names[column]) for column in ends))
        if (row := pc.index(repeats, True).as_py()) >= 0:
            raise InputError(f"line {table.line_of(row)} repeats the header: were two files joined?")
    floats = names.array.filter(pc.match_substring_regex(names.array, r"^\d+\.0$"))
    twins = floats.filter(pc.is_in(pc.utf8_slice_codeunits(floats, 0, -2), names.array))
    if len(twins):
        twin = twins[0].as_py()
        raise InputError(f"the ids {twin[:-2]} and {twin} would be two nodes; save both columns as whole numbers")


def _arrow(table: Table) -> str | None:
    """What stands between the ends in a list such as `a -> b`."""
    first = table.columns[1][0].as_py()
    return first if first in _ARROWS and len(pc.unique(table.columns[1])) == 1 else None


def _other_columns(table: Table, taken: Sequence[int | None] = ()) -> list[int]:
    columns = (
        index for index in range(len(table.columns)) if index not in taken and not (index == 1 and _arrow(table))
    )
    return [index for index in columns if len(table.blanks(index)) < len(table) and not table.holds_dates(index)]


def _end_columns(table: Table, layout: Layout) -> tuple[int, int]:
    filled = _other_columns(table)
    if len(filled) < 2 and not (layout.source_column or layout.target_column):
        raise InputError("an edge list needs two columns of nodes, and the others are empty or hold dates")
    ends: list[int] = []
    pair = next((pair for pair in _ENDS if all(table.find([name]) is not None for name in pair)), _ENDS[0])
    for setting, names in (("source_column", (pair[0], *_SOURCES)), ("target_column", (pair[1], *_TARGETS))):
        chosen = getattr(layout, setting)
        column = table.column_called(chosen) if chosen else table.find(names)
        candidates = [index for index in filled if index not in (*ends, table.find(WEIGHT_NAMES))]
        if column is not None and not chosen and table.holds_dates(column):  # From and To may bound a period
            column = None
        if table.names and len(candidates) > 2 - len(ends):  # amounts are no nodes
            whole = [index for index in candidates if not _holds_fractions(table, index)]
            candidates = whole if whole and whole[0] == candidates[0] else candidates  # ids too can have a point
        if column is None and table.names and len(candidates) > 2 - len(ends):
            answers = {title: title for title in (table.titles[index] or str(index) for index in candidates)}
            raise AmbiguousInputError(f"which column is each edge's {setting[:6]}?", setting, answers)
        ends.append((candidates or filled or [0])[0] if column is None else column)
    if ends[0] == ends[1]:
        raise InputError(f"source and target are both column {table.titles[ends[0]]}")
    return ends[0], ends[1]


def _holds_fractions(table: Table, column: int) -> bool:
    return (
        table.first_row_matching(column, r"[^-\d.,]") is None
        and table.first_row_matching(column, r"[.,]\d*[1-9]") is not None
    )


def _weight_column(table: Table, layout: Layout, ends: tuple[int, int]) -> int | None:
    if layout.weighted is False:
        return None
    if layout.weight_column:
        return table.column_called(layout.weight_column)
    others = _other_columns(table, ends)
    if table.names:
        column = table.find(WEIGHT_NAMES)
    else:
        is_plain = not layout.weighted and _says(table, r"\bunweighted\b")
        column = others[0] if others and not is_plain else None
    if column is None and layout.weighted:
        if not others:
            raise InputError("weights were asked for, and the file has no column for them")
        if len(others) > 1:
            answers = {table.titles[index]: table.titles[index] for index in others}
            raise AmbiguousInputError("which column holds the weights?", "weight_column", answers)
        column = others[0]
    return column


def _weights(table: Table, column: int, layout: Layout) -> Array:
    answers = {"Ignore the column": False}
    try:
        weights = table.numbers(column, layout.decimal)
    except AmbiguousInputError:
        raise
    except InputError as error:
        raise AmbiguousInputError(f"{error}, so it cannot be a weight", "weighted", answers) from error
    if weights.min() < 0:
        row = int((weights < 0).argmax())
        raise AmbiguousInputError(
            f"line {table.line_of(row)}: weight {weights[row]:g} is negative", "weighted", answers
        )
    is_named = table.names or layout.weighted or layout.weight_column
    if not is_named and 2 * np.count_nonzero(weights > _EARLIEST_TIMESTAMP) > len(weights):
        question = f"column {column} looks like times; does it hold weights?"
        raise AmbiguousInputError(question, "weighted", {"Weights": True, **answers})
    return weights


def _says(table: Table, pattern: str) -> bool:
    return any(re.search(pattern, line, re.IGNORECASE) for line in table.preamble)


def _undirected_rows(table: Table) -> Array | None:
    """By Gephi's Type column."""
    if (column := table.find({"type"})) is None:
        return None
    kinds = pc.utf8_lower(table.texts(column).array)
    is_stated = {"directed", "undirected"} & set(pc.unique(kinds).to_pylist())
    return np.asarray(pc.is_in(kinds, pa.array(["undirected", "mutual"], kinds.type))) if is_stated else None


def _direction(table: Table, names: Names, sources: Array, targets: Array) -> tuple[bool, str]:
    if _says(table, r"^% *bip\b"):
        raise InputError("this is a bipartite KONECT file, whose two columns number different nodes")
    if arrow := _arrow(table):
        return _ARROWS[arrow], ""
    # A comment settles it only by opening with the word: "converted from an undirected graph" does not.
    says_no = _says(table, r"^\W*(an? )?(undirected\b(?!\W*(false|no)\b)|directed\W*(false|no)\b)|^% *sym\b")
    says_yes = _says(table, r"^\W*(a )?directed\b(?!\W*(false|no)\b)|^% *asym\b")
    if says_yes != says_no:
        return says_yes, ""
    if says_no or _says(table, r"\bundirected\b"):
        return True, "its comments speak of an undirected graph without saying that this is one"
    if table.find(_SOURCES[:-2]) is not None:
        return True, ""
    return True, "every edge runs from the smaller id to the larger" if _is_ascending(names, sources, targets) else ""


def _is_ascending(names: Names, sources: Array, targets: Array) -> bool:
    """Whether every edge runs from the smaller number to the larger, as undirected graphs are often saved."""
    try:
        numbers = pc.cast(names.array, pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return False
    return all((numbers[sources[part]] <= numbers[targets[part]]).all() for part in (slice(1000), slice(None)))
