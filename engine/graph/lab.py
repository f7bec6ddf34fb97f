"""From a graph file and its edits to ranks, clusters and a drawing."""

from dataclasses import fields, replace
from importlib.resources import as_file, files
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..context import Context
from ..devices import precise, require_memory, to_host
from ..errors import AmbiguousInputError, InputError, blaming
from ..labelled import Labelled
from ..matrix import Matrix
from ..names import listed_in
from ..readers.edges import EdgeList, Layout
from ..readers.graphs import joined, read_graph
from ..readers.words import Array
from ..result import Result
from ..runs import finish
from ..sources import Source
from .drawing import Drawing, positions_in
from .edits import Edited, apply
from .empty import NoNodes
from .heat import transition_matrix
from .layout import ForceLayout
from .matrices import chosen_for, graph_of
from .pagerank import Surfer, pagerank
from .ranks import Ranks, Shift
from .result import GraphResult
from .settings import GraphSettings
from .spectral import Clusters, clusters_of, large_pieces, spectrum_of
from .transitions import Rules, Transitions

_SHOWN_EIGENVALUES = 16
_COLOURS = ("rank", "cluster", "fiedler", "change")


def compute(source: Source, settings: GraphSettings, context: Context) -> Result:
    held = source.value if isinstance(source.value, Labelled) else None
    joining = chosen_for(held, settings.neighbours, settings.metric) if held else {}
    base = _file_graph(source, joining, settings, context)
    if settings.directed is None and base.doubt:
        with blaming(source.location):
            raise AmbiguousInputError(
                f"{base.doubt}. Is the graph directed?", "directed", {"Undirected": False, "Directed": True}
            )
    rules = Rules(
        base.directed if settings.directed is None else settings.directed,
        settings.directed is None,
        settings.loops == "twice",
    )
    graph = context.stage(
        "edits",
        (base, settings.edits, settings.weighted, rules.directed),
        "load",
        lambda: apply(base, settings, rules.directed),
    )
    edges = graph.edges
    if not len(edges.names):
        return NoNodes(settings)
    if settings.colour and settings.colour not in (*_COLOURS, *edges.attributes):
        raise InputError(
            f"colour cannot be {settings.colour!r}: it is one of {', '.join((*_COLOURS, *edges.attributes))}"
        )
    ranks = _ranks("", edges, rules, settings, context)
    wants_clusters = (
        settings.clusters or settings.topic == "clusters" or {settings.colour, settings.order} & {"cluster", "fiedler"}
    )
    clusters = _clusters(ranks.surfer.walk, settings, context) if wants_clusters else None
    is_own = graph.origin is not None and (graph.origin < 0).all()
    subject = "Your own graph · " if is_own else "US flight routes, 2008 · " if source.kind == "sample" else ""
    result = GraphResult(settings, edges, rules, ranks, clusters, subject=subject, joining=joining)
    if not (context.pictures or settings.layout):
        return result

    drawing = _drawing(source, base, graph, settings, context)
    if not context.pictures:
        with context.timed("compute"):
            state = finish(drawing.placing, context.progress) if isinstance(drawing.placing, ForceLayout) else None
        return replace(result, points=drawing.points(state))
    is_changed = not is_own and (graph.origin is not None or settings.restart)
    result = replace(
        result,
        drawing=drawing,
        shift=_shift(base, graph, rules, ranks, settings, context) if is_changed else None,
        matrix=None if settings.topic == "ranks" else _matrix(edges, ranks, clusters, settings, context),
    )
    _ = drawing.lines, result.sheet, result.colouring, result.embedding, result.figures()
    return result


def _file_graph(source: Source, joining: dict[str, Any], settings: GraphSettings, context: Context) -> EdgeList:
    layout = Layout(**{field.name: getattr(settings, field.name) for field in fields(Layout)})

    def read() -> EdgeList:
        context.progress("Reading the edges", None)
        if isinstance(source.value, Labelled):
            with blaming(source.location):
                return graph_of(source.value, joining, settings.weighted, precise(context.device), context.progress)
        if source.kind != "sample":
            return read_graph(source.path, layout)
        with as_file(files("eigenscope.resources") / "samples" / "us-flight-routes.csv") as path:
            return read_graph(path, replace(layout, weight_column=layout.weight_column or "count"))

    edges = context.stage("edges", (source, layout, *joining.values()), "load", read)
    if not settings.nodes:
        return edges
    table = Source.at(settings.nodes)
    return context.stage("nodes", (edges, table), "load", lambda: joined(edges, table.path))


def _ranks(stage: str, edges: EdgeList, rules: Rules, settings: GraphSettings, context: Context) -> Ranks:
    device = precise(context.device)

    def build() -> Transitions:
        context.progress("Building the matrix", None)
        require_memory(32 * len(edges.sources), device, f"a graph of {len(edges.sources):,} edges")
        return Transitions.of(edges, rules, device)

    def rank() -> Ranks:
        surfer = Surfer(walk, settings.damping, _restart(edges, settings.restart, device))
        if settings.steps is None:
            return Ranks(surfer, pagerank(surfer, progress=context.progress))
        return Ranks(surfer, surfer.after(settings.steps, context.progress))

    walk = context.stage(f"{stage}walk", (edges, rules), "load", build)
    return context.stage(f"{stage}ranks", (walk, settings.damping, settings.restart, settings.steps), "compute", rank)


def _restart(edges: EdgeList, listed: str | None, device: torch.device) -> Tensor:
    restart = torch.full((len(edges.names),), float(not listed), dtype=torch.float64, device=device)
    for node in nodes_named(edges, listed):
        restart[node] = 1
    return restart / restart.sum()


def nodes_named(edges: EdgeList, listed: str | None) -> list[int]:
    """Ids or labels, as one line of CSV."""
    if not listed:
        return []
    find = edges.node_called
    names = [listed] if find(listed) is not None else listed_in(listed.replace("\n", ","))
    nodes = {name: find(name) for name in names if name}
    if missing := [name for name, node in nodes.items() if node is None] or [listed] * (not nodes):
        raise InputError(f"there is no node {missing[0]!r} to restart at")
    return [node for node in nodes.values() if node is not None]


def _clusters(walk: Transitions, settings: GraphSettings, context: Context) -> Clusters:
    wanted = settings.clusters or _SHOWN_EIGENVALUES
    # In the window, a few more show the gap and let the slider move without a new solve.
    count = (
        -(-(wanted + 1) // _SHOWN_EIGENVALUES) * _SHOWN_EIGENVALUES
        if context.pictures and settings.clusters
        else wanted
    )
    links = context.stage("symmetric", walk, "compute", walk.symmetric)
    pieces = context.stage("pieces", walk, "compute", lambda: large_pieces(links))[: settings.clusters]
    count = count if settings.clusters else max(count, len(pieces))
    spectrum = context.stage(
        "spectrum",
        (walk, count, len(pieces)),
        "compute",
        lambda: spectrum_of(links, pieces, count, precise(context.device), context.progress),
    )
    chosen = settings.clusters or spectrum.widest_gap
    return context.stage(
        "clusters", (spectrum, chosen), "compute", lambda: clusters_of(spectrum, chosen, len(walk), context.progress)
    )


def _drawing(source: Source, base: EdgeList, graph: Edited, settings: GraphSettings, context: Context) -> Drawing:
    dimensions = int(settings.dimensions)
    laid_out = graph.edges if settings.positions == "forces" else base

    def place() -> ForceLayout | Array:
        own = None if settings.positions == "forces" else positions_in(base, dimensions)
        if own is None and settings.positions == "file":
            raise InputError(f"the file does not give every node {' and '.join('xyz'[:dimensions])}")
        return ForceLayout(laid_out, dimensions, precise(context.device)) if own is None else own

    is_needed = laid_out is graph.edges or graph.origin is None or (graph.origin >= 0).any()
    # Weights move nothing, so reading the same edges again keeps the layout.
    key: tuple[object, ...] = (
        source,
        replace(base.understood, weighted=None, weight_column=None),
        (settings.nodes, settings.neighbours, settings.metric),
        settings.positions,
        dimensions,
    )
    key = (*key, settings.edits) if settings.positions == "forces" else key
    placing = context.stage("placing", key, "picture", place) if is_needed else None
    return context.stage(
        "drawing", (graph, key), "picture", lambda: Drawing(graph, placing, dimensions, laid_out is graph.edges)
    )


def _shift(
    base: EdgeList, graph: Edited, rules: Rules, ranks: Ranks, settings: GraphSettings, context: Context
) -> Shift:
    # After an edit, the restart nodes stay as they are, so that only the edit's effect shows.
    restarts = nodes_named(graph.edges, settings.restart)
    is_kept = graph.origin is not None and (graph.origin[restarts] >= 0).all()
    before = _ranks("unedited ", base, rules, settings if is_kept else settings.changed(restart=None), context)
    origin = np.arange(len(base.names)) if graph.origin is None else graph.origin
    was = np.where(origin >= 0, to_host(before.values)[origin], 0)
    return Shift(to_host(ranks.values) - was, np.where(origin >= 0, before.places[origin] - ranks.places, 0))


def _matrix(
    edges: EdgeList, ranks: Ranks, clusters: Clusters | None, settings: GraphSettings, context: Context
) -> tuple[Matrix, Array]:
    by = settings.order or ("cluster" if settings.topic == "clusters" else "rank")

    def build() -> tuple[Matrix, Array]:
        order = np.arange(len(edges.names)) if by == "file" else ranks.order
        if by == "cluster" and clusters:
            order = order[to_host(clusters.labels % (len(clusters.centres) + 1))[order].argsort(kind="stable")]
        return transition_matrix(ranks.surfer.walk, edges.labels, order), order

    return context.stage("matrix", (ranks, clusters, by), "picture", build)
