"""Spectral clustering of 100,000 nodes against scikit-learn."""

import warnings
from collections.abc import Iterator

import numpy as np
import scipy.sparse
from sklearn.cluster import spectral_clustering
from sklearn.metrics import normalized_mutual_info_score

from eigenscope.engine.devices import precise, resolve, to_host
from eigenscope.engine.graph.spectral import clusters_of, large_pieces, spectrum_of
from eigenscope.engine.progress import silent

from .inputs import social
from .timing import Row, fastest

NODES, EDGES, GROUPS = 100_000, 1_000_000, 10


def run(device: str) -> Iterator[Row]:
    edges, truth = social(NODES, EDGES, GROUPS)
    links = scipy.sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(NODES, NODES))
    links, found = (links + links.T).tocsr(), {}

    def ours() -> None:
        spectrum = spectrum_of(links, large_pieces(links), GROUPS, precise(resolve(device)), silent)
        found["ours"] = to_host(clusters_of(spectrum, GROUPS, NODES, silent).labels)

    def peer(solver: str) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found[solver] = spectral_clustering(
                links, n_clusters=GROUPS, eigen_solver=solver, eigen_tol=1e-4, random_state=0
            )

    # arpack is left out: it factorises the Laplacian, which fills in.
    peers = {solver: fastest(lambda solver=solver: peer(solver), 1) for solver in ("lobpcg", "amg")}
    solver, seconds = min(peers, key=peers.__getitem__), fastest(ours, 3, device)
    scores = [normalized_mutual_info_score(truth, found[name]) for name in ("ours", solver)]
    yield Row(
        "10 spectral clusters of 100,000 nodes",
        seconds,
        f"scikit-learn {solver}",
        peers[solver],
        2,
        "NMI {:.4f} and {:.4f}".format(*scores),
    )
