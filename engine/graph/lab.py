"""From an edge list to ranks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from importlib.resources import as_file, files
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..checks import Check
from ..context import Context
from ..devices import CPU, precise, require_memory, seeded, to_host
from ..errors import AmbiguousInputError, blaming
from ..explanation import Explanation, Selection, counted
from ..progress import Progress, silent
from ..readers.edge_list import EdgeList, Layout, read_edge_list
from ..result import Result
from ..settings import FormHints
from ..sources import Source
from .explain import explain_rank
from .layout import ForceLayout
from .pagerank import pagerank
from .settings import GraphSettings
from .transitions import Transitions


@dataclass(frozen=True)
class Drawing:
    layout: ForceLayout
    lines: NDArray[np.uint32]  # (edges, 2), shuffled so that any first part is a fair sample


@dataclass(frozen=True)
class GraphResult(Result):
    edges: EdgeList
    directed: bool
    damping: float
    walk: Transitions
    rank: Tensor  # (nodes,) float64
    drawing: Drawing | None
    subject: str = ""

    @property
    def device(self) -> torch.device:
        return self.rank.device

    @property
    def caption(self) -> str:
        kind = f"{'' if self.directed else 'un'}directed, {'un' if self.edges.weights is None else ''}weighted"
        return f"{self.subject}{counted(len(self.rank), 'node')} · {counted(len(self.edges.sources), 'edge')} · {kind}"

    @property
    def notes(self) -> Sequence[str]:
        return self.edges.notes

    @cached_property
    def order(self) -> Tensor:
        """Nodes from the highest rank to the lowest."""
        return self.rank.argsort(descending=True, stable=True)

    def summary(self) -> dict[str, Any]:
        ranks, nodes = self.rank.topk(min(10, len(self.rank)))
        top = zip(nodes.tolist(), ranks.tolist(), strict=True)
        return {
            "nodes": len(self.rank),
            "edges": len(self.edges.sources),
            "directed": self.directed,
            "weighted": self.edges.weights is not None,
            "top": [{"node": self.edges.names[node], "pagerank": rank} for node, rank in top],
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        names = self.edges.names[:]
        require_memory(4 * len(names) * max(map(len, names)), CPU, "the array of node names")
        return {"nodes": np.array(names, dtype=str), "pagerank": to_host(self.rank)}

    def checks(self, progress: Progress = silent) -> list[Check]:
        """Walks the edges as listed, in NumPy, so that a wrongly built matrix shows too."""
        edges, rank, size = self.edges, to_host(self.rank), len(self.rank)
        weights = np.ones(len(edges.sources)) if edges.weights is None else edges.weights
        ways = [(edges.sources, edges.targets, weights)]
        if not self.directed:
            ways.append((edges.targets, edges.sources, weights * (edges.sources != edges.targets)))
        out = np.sum([np.bincount(start, weight, size) for start, _, weight in ways], axis=0)
        sent = np.divide(rank, out, out=np.zeros(size), where=out > 0)
        received = np.sum([np.bincount(end, sent[start] * weight, size) for start, end, weight in ways], axis=0)
        stepped = self.damping * (received + rank[out == 0].sum() / size) + (1 - self.damping) / size
        method = "‖Gr − r‖₁, with one step of the walk taken along the file's own edges."
        return [Check("r is an eigenvector", method, float(np.abs(stepped - rank).sum()), 1e-8)]

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        node = int(self.rank.argmax()) if selection is None else selection.row
        return explain_rank(self.walk, self.rank, self.damping, self.edges.names, node)

    def holds(self, selection: Selection) -> bool:
        return selection.row < len(self.rank)

    def hints(self) -> FormHints:
        return FormHints({**asdict(self.edges.understood), "directed": self.directed})

    def run(self) -> ForceLayout | None:
        return self.drawing.layout if self.drawing else None


def compute(source: Source, settings: GraphSettings, context: Context) -> GraphResult:
    layout = Layout(**{field.name: getattr(settings, field.name) for field in fields(Layout)})
    context.progress("Reading the edges", None)
    edges = context.stage("edges", (source, layout), "load", lambda: _read(source, layout))
    if settings.directed is None and edges.doubt:
        with blaming(source.location):
            question = f"{edges.doubt}. Is the graph directed?"
            raise AmbiguousInputError(question, "directed", {"Undirected": False, "Directed": True})
    directed = edges.directed if settings.directed is None else settings.directed
    device = precise(context.device)

    def build() -> Transitions:
        context.progress("Building the matrix", None)
        require_memory(32 * len(edges.sources), device, f"a graph of {len(edges.sources):,} edges")
        return Transitions.of(len(edges.names), edges.sources, edges.targets, edges.weights, directed, device)

    walk = context.stage("walk", (source, layout, directed), "load", build)
    with context.timed("compute"):
        rank = pagerank(walk, settings.damping, progress=context.progress)
    drawing = None
    if context.pictures:
        key = (source, replace(edges.understood, weight_column=None, weighted=None))
        drawing = context.stage("drawing", key, "picture", lambda: _drawing(key, edges, context.device))
    subject = "US flight routes, 2008 · " if source.kind == "sample" else ""
    result = GraphResult(edges, directed, settings.damping, walk, rank, drawing, subject)
    if context.pictures:
        _ = result.order
    return result


def _read(source: Source, layout: Layout) -> EdgeList:
    if source.kind != "sample":
        return read_edge_list(source.path, layout)
    with as_file(files("eigenscope.resources") / "samples" / "us-flight-routes.csv") as path:
        return read_edge_list(path, replace(layout, weight_column=layout.weight_column or "count"))


def _drawing(key: tuple[Source, Layout], edges: EdgeList, device: torch.device) -> Drawing:
    sources, targets = (torch.from_numpy(ends).to(device) for ends in (edges.sources, edges.targets))
    shuffle = to_host(torch.randperm(len(sources), generator=seeded(0), device=CPU))
    lines = np.stack([edges.sources[shuffle], edges.targets[shuffle]], axis=1).astype(np.uint32)
    return Drawing(ForceLayout(key, len(edges.names), sources, targets), lines)
