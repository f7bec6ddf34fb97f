"""The graph lab's settings."""

from functools import partial
from typing import Literal

from ..settings import Settings, setting

Topic = Literal["ranks", "power", "clusters"]
MOST_CLUSTERS = 200

_drawing = partial(setting, group="Drawing", folded=True)
_reading = partial(setting, group="Reading the file", folded=True)


class GraphSettings(Settings):
    view: Topic | None = setting(
        None,
        "View",
        "What to show. Automatic: clusters with --clusters, the power iteration with --steps, else ranks.",
        is_topic=True,
        parts=("PageRank", "Power iteration", "Spectral clusters"),
    )
    damping: float = setting(
        0.85, "Damping", "The chance of following a link, not restarting.", ge=0, le=0.99, slider=True, sticky=True
    )
    clusters: int | None = setting(
        None,
        "Clusters",
        "How many spectral clusters. Automatic: by the largest eigengap.",
        ge=1,
        le=MOST_CLUSTERS,
        slider=True,
    )
    neighbours: int | None = setting(
        None,
        "Neighbours",
        "Joins each row of a sent matrix to so many like it; 0 takes its cells as edges. Automatic: 0 if it can.",
        ge=0,
        le=200,
        slider=True,
    )
    metric: Literal["cosine", "euclidean"] | None = setting(
        None, "Nearest by", "How its rows are compared. Automatic: cosine for signed rows of 16 numbers or more."
    )
    steps: int | None = setting(
        None, "Stop after", "Gives the ranks after exactly this many power steps from even ranks.", ge=0, le=10_000
    )
    directed: bool | None = setting(None, "Directed", "Whether an edge runs one way only. Automatic: as the file says.")
    weighted: bool | None = setting(None, "Weighted", "Whether edges have weights. Automatic: if the file has them.")
    restart: str | None = setting(
        None, "Restart at", "The nodes at which the walk restarts, as ids or labels apart by commas. Automatic: all."
    )
    loops: Literal["once", "twice"] = setting(
        "once",
        "Loops count",
        "An undirected self-loop counts once, as in networkx, or twice, as in igraph.",
        sticky=True,
    )
    colour: str | None = setting(None, "Colour by", "rank, cluster, fiedler, change, or an attribute of the nodes.")

    layout: bool | None = _drawing(None, "Layout", "Lays the graph out even with no window, for --arrays.")
    positions: Literal["file", "forces"] | None = _drawing(
        None, "Positions", "Automatic: the file's if it has them; edits then move nothing."
    )
    dimensions: Literal["2", "3"] = _drawing("2", "Dimensions", "Of the force layout.", sticky=True)
    order: Literal["rank", "cluster", "file"] | None = _drawing(
        None, "Matrix order", "Of the transition matrix's rows and columns."
    )

    edits: str | None = setting(
        None,
        "Edits",
        "One to a line: add A, add A B [WEIGHT], remove A, remove A B, place A X Y, or clear.",
        long_text=True,
        group="Edits",
        folded=True,
        stays_folded=True,
    )

    nodes: str | None = _reading(
        None, "Node table", "A table of node ids with their labels and attributes.", is_path=True
    )
    sheet: str | None = _reading(None, "Sheet", "The workbook's sheet.")
    header: bool | None = _reading(None, "Header row", "Whether the first row names the columns.")
    adjacency: bool | None = _reading(None, "Matrix", "Whether the table is an adjacency matrix and no list of edges.")
    source_column: str | None = _reading(
        None, "Source", "The column where edges start: a name, or a number from 0.", is_column=True
    )
    target_column: str | None = _reading(
        None, "Target", "The column where edges end: a name, or a number from 0.", is_column=True
    )
    weight_column: str | None = _reading(
        None, "Weight", "The column of weights: a name, or a number from 0.", is_column=True, switch="weighted"
    )
    decimal: Literal["point", "comma"] | None = _reading(None, "Decimal mark", "The decimal mark of the weights.")

    @property
    def topic(self) -> Topic:
        return self.view or ("clusters" if self.clusters else "ranks" if self.steps is None else "power")
