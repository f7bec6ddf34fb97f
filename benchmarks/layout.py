"""The force layout against igraph's DrL, and how a step grows with the graph."""

from collections.abc import Iterator
from functools import partial

import igraph
import numpy as np
import torch
from scipy.spatial import KDTree

import eigenscope
from eigenscope.engine.devices import precise, resolve, to_host
from eigenscope.engine.graph.layout import ForceLayout, Positions
from eigenscope.engine.names import Names
from eigenscope.engine.progress import silent
from eigenscope.engine.readers.edges import EdgeList
from eigenscope.engine.runs import finish

from .inputs import web_like
from .timing import DATA, Row, fastest


def quality(links, points: np.ndarray) -> float:
    """The mean over the nodes of: linked nodes among the 10 nearest, over min(10, degree)."""
    nearest = KDTree(points).query(points, 11)[1][:, 1:]
    linked = (links[np.arange(len(points)).repeat(10), nearest.ravel()] > 0).reshape(-1, 10).sum(1)
    return float((linked / np.minimum(10, np.diff(links.indptr))).mean())


def run(device: str) -> Iterator[Row | str]:
    place, path, found = precise(resolve(device)), DATA / "graphs/snap/facebook_combined.txt", {}
    if path.is_file():
        result = eigenscope.compute("graph", path, directed=False, device="cpu")
        graph = igraph.Graph(len(result.rank), np.stack([result.edges.sources, result.edges.targets], axis=1))
        ours = fastest(
            lambda: found.update(ours=to_host(finish(ForceLayout(result.edges, 2, place), silent).fitted)), 3, device
        )
        theirs = fastest(lambda: found.update(theirs=np.array(graph.layout_drl().coords)), 1)
        note = "quality {:.2f} and {:.2f}".format(
            *(quality(result.ranks.surfer.walk.on_host, x) for x in found.values())
        )
        yield Row("Layout of facebook_combined", ours, "igraph DrL", theirs, 10, note)
    else:
        yield f"Layout of facebook_combined skipped: it is not in {DATA}"
    for nodes in (10_000, 100_000, 1_000_000):
        sources, targets = np.ascontiguousarray(web_like(nodes, 10 * nodes).T)
        layout = ForceLayout(EdgeList(Names([""] * nodes), sources, targets, None, True), 2, place)
        halfway = Positions(layout.steps // 2, 10 * torch.randn(nodes, 2, device=place))
        yield Row(f"A layout step, {10 * nodes:,} edges", fastest(partial(layout.advance, halfway), 3, device))
