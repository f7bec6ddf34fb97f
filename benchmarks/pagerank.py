"""PageRank against igraph."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import igraph
import numpy as np

import eigenscope
from eigenscope.engine.devices import precise, resolve, to_host
from eigenscope.engine.graph.pagerank import pagerank
from eigenscope.engine.graph.transitions import Transitions

from .inputs import web_like, write_columns
from .timing import Row, fastest

NODES, EDGES = 1_000_000, 10_000_000


def run(device: str) -> Iterator[Row]:
    edges = web_like(NODES, EDGES)
    graph = igraph.Graph(NODES, edges, directed=True)
    walk = Transitions.of(NODES, edges[:, 0], edges[:, 1], None, True, precise(resolve(device)))
    error = np.abs(to_host(pagerank(walk, 0.85)) - graph.pagerank(damping=0.85)).sum()
    ours, theirs = fastest(lambda: pagerank(walk, 0.85), 5, device), fastest(lambda: graph.pagerank(damping=0.85), 3)
    yield Row("PageRank solve, 1M nodes, 10M edges", ours, "igraph", theirs, 2, f"L1 difference {error:.0e}")

    with tempfile.TemporaryDirectory() as folder:
        path = write_columns(Path(folder, "web.txt"), ("", edges))
        ours = fastest(lambda: eigenscope.compute("graph", path, device=device), 2, device)
        theirs = fastest(lambda: igraph.Graph.Read_Edgelist(str(path)).pagerank(damping=0.85), 1)
    yield Row("PageRank from the file, the same graph", ours, "igraph", theirs)
