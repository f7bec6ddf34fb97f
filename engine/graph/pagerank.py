"""PageRank: the eigenvector r = Gr of the walk that follows a link with chance d and else restarts anywhere."""

import math

import torch
from torch import Tensor

from ..progress import Progress, silent
from .transitions import Transitions

TOLERANCE = 1e-9  # on the L1 distance from the true ranks
_PATIENCE = 40  # solver steps without a better residual


def power_step(walk: Transitions, rank: Tensor, damping: float) -> Tensor:
    """Gr. A node without out-links shares its rank among all nodes, as a restart does."""
    stranded = rank[walk.out_weight == 0].sum()
    return damping * (walk.matrix @ rank) + (damping * stranded + (1 - damping) * rank.sum()) / len(rank)


def pagerank(walk: Transitions, damping: float, tolerance: float = TOLERANCE, progress: Progress = silent) -> Tensor:
    """Ranks that sum to 1, certain to lie within `tolerance` of the true ones."""
    allowed = tolerance * (1 - damping)  # because ‖r − r*‖₁ ≤ ‖Gr − r‖₁ / (1 − d)
    rank = _solve(walk.matrix, damping, allowed, progress).clamp_(min=0)
    rank /= rank.sum()
    while True:  # one step proves the solver right; more follow only where it broke down
        following = power_step(walk, rank, damping)
        if not damping * torch.dist(following, rank, 1) > allowed:
            return following
        progress("Ranking", None)
        rank = following


def _solve(p: Tensor, damping: float, allowed: float, progress: Progress) -> Tensor:
    """BiCGSTAB on (I − dP)y = 1, whose solution is a multiple of the ranks. Returns the best y it met."""

    def apply(x: Tensor) -> Tensor:
        return torch.addmv(x, p, x, alpha=-damping)

    y = torch.ones(p.shape[0], dtype=p.dtype, device=p.device) / (1 - damping)
    residual = 1 - apply(y)
    shadow, direction = residual.clone(), residual.clone()
    rho = float(shadow @ residual)
    best, best_error, waited = y.clone(), math.inf, 0
    while waited < _PATIENCE and best_error > allowed:
        try:
            v = apply(direction)
            alpha = rho / float(shadow @ v)
            residual.add_(v, alpha=-alpha)
            t = apply(residual)
            omega = float(t @ residual) / float(t @ t)
            y.add_(direction, alpha=alpha).add_(residual, alpha=omega)
            residual.add_(t, alpha=-omega)
            rho, previous = float(shadow @ residual), rho
            direction.add_(v, alpha=-omega).mul_(rho / previous * alpha / omega).add_(residual)
            error = float(torch.dist(residual, residual.mean(), 1)) / abs(float(y.sum()))
        except ZeroDivisionError:
            break
        waited += 1
        if error < best_error:
            best, best_error, waited = best.copy_(y), error, 0
            progress("Ranking", min(1.0, max(0.0, math.log(error or allowed) / math.log(allowed))))
    return best
