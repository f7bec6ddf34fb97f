"""PCA of the AT&T faces against scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from sklearn.decomposition import PCA

from eigenscope.engine import pca
from eigenscope.engine.devices import precise, resolve, to_host
from eigenscope.engine.readers.images import read_images

from .timing import DATA, Row, fastest

COMPONENTS = 150


def run(device: str) -> Iterator[Row | str]:
    folder = DATA / "faces" / "att_faces"
    if not folder.is_dir():
        yield f"PCA skipped: the AT&T faces are not in {folder}"
        return
    pixels = read_images(folder).pixels.reshape(400, -1)
    x = torch.from_numpy(pixels).to(precise(resolve(device)))
    exact = PCA(COMPONENTS, svd_solver="full").fit(pixels.astype(np.float64)).explained_variance_ratio_
    error = np.abs(to_host(pca.fit(x, COMPONENTS).explained_variance_ratio)[:COMPONENTS] - exact).max()
    # covariance_eigh is left out: it would factorise a 10,304² matrix.
    solvers = ("full", "arpack", "randomized")
    peers = {solver: fastest(partial(PCA(COMPONENTS, svd_solver=solver).fit, pixels), 5) for solver in solvers}
    solver = min(peers, key=peers.__getitem__)
    ours = fastest(lambda: pca.fit(x, COMPONENTS), 5, device)
    yield Row("PCA of AT&T, 150 components", ours, f"scikit-learn {solver}", peers[solver], 2, f"error {error:.0e}")
