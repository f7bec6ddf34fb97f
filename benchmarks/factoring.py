"""The top of an SVD, the rating fit and the plain product, against their peers."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import torch
from sklearn.utils.extmath import randomized_svd

import eigenscope
from eigenscope.engine.devices import to_host
from eigenscope.engine.products import linear
from eigenscope.engine.progress import silent
from eigenscope.engine.runs import finish
from eigenscope.engine.svd.factors import top_svd

from .timing import DATA, Row, fastest, measured


def run(device: str) -> Iterator[Row | str]:
    yield from top_triplets(device)
    yield plain_product(device)
    if (path := DATA / "ratings/ml-latest-small/ratings.csv").is_file():
        yield rating_fit(path, device)
    if sys.platform == "linux":
        yield many_ratings()


def top_triplets(device: str) -> Iterator[Row]:
    random = np.random.default_rng(0)
    u, v = (np.linalg.qr(random.standard_normal((4096, 4096), np.float32))[0] for _ in range(2))
    for power in (1, 0.5):
        values = np.arange(1, 4097, dtype=np.float32) ** -power
        a, best = (u * values) @ v, np.linalg.norm(values[64:].astype(float))
        x = torch.from_numpy(a).to(device)
        left, sigma, right = randomized_svd(a, 64, random_state=0)
        rebuilt = (to_host(top_svd(x, 64).approximation(64)), (left * sigma) @ right)
        note = "error above the best: {:.0e} and {:.0e}".format(
            *(np.linalg.norm((a - r).astype(float)) / best - 1 for r in rebuilt)
        )
        ours, theirs = fastest(lambda x=x: top_svd(x, 64), 5, device), fastest(lambda a=a: randomized_svd(a, 64), 3)
        yield Row(f"Top 64 of 4096², σ = i^−{power}", ours, "randomized_svd", theirs, 4, note)


def plain_product(device: str) -> Row:
    a, b = torch.randn(2, 2048, 2048, device=device)
    peers = {"torch.mm": lambda: a @ b.T}
    if device == "cpu":
        peers |= {
            "NumPy": lambda: a.numpy() @ b.numpy().T,
            "oneDNN": lambda: torch.ops.mkldnn._linear_pointwise(a, b, None, "none", [], ""),
        }
    seconds = {name: fastest(work, 15, device) for name, work in peers.items()}
    peer = min(seconds, key=seconds.__getitem__)
    return Row("A float32 product, 2048³", fastest(lambda: linear(a, b), 15, device), peer, seconds[peer], 0.9)


def rating_fit(path: Path, device: str) -> Row:
    import surprise

    result = eigenscope.compute("ratings", path, device=device)
    known, held = (
        [*zip(t.users.tolist(), t.items.tolist(), t.values.tolist(), strict=True)]
        for t in (result.run.known.triples, result.run.held)
    )
    rows = surprise.Dataset(surprise.Reader(rating_scale=(0.5, 5))).construct_trainset([(*row, None) for row in known])
    peer = surprise.SVD(random_state=0)
    theirs, ours = fastest(lambda: peer.fit(rows), 3), fastest(lambda: finish(result.run, silent), 5, device)
    note = f"RMSE {result.summary()['rmse']:.4f} and {surprise.accuracy.rmse(peer.test(held), False):.4f}"
    return Row("Fit of ml-latest-small", ours, "Surprise's SVD", theirs, 2, note)


def many_ratings() -> Row:
    random = np.random.default_rng(0)
    users, items = np.divmod(np.sort(random.choice(70_000 * 10_000, 10_000_000, replace=False)), 10_000)
    columns = {
        "userId": users,
        "movieId": items,
        "rating": random.integers(1, 11, len(users)) / 2,
        "timestamp": users + 10**9,
    }
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(pa.table(columns), path := Path(folder, "ratings.csv"))
        script = (
            "import time, eigenscope\nt = time.time()\n"
            "eigenscope.compute('ratings', text, device='cpu')\nprint(time.time() - t)"
        )
        peak, output = measured(script, str(path))
    return Row(
        "10M ratings from the file: peak memory", peak, "the goal", 3e9, 1, f"in {float(output.split()[0]):.0f} s", "MB"
    )
