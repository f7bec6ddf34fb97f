from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from eigenscope.engine.devices import to_host
from eigenscope.engine.errors import AmbiguousInputError
from eigenscope.engine.explanation import Selection
from eigenscope.engine.progress import silent
from eigenscope.engine.runs import finish
from eigenscope.engine.sources import Source


def ranks(result):
    return dict(zip(*result.arrays().values(), strict=True))


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "top"),
    [
        ("snap/wiki-Vote.txt", 7115, 103689, {"4037": 0.00460717, "15": 0.00367986, "6634": 0.00358685}),
        ("wikispeedia/links.tsv", 4592, 119882, {"United_States": 0.00956484, "France": 0.00644454}),
    ],
)
def test_published_ranks(compute, data, name, nodes, edges, top):
    summary = compute("graph", data / "graphs" / name).summary()
    assert (summary["nodes"], summary["edges"]) == (nodes, edges)
    assert {row["node"]: row["pagerank"] for row in summary["top"][: len(top)]} == pytest.approx(top, abs=5e-9)


def test_an_ascending_list_asks_for_its_direction(compute, data):
    path = data / "graphs/snap/facebook_combined.txt"
    with pytest.raises(AmbiguousInputError, match="Is the graph directed"):
        compute("graph", path)
    assert [compute("graph", path, directed=way).summary()["top"][0]["node"] for way in (False, True)] == [
        "3437",
        "1911",
    ]


@pytest.mark.parametrize("damping", [0, 0.5, 0.85, 0.99])
@pytest.mark.parametrize("seed", range(6))
def test_ranks_agree_with_a_dense_eigenvector_of_networkx(compute, write, seed, damping):
    """With parallel edges, loops, zero weights and nodes without out-links."""
    random, directed = np.random.default_rng(seed), seed % 2 == 0
    edges = [(f"n{a}", f"n{b}", w / 2) for a, b, w in random.integers(0, (40, 50, 5), (150, 3))]
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_weighted_edges_from(edges)
    values, vectors = np.linalg.eig(nx.google_matrix(graph, damping).T)
    expected = vectors[:, values.real.argmax()].real
    path = write("g.txt", "\n".join(" ".join(map(str, edge)) for edge in edges))
    result = compute("graph", path, damping=damping, directed=directed)
    assert np.abs([ranks(result)[node] for node in graph] - expected / expected.sum()).sum() < 1e-9
    assert result.checks()[0].passed


@pytest.mark.parametrize(
    "edges",
    [[(0, 0)], [(0, 1), (1, 0)], [(n, (n + 1) % 500) for n in range(500)], [(n + 1, n) for n in range(2000)]],
    ids=["loop", "pair", "ring", "chain"],
)
def test_graphs_on_which_the_solver_breaks_down(compute, write, edges):
    result = compute("graph", write("g.txt", "\n".join(f"{a} {b}" for a, b in edges)), damping=0.99, directed=True)
    expected = nx.pagerank(nx.DiGraph(edges), 0.99, max_iter=9000, tol=1e-16)
    assert sum(abs(rank - expected[int(node)]) for node, rank in ranks(result).items()) < 1e-9


def test_the_check_notices_wrong_ranks(compute):
    result = compute("graph")
    assert not replace(result, damping=0.8).checks()[0].passed


def test_the_explanation_adds_up_to_the_rank(compute):
    result = compute("graph")
    stranded = float(result.rank[result.walk.out_weight == 0].sum())
    received = sum(row[-1] for row in result.explain(Selection("node", 7)).rows)
    assert received + (0.15 + 0.85 * stranded) / 305 == pytest.approx(float(result.rank[7]))


@pytest.mark.parametrize("size", [30, 400])
def test_the_layout_separates_communities_and_damping_does_not_restart_it(pictured, write, size):
    graph = nx.planted_partition_graph(3, size, 10 / size, 0.1 / size, seed=0)
    source = Source.at(write("g.txt", "\n".join(nx.generate_edgelist(graph, data=False))))
    result = pictured("graph", source, directed=False)
    points = to_host(finish(result.run(), silent).fitted())
    community = np.array([int(name) // size for name in result.edges.names[:]])
    centres = np.stack([points[community == index].mean(0) for index in range(3)])
    assert (np.linalg.norm(points[:, None] - centres, axis=2).argmin(1) == community).mean() > 0.97
    assert pictured("graph", source, directed=False, damping=0.5).run() is result.run()
