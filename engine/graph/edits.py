"""Changes to a graph, kept as lines of text so that undo, the command line and the form all carry them."""

import math
import shlex
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..names import Names
from ..readers.edges import EdgeList
from ..readers.words import Array
from .settings import GraphSettings

_USAGE = "add A, add A B [WEIGHT], remove A, remove A B, place A X Y, or clear"


@dataclass(frozen=True, eq=False)
class Edited:
    edges: EdgeList
    origin: Array | None = None  # each node's index in the file's graph, −1 for a new one; None if unchanged
    places: dict[int, tuple[float, float]] = field(default_factory=dict)


def appended(edits: str | None, *lines: list[str]) -> str:
    return "\n".join([*([edits.rstrip()] if edits else []), *map(shlex.join, lines)])


def apply(base: EdgeList, settings: GraphSettings, directed: bool) -> Edited:
    if not (edits := settings.edits or "").strip():
        return Edited(base)
    draft = _Draft(base, directed)
    for number, line in enumerate(edits.split("\n"), 1):
        try:
            draft.do(shlex.split(line))
        except ValueError as error:
            cause = error if isinstance(error, InputError) else f'an edit is {_USAGE}; quote a name such as "O\'Neil"'
            raise InputError(f"edit {number} ({line[:60]}): {cause}") from error
    return draft.finished(settings.weighted is not False)


class _Draft:
    def __init__(self, base: EdgeList, directed: bool) -> None:
        self.base, self.directed = base, directed
        self.kept_nodes, self.kept_edges = np.ones(len(base.names), bool), np.ones(len(base.sources), bool)
        self.nodes: dict[str, int] = {}  # new ones, numbered on from the file's
        self.edges: list[tuple[int, int, float]] = []
        self.places: dict[int, tuple[float, float]] = {}

    def do(self, words: list[str]) -> None:
        match words:
            case []:
                pass
            case ["clear"]:
                self.kept_nodes[:], self.kept_edges[:], self.nodes, self.edges = False, False, {}, []
            case ["add", name]:
                self._node(name, may_add=True)
            case ["add", source, target, *weight] if len(weight) < 2:
                if not 0 <= (value := float(weight[0]) if weight else 1.0) < math.inf:
                    raise InputError("a weight is a finite number, and not negative")
                self.edges.append((self._node(source, may_add=True), self._node(target, may_add=True), value))
            case ["remove", name]:
                node = self._node(name)
                self.kept_nodes[node] = False
                self.nodes.pop(name, None)
                self.kept_edges &= (self.base.sources != node) & (self.base.targets != node)
                self.edges = [edge for edge in self.edges if node not in edge[:2]]
            case ["remove", source, target]:
                self._unlink(self._node(source), self._node(target))
            case ["place", name, x, y] if math.isfinite(float(x) + float(y)):
                self.places[self._node(name)] = (float(x), float(y))
            case _:
                raise InputError(f"an edit is {_USAGE}")

    def finished(self, may_weigh: bool) -> Edited:
        base, kept = self.base, np.flatnonzero(self.kept_nodes)
        index, old = self.kept_nodes.cumsum(dtype=np.int32) - 1, kept[kept < len(base.names)]
        added = np.array(self.edges).reshape(-1, 3)
        sources, targets = (
            index[np.concatenate([ends[self.kept_edges], added[:, side].astype(np.int32)])]
            for side, ends in enumerate((base.sources, base.targets))
        )
        weights = np.ones(len(base.sources)) if base.weights is None else base.weights
        is_weighted = (base.weights is not None and self.kept_edges.any()) or (may_weigh and (added[:, 2] != 1).any())
        new = Names(list(self.nodes)).array

        def extended(column: Names, is_name: bool) -> Names:
            return Names(pa.concat_arrays([column.array.take(old), new if is_name else pa.nulls(len(new), new.type)]))

        edges = replace(
            base,
            names=extended(base.names, True),
            sources=sources,
            targets=targets,
            weights=np.concatenate([weights[self.kept_edges], added[:, 2]]) if is_weighted else None,
            two_way=None
            if base.two_way is None
            else np.append(base.two_way[self.kept_edges], np.zeros(len(added), bool)),
            attributes={
                title: extended(column, title == "label") for title, column in base.attributes.items() if len(old)
            },
            notes=base.notes if len(old) else (),
        )
        places = {int(index[node]): place for node, place in self.places.items() if self.kept_nodes[node]}
        return Edited(edges, np.where(kept < len(base.names), kept, -1), places)

    def _node(self, name: str, may_add: bool = False) -> int:
        node = self.nodes[name] if name in self.nodes else self.base.node_called(name)
        if node is not None and self.kept_nodes[node]:
            return node
        if not (may_add and name):
            raise InputError(f"there is no node {name!r}")
        self.nodes[name] = len(self.kept_nodes)
        self.kept_nodes = np.append(self.kept_nodes, True)
        return self.nodes[name]

    def _unlink(self, source: int, target: int) -> None:
        base, ways = self.base, {(source, target), (source, target) if self.directed else (target, source)}
        is_mutual = not self.directed or (False if base.two_way is None else base.two_way)
        listed = (base.sources == source) & (base.targets == target)
        listed |= (base.sources == target) & (base.targets == source) & is_mutual
        if not (listed & self.kept_edges).any() and not any(edge[:2] in ways for edge in self.edges):
            raise InputError("there is no such edge")
        self.kept_edges &= ~listed
        self.edges = [edge for edge in self.edges if edge[:2] not in ways]
