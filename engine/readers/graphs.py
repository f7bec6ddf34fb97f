"""Reads a graph in any format, and joins a table of nodes to it."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..devices import CPU, require_memory
from ..errors import InputError, blaming
from ..explanation import counted
from ..formats import suffix_of
from ..names import Names
from . import adjacency, graph_records
from .edge_list import read_edge_list
from .edges import WEIGHT_NAMES, EdgeList, Layout, bad_weight
from .graph_records import Link, Records
from .table import plain
from .table_files import read_table
from .text import read_text

_RECORDS: dict[str, Callable[[str], Records]] = {
    ".gml": graph_records.gml,
    ".graphml": graph_records.graphml,
    ".gexf": graph_records.gexf,
    ".net": graph_records.pajek,
    ".paj": graph_records.pajek,
    ".json": graph_records.node_link,
}
_MATRICES = {".mtx": adjacency.read_matrix_market, ".npz": adjacency.read_arrays, ".npy": adjacency.read_arrays}
_ID_NAMES = ("id", "node", "nodeid", "name")
_USUAL = {"label": "label", "x": "x", "y": "y", "z": "z"}
_GEOGRAPHIC = {"longitude": "x", "lon": "x", "lng": "x", "latitude": "y", "lat": "y"}


def read_graph(path: Path, layout: Layout) -> EdgeList:
    suffix = suffix_of(path)
    if suffix not in (*_RECORDS, *_MATRICES):
        return read_edge_list(path, layout)
    with blaming(path):
        if suffix in _MATRICES:
            return _MATRICES[suffix](path, layout)
        text = read_text(path)
        require_memory(15 * len(text), CPU, "this graph")  # as Python's objects
        return _from_records(_RECORDS[suffix](text), layout)


def joined(edges: EdgeList, path: Path) -> EdgeList:
    """With a table's columns as attributes. Its nodes that have no edge join the graph."""
    with blaming(path):
        table = read_table(path, False, (), usual_sheets=("nodes", "vertices"), is_list=True)
        first = [table.texts(column)[0] for column in range(len(table.columns))]
        has_header = any(plain(cell) in _ID_NAMES for cell in first) and edges.names.find(first[0]) is None
        if has_header or (
            len(first) > 1 and all(edges.names.find(cell) is None and not cell.isdecimal() for cell in first)
        ):
            table = table.under_header()
        columns = [table.texts(column) for column in range(len(table.columns))]
        matches = [pc.sum(pc.is_in(edges.names.array, column.array)).as_py() or 0 for column in columns]
        named = table.find(_ID_NAMES)
        key = named if named is not None and matches[named] else 0 if matches[0] else int(np.argmax(matches))
        if not matches[key]:
            raise InputError("none of its columns holds the graph's node ids")
        ids = columns[key].array
        if len(blanks := table.blanks(key)):
            raise InputError(f"line {table.line_of(int(blanks[0]))} has no id")
        if len(repeats := np.flatnonzero(pc.index_in(ids, ids).to_numpy() != np.arange(len(ids)))):
            raise InputError(f"line {table.line_of(int(repeats[0]))} repeats the id {ids[repeats[0]].as_py()}")
    extra = ids.filter(pc.invert(pc.is_in(ids, edges.names.array)))
    names = Names(pa.concat_arrays([edges.names.array, extra]))
    rows, blank = pc.index_in(names.array, ids), pa.nulls(len(extra), pa.large_string())
    attributes = {title: pa.concat_arrays([column.array, blank]) for title, column in edges.attributes.items()}
    for index, column in enumerate(columns):
        if index != key:
            attributes[table.names[index] if table.names else f"column {index}"] = column.array.take(rows)
    notes = [f"The node table adds {counted(len(extra), 'node')} with no edge."] * bool(len(extra))
    notes += [f"The node table lacks {counted(rows.null_count, 'node')} of the graph."] * bool(rows.null_count)
    return replace(
        edges, names=names, attributes=_tidied(attributes, names), notes=(*edges.notes, *table.notes, *notes)
    )


def _tidied(attributes: dict[str, Any], names: Names) -> dict[str, Names]:
    """Labels and coordinates get their usual names, and a node with no label goes by its id."""
    renaming = _USUAL | (_GEOGRAPHIC if not {"x", "y"} & set(map(plain, attributes)) else {})
    renaming |= {} if "label" in map(plain, attributes) else {"name": "label"}
    tidy = {renaming.get(plain(title), title): column for title, column in attributes.items()}
    if "label" in tidy:
        tidy["label"] = pc.if_else(pc.fill_null(pc.not_equal(tidy["label"], ""), False), tidy["label"], names.array)
    return {title: Names(column) for title, column in tidy.items()}


def _from_records(records: Records, layout: Layout) -> EdgeList:
    index: dict[str, int] = {}
    for ident, _ in records.nodes:
        if ident is None or str(ident) in index:
            raise InputError(
                f"node {len(index) + 1:,} has no id" if ident is None else f"two nodes have the id {ident}"
            )
        index[str(ident)] = len(index)
    ends = np.empty((2, len(records.links)), np.int32)
    for number, link in enumerate(records.links):
        if link.source is None or link.target is None:
            raise InputError(f"{_place(link, number)} lacks a source or a target")
        ends[:, number] = index.setdefault(str(link.source), len(index)), index.setdefault(str(link.target), len(index))
    if not index:
        raise InputError("the graph has no nodes")
    names, unlisted = Names(list(index)), len(index) - len(records.nodes)
    titles = dict.fromkeys(title for _, values in records.nodes for title in values)
    graph_records.require_few_attributes(len(titles))
    attributes = {
        title: Names(
            [None if (value := values.get(title)) is None else str(value) for _, values in records.nodes]
            + [None] * unlisted
        ).array
        for title in titles
    }
    notes = [f"Edges name {counted(unlisted, 'node')} that the file does not list; they count."] * bool(
        unlisted and records.nodes
    )
    is_directed = np.array([link.directed for link in records.links], bool)
    key = _weight_key(records.links, layout)
    return EdgeList(
        names,
        ends[0],
        ends[1],
        None if key is None else np.array([_weight(link, number, key) for number, link in enumerate(records.links)]),
        bool(is_directed.any()) if records.links else records.directed,
        understood=Layout(weight_column=key, weighted=key is not None),
        notes=tuple(notes),
        two_way=~is_directed if is_directed.any() and not is_directed.all() else None,
        attributes=_tidied(attributes, names),
    )


def _weight_key(links: list[Link], layout: Layout) -> str | None:
    if layout.weighted is False:
        return None
    keys = {plain(key): key for link in links for key, value in link.attributes.items() if value is not None}
    wanted = [plain(layout.weight_column)] if layout.weight_column else WEIGHT_NAMES
    key = next((keys[name] for name in wanted if name in keys), None)
    if key is None and (layout.weighted or layout.weight_column):
        held = ", ".join(keys.values()) or "no attributes"
        raise InputError(f"the edges have no {layout.weight_column or 'weight'}; they have {held}")
    return key


def _weight(link: Link, number: int, key: str) -> float:
    given = link.attributes.get(key)
    try:
        weight = 1.0 if given is None else float(given)
    except (ValueError, OverflowError):
        weight = math.nan
    if not 0 <= weight < math.inf:
        raise bad_weight(
            f"{_place(link, number)}: weight {given} is {'negative' if weight < 0 else 'not a finite number'}"
        )
    return weight


def _place(link: Link, number: int) -> str:
    return f"line {link.line}" if link.line else f"edge {number + 1:,} ({link.source} to {link.target})"
