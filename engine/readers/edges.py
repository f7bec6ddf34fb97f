"""A graph as its file lists it, whatever the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import AmbiguousInputError, InputError
from ..names import Names
from ..preview import Preview
from .words import Array

WEIGHT_NAMES = ("weight", "weights", "edgeweight", "value")


@dataclass(frozen=True)
class Layout:
    """The user's choices on how to read the file. None leaves a choice to the file."""

    header: bool | None = None
    source_column: str | None = None
    target_column: str | None = None
    weight_column: str | None = None
    decimal: str | None = None
    weighted: bool | None = None
    adjacency: bool | None = None
    sheet: str | None = None


@dataclass(frozen=True, eq=False)
class EdgeList:
    names: Names  # the file's ids
    sources: Array  # (edges,) int32 indices into `names`, as listed
    targets: Array
    weights: Array | None
    directed: bool
    doubt: str = ""  # why the direction is only a guess, if it is
    understood: Layout = field(default_factory=Layout)
    notes: tuple[str, ...] = ()
    two_way: Array | None = None  # the undirected edges of a graph that has both kinds
    attributes: Mapping[str, Names] = field(default_factory=dict)  # of the nodes
    preview: Preview | None = None

    @property
    def labels(self) -> Names:
        return self.attributes.get("label", self.names)

    def node_called(self, name: str) -> int | None:
        """By its id or else by its label."""
        if (node := self.names.find(name)) is not None or (node := self.labels.find(name)) is None:
            return node
        if (twin := Names(self.labels.array[node + 1 :]).find(name)) is not None:
            ids = f"{self.names[node]} or {self.names[node + 1 + twin]}"
            raise InputError(f"several nodes have the label {name!r}; give an id, such as {ids}")
        return node


def bad_weight(problem: str) -> AmbiguousInputError:
    return AmbiguousInputError(problem, "weighted", {"Ignore the weights": False})
