"""PCA of faces and of GPT-2's token table, against scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from sklearn.decomposition import PCA

import eigenscope
from eigenscope.engine import pca
from eigenscope.engine.devices import precise, resolve, to_host
from eigenscope.engine.readers.images import read_images

from .timing import DATA, Row, fastest


def run(device: str) -> Iterator[Row | str]:
    if (folder := DATA / "faces" / "att_faces").is_dir():
        faces = read_images(folder).pixels
        # covariance_eigh is left out: it would factorise a 10,304² matrix.
        yield compare("AT&T", faces.reshape(400, -1), 150, ("full", "arpack", "randomized"), 4, device)
        yield compare("13,000 faces of 62×47", crops_of(faces, 13_000), 150, ("full", "covariance_eigh"), 2, device)
    else:
        yield f"PCA of faces skipped: they are not in {folder}"
    table = to_host(eigenscope.compute("embeddings", "openai-community/gpt2", device="cpu").vectors.x)
    yield compare("GPT-2's table", table, 768, ("covariance_eigh",), 1, device)


def crops_of(faces: np.ndarray, count: int) -> np.ndarray:
    """Seeded crops with their own light and noise, in the shape of Labeled Faces in the Wild."""
    random = np.random.default_rng(0)
    crops = [
        faces[face, top + np.arange(62) * 3 // 2][:, left + np.arange(47) * 3 // 2].ravel()
        for face, top, left in random.integers(0, (len(faces), 19, 22), (count, 3))
    ]
    return (crops * random.uniform(0.6, 1, (count, 1)) + random.normal(0, 0.01, (count, 62 * 47))).astype(np.float32)


def compare(name: str, values: np.ndarray, k: int, solvers: tuple[str, ...], goal: float, device: str) -> Row:
    x, repeats = torch.from_numpy(values).to(precise(resolve(device))), 2 if values.shape[1] == 62 * 47 else 7
    squares = np.linalg.svd(values - values.mean(0, np.float64), compute_uv=False) ** 2
    error = np.abs(to_host(pca.fit(x, k).explained_variance_ratio) - squares[:k] / squares.sum()).max()
    peers = {solver: fastest(partial(PCA(k, svd_solver=solver).fit, values), repeats) for solver in solvers}
    solver, ours = min(peers, key=peers.__getitem__), fastest(lambda: pca.fit(x, k), repeats, device)
    return Row(
        f"PCA of {name}, {k} components", ours, f"scikit-learn {solver}", peers[solver], goal, f"error {error:.0e}"
    )
