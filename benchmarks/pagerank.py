"""PageRank against igraph and NetworKit."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import igraph
import networkit
import numpy as np

import eigenscope
from eigenscope.engine.graph.pagerank import pagerank

from .inputs import social, web_like, write_columns
from .timing import Row, fastest, measured

NODES, EDGES = 1_000_000, 10_000_000


def run(device: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from compare("web-like", web_like(NODES, EDGES), True, Path(folder, "web.txt"), device)
        yield from compare("social", social(NODES, EDGES, 2000, 0.1)[0], False, Path(folder, "social.txt"), device)


def compare(kind: str, edges: np.ndarray, directed: bool, path: Path, device: str) -> Iterator[Row]:
    write_columns(path, ("", edges))

    def from_file():
        return eigenscope.compute("graph", path, device=device, directed=directed, loops="twice")

    def by_networkit() -> None:
        graph = networkit.graphio.EdgeListReader(" ", 0, directed=directed).read(str(path))
        ranking = networkit.centrality.PageRank(
            graph, 0.85, 1e-9, distributeSinks=networkit.centrality.SinkHandling.DistributeSinks
        )
        ranking.norm = networkit.centrality.Norm.L1_NORM
        ranking.run()

    result = from_file()
    graph = igraph.Graph(len(result.rank), np.stack([result.edges.sources, result.edges.targets], axis=1), directed)
    error = np.abs(result.arrays()["pagerank"] - graph.pagerank(damping=0.85)).sum()
    ours, theirs = fastest(lambda: pagerank(result.ranks.surfer), 5, device), fastest(graph.pagerank, 3)
    yield Row(f"PageRank solve, 1M nodes, 10M edges, {kind}", ours, "igraph", theirs, 3, f"L1 difference {error:.0e}")

    peers = {
        "igraph": fastest(lambda: igraph.Graph.Read_Edgelist(str(path), directed).pagerank(), 1),
        "NetworKit": fastest(by_networkit, 1),
    }
    peer = min(peers, key=peers.__getitem__)
    yield Row("The same from the file", fastest(from_file, 3, device), peer, peers[peer], 3)
    if sys.platform == "linux":
        script = f"import eigenscope\neigenscope.compute('graph', text, device='cpu', directed={directed}).checks()"
        yield Row("Its peak memory on the CPU, with the self-check", measured(script, str(path))[0], unit="MB")
