from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.sparse.linalg
from sklearn.metrics import normalized_mutual_info_score as nmi

from eigenscope import InputError
from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.graph.spectral import agreement


@pytest.fixture
def cluster(compute, write):
    def cluster(graph, count):
        text = "\n".join(nx.generate_edgelist(nx.convert_node_labels_to_integers(graph), data=False))
        result = compute("graph", write("g.txt", text), directed=False, clusters=count, view="clusters")
        assert all(check.passed for check in result.checks())
        return result

    return cluster


def test_football_conferences(compute, data):
    result = compute("graph", data / "graphs/football.gml", clusters=12)
    labels, truth = result.arrays()["cluster"], np.array(result.edges.attributes["value"][:], int)
    assert agreement(labels, truth) == pytest.approx(nmi(truth, labels))
    assert nmi(truth, labels) >= 0.9
    theirs = nx.normalized_laplacian_spectrum(nx.read_gml(data / "graphs/football.gml"))[:12]
    np.testing.assert_allclose(result.summary()["eigenvalues"], theirs, atol=1e-6)
    distances = [row[-1] for row in result.explain(Selection("node", 40)).rows]
    assert np.argmin(distances) == labels[40]


@pytest.mark.parametrize("seed", range(3))
def test_planted_groups_of_a_large_graph_and_their_number(cluster, seed):
    result = cluster(nx.planted_partition_graph(5, 600, 0.03, 0.0006, seed=seed), None)
    assert nmi(np.arange(3000) // 600, result.arrays()["cluster"]) > 0.99


def test_tiny_and_repeated_eigenvalues_match_arpack(cluster):
    graph = nx.grid_2d_graph(60, 60)
    theirs = scipy.sparse.linalg.eigsh(nx.normalized_laplacian_matrix(graph).tocsc(), 6, sigma=-1e-3)[0]
    result = cluster(graph, 6)
    np.testing.assert_allclose(result.summary()["eigenvalues"], np.sort(theirs), atol=2e-6)
    spectrum = result.clusters.spectrum
    assert replace(spectrum, values=spectrum.values.flip(0)).residual() > 1e-3


def test_small_pieces_do_not_use_up_the_clusters_and_large_ones_count(cluster):
    pieces = [nx.connected_caveman_graph(3, 20), nx.complete_graph(25), *[nx.path_graph(3)] * 8]
    result = cluster(nx.disjoint_union_all(pieces), 4)
    labels = to_host(result.clusters.labels)
    assert nmi(np.minimum(np.arange(85) // 20, 3), labels[:85]) == pytest.approx(1)
    assert (labels[85:] == -1).all()
    assert "In no cluster: 24 nodes" in result.notes[0]


def test_more_clusters_than_nodes_are_refused(cluster):
    assert cluster(nx.path_graph(2), 2).summary()["cluster_sizes"] == [1, 1]
    with pytest.raises(InputError, match="5 clusters of 3"):
        cluster(nx.path_graph(3), 5)
