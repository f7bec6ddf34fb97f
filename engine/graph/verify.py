"""The walk taken again in NumPy, without the solver's matrix, so that a wrongly built one shows too."""

import numpy as np

from ..checks import Check
from ..devices import to_host
from ..progress import Progress
from ..readers.edges import EdgeList
from .ranks import Ranks
from .transitions import Rules


def rank_check(edges: EdgeList, rules: Rules, ranks: Ranks, steps: int | None, progress: Progress) -> Check:
    rank, restart, damping = to_host(ranks.values), to_host(ranks.surfer.restart), ranks.surfer.damping
    weights = (
        np.ones(len(edges.sources), bool)
        if edges.weights is None
        else edges.weights / (edges.weights.max(initial=0) or 1)
    )
    ways = [(edges.sources, edges.targets, weights)]
    if (back := rules.returning(edges)) is not None:
        ways.append((edges.targets, edges.sources, weights * back))
    out = np.sum([np.bincount(start, weight, len(rank)) for start, _, weight in ways], axis=0)
    walked = rank if steps is None else np.full(len(rank), 1 / len(rank))
    for _ in range(1 if steps is None else steps):
        progress("Checking", None)
        sent = np.divide(walked, out, out=np.zeros(len(rank)), where=out > 0)
        received = np.sum([np.bincount(end, sent[start] * weight, len(rank)) for start, end, weight in ways], axis=0)
        walked = damping * received + (damping * walked[out == 0].sum() + 1 - damping) * restart
    error = float(np.abs(walked - rank).sum())
    if steps is None:
        return Check("r is an eigenvector", "‖Gr − r‖₁, with one step taken along the file's own edges.", error, 1e-8)
    return Check("the steps agree", "The same steps taken along the file's own edges, in L1 distance.", error, 1e-8)
