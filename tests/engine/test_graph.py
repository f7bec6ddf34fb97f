from dataclasses import replace

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy.spatial import KDTree

from eigenscope import InputError
from eigenscope.engine import tiles
from eigenscope.engine.devices import to_host
from eigenscope.engine.errors import AmbiguousInputError
from eigenscope.engine.explanation import Selection
from eigenscope.engine.progress import silent
from eigenscope.engine.runs import finish
from eigenscope.engine.sources import Source


def ranks(result):
    return dict(zip(result.arrays()["nodes"], result.arrays()["pagerank"], strict=True))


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
    for wrong in (replace(result.ranks, values=result.rank.roll(1)), compute("graph", weighted=False).ranks):
        assert not replace(result, ranks=wrong).checks()[0].passed


def test_the_explanation_adds_up_to_the_rank(compute):
    result = compute("graph")
    stranded = float(result.rank[result.ranks.surfer.walk.stranded].sum())
    received = sum(row[-1] for row in result.explain(Selection("node", 7)).rows)
    assert received + (0.15 + 0.85 * stranded) / 305 == pytest.approx(float(result.rank[7]))


@pytest.mark.parametrize("size", [30, 400])
def test_the_layout_separates_communities_and_damping_does_not_restart_it(pictured, write, size):
    graph = nx.planted_partition_graph(3, size, 10 / size, 0.1 / size, seed=0)
    source = Source.at(write("g.txt", "\n".join(nx.generate_edgelist(graph, data=False))))
    result = pictured("graph", source, directed=False)
    points = to_host(finish(result.runs()[0], silent).fitted)
    community = np.array([int(name) // size for name in result.edges.names[:]])
    centres = np.stack([points[community == index].mean(0) for index in range(3)])
    assert (np.linalg.norm(points[:, None] - centres, axis=2).argmin(1) == community).mean() > 0.97
    assert pictured("graph", source, directed=False, damping=0.5).runs() == result.runs()


@pytest.mark.parametrize("damping", [0.5, 0.85, 0.99])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # igraph aborts if its warning is made an error
def test_a_real_graph_with_duplicates_and_isolated_nodes_agrees_with_igraph(compute, data, damping):
    path = data / "graphs/polblogs.gml"
    theirs = igraph.Graph.Read_GML(str(path)).pagerank(damping=damping)
    assert np.abs(compute("graph", path, damping=damping).arrays()["pagerank"] - theirs).sum() < 1e-8


@pytest.mark.parametrize("kind", ["directed", "undirected"])
def test_ldbc_after_two_steps(compute, data, kind):
    stem = data / f"graphs/ldbc/example/example-{kind}"
    result = compute("graph", f"{stem}.e", nodes=f"{stem}.v", steps=2, weighted=False, directed=kind == "directed")
    published = {node: float(rank) for node, rank in np.loadtxt(f"{stem}-PR", str)}
    assert ranks(result) == pytest.approx(published, rel=1e-12)
    assert result.checks()[0].passed


@pytest.mark.parametrize("seed", range(4))
def test_restarts_at_chosen_nodes_and_igraphs_loops(compute, write, seed):
    edges = [*np.random.default_rng(seed).integers(0, 30, (50, 2)).tolist(), [3, 3], [4, 5]]
    path = write("g.txt", "\n".join(f"{a} {b}" for a, b in edges))
    theirs = nx.pagerank(nx.MultiDiGraph(edges), personalization={3: 1, 4: 1}, tol=1e-15, max_iter=999)
    result = compute("graph", path, restart="3, 4")
    assert sum(abs(rank - theirs[int(node)]) for node, rank in ranks(result).items()) < 1e-9
    assert result.checks()[0].passed
    named = igraph.Graph.TupleList([(str(a), str(b)) for a, b in edges])
    twice = ranks(compute("graph", path, directed=False, loops="twice"))
    np.testing.assert_allclose([twice[name] for name in named.vs["name"]], named.pagerank(), atol=1e-10)
    with pytest.raises(InputError, match="no node 'nobody'"):
        compute("graph", path, restart="3,nobody")


def test_the_power_iteration_stays_under_its_bound_and_reaches_the_ranks(pictured):
    result = pictured("graph", view="power")
    last = finish(result.power, silent)
    assert (np.array(last.residuals) <= 2 * 0.85 ** np.arange(last.step)).all()
    assert float((last.rank - result.rank).abs().sum()) < 2e-9
    first, walk = result.power.advance(result.power.start()), result.ranks.surfer.walk
    chances = walk.on_host.toarray()[to_host(first.flows.targets), to_host(first.flows.sources)]
    np.testing.assert_allclose(to_host(first.flows.amounts), 0.85 * chances / 305)
    assert result.explain(Selection("node", 3), 1).steps[-1].lines[0].endswith(f"{float(first.rank[3]):.6g}")


def test_the_sparse_heatmap_is_the_ordered_matrix_and_keeps_its_peaks(pictured):
    result = pictured("graph", view="power")
    matrix, order = result.matrix
    dense = result.ranks.surfer.walk.on_host.toarray()[order][:, order]
    np.testing.assert_array_equal(to_host(matrix.whole()), dense)
    pooled = tiles.render(matrix, (tiles.Span(0, 305, 5), tiles.Span(0, 305, 5)))
    np.testing.assert_allclose(pooled, dense.reshape(61, 5, 61, 5).max((1, 3)), rtol=1e-6)


@pytest.mark.parametrize("directed", [True, False])
def test_edits_give_the_graph_that_networkx_would_have(pictured, write, directed):
    graph = (nx.MultiDiGraph if directed else nx.MultiGraph)(["ab", "ba", "bc", "cd", "da", "ab", "ed"])
    source = Source.at(write("g.csv", "from,to\n" + "\n".join(",".join(edge) for edge in graph.edges())))
    before = pictured("graph", source, directed=directed)
    result = pictured(
        "graph", source, directed=directed, edits="remove c\nadd 'x y' e 2.5\nremove a b\nadd c\nplace c .5 0"
    )
    graph.remove_node("c")
    graph.remove_edges_from([("a", "b")] * graph.number_of_edges("a", "b"))
    graph.add_edge("x y", "e", weight=2.5)
    graph.add_node("c")
    assert ranks(result) == pytest.approx(nx.pagerank(graph, tol=1e-14, max_iter=999))
    assert result.shift.ranks[0] == pytest.approx(ranks(result)["a"] - ranks(before)["a"])
    assert result.runs() == before.runs()
    state = finish(before.runs()[0], silent)
    points = result.drawing.points(state)
    np.testing.assert_array_equal(points[:2], before.drawing.points(state)[:2])
    assert points[result.edges.names.find("c")].tolist() == [0.5, 0]


def test_a_graph_from_nothing_and_edits_that_make_no_sense(compute):
    assert compute("graph", edits="clear").summary()["nodes"] == 0
    assert ranks(compute("graph", edits="clear\nadd a", layout=True)) == {"a": 1}
    for edit, message in (
        ("remove nobody", "no node"),
        ("add a b -1", "not negative"),
        ("frob", "an edit is"),
        ("add 'a", "quote a name"),
    ):
        with pytest.raises(InputError, match=f"edit 2 .*{message}"):
            compute("graph", edits=f"add z\n{edit}")


def test_the_ranking_is_searched_sorted_and_saved_with_names_as_text(pictured, write, tmp_path):
    sheet = pictured("graph", Source.at(write("g.csv", "from,to\n=cmd(),Bo\nal,Bo\nBo,bob"))).sheet
    assert [sheet.row(row)[1] for row in sheet.rows("BO", "node", descending=True)] == ["bob", "Bo"]
    sheet.save(tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert [line.split(",")[:2] for line in lines[1:]] == [
        ["1", '"bob"'],
        ["2", '"Bo"'],
        ["3", '"\'=cmd()"'],
        ["3", '"al"'],
    ]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_layout_of_facebook_keeps_friends_near(compute, data, dimensions):
    result = compute(
        "graph", data / "graphs/snap/facebook_combined.txt", directed=False, layout=True, dimensions=str(dimensions)
    )
    points, links = result.arrays()["layout"], result.ranks.surfer.walk.on_host
    assert points.shape == (4039, dimensions)
    nearest = KDTree(points).query(points, 11)[1][:, 1:]
    linked = (links[np.arange(4039).repeat(10), nearest.ravel()] > 0).reshape(-1, 10).sum(1)
    assert (linked / np.minimum(10, np.diff(links.indptr))).mean() > 0.65


def test_edits_take_labels_and_respect_no_weighted(compute, write):
    nodes = "".join(f'node [ id {n} label "{label}" ]' for n, label in enumerate(["Ann", "Bob", "Bob", "Cy"]))
    path = write("g.gml", f"graph [ {nodes} edge [ source 0 target 1 ] ]")
    summary = compute("graph", path, edits="add Ann Cy 9", weighted=False).summary()
    assert (summary["nodes"], summary["edges"], summary["weighted"]) == (4, 2, False)
    with pytest.raises(InputError, match="several nodes have the label 'Bob'"):
        compute("graph", path, restart="Bob")
