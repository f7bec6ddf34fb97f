"""PageRank: the eigenvector r = Gr of the walk that follows a link with chance d and else restarts."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..progress import Progress, silent
from .transitions import Transitions

TOLERANCE = 1e-9  # on the L1 distance from the true ranks
_PATIENCE = 40  # solver steps without a better residual


@dataclass(frozen=True, eq=False)
class Surfer:
    """G: follow a link with chance d, and else restart."""

    walk: Transitions
    damping: float
    restart: Tensor  # (nodes,), sums to 1

    def step(self, rank: Tensor) -> Tensor:
        """Gr, for ranks that sum to 1. From a node without out-links, the only way on is to restart."""
        d, stranded = self.damping, float(rank[self.walk.stranded].sum())
        return torch.addmv(self.restart, self.walk.matrix, rank, beta=1 - d + d * stranded, alpha=d)

    def after(self, steps: int, progress: Progress = silent) -> Tensor:
        """From even ranks."""
        rank = torch.full_like(self.restart, 1 / len(self.restart))
        for done in range(steps):
            progress("Stepping", done / steps)
            rank = self.step(rank)
        return rank


def pagerank(surfer: Surfer, tolerance: float = TOLERANCE, progress: Progress = silent) -> Tensor:
    """Ranks that sum to 1, certain to lie within `tolerance` of the true ones."""
    damping = surfer.damping
    allowed = tolerance * (1 - damping)  # because ‖r − r*‖₁ ≤ ‖Gr − r‖₁ / (1 − d)
    rank = _solve(surfer.walk.matrix, surfer.restart, damping, allowed, progress).clamp_(min=0)
    rank /= rank.sum()
    while True:  # one step proves the solver right; more follow only where it broke down
        following = surfer.step(rank)
        if not damping * torch.dist(following, rank, 1) > allowed:
            return following
        progress("Ranking", None)
        rank = following


def _solve(p: Tensor, restart: Tensor, damping: float, allowed: float, progress: Progress) -> Tensor:
    """BiCGSTAB on (I − dP)y = v, whose solution is a multiple of the ranks. Returns the best y it met."""

    def apply(x: Tensor, out: Tensor) -> Tensor:
        return torch.addmv(x, p, x, alpha=-damping, out=out)  # a fresh vector's page faults cost half as much again

    y = restart / (1 - damping)
    v, t, spare = (torch.empty_like(y) for _ in range(3))
    residual = restart - apply(y, t)
    shadow, direction = residual.clone(), residual.clone()
    rho = float(shadow @ residual)
    best, best_error, waited = y.clone(), math.inf, 0
    while waited < _PATIENCE and best_error > allowed:
        try:
            apply(direction, v)
            alpha = rho / float(shadow @ v)
            residual.add_(v, alpha=-alpha)
            apply(residual, t)
            omega = float(t @ residual) / float(t @ t)
            y.add_(direction, alpha=alpha).add_(residual, alpha=omega)
            residual.add_(t, alpha=-omega)
            rho, previous = float(shadow @ residual), rho
            direction.add_(v, alpha=-omega).mul_(rho / previous * alpha / omega).add_(residual)
            # A residual along v only scales y.
            error = float(torch.sub(residual, restart, alpha=float(residual.sum()), out=spare).abs_().sum()) / abs(
                float(y.sum())
            )
        except ZeroDivisionError:
            break
        waited += 1
        if error < best_error:
            best, best_error, waited = best.copy_(y), error, 0
            progress("Ranking", min(1.0, max(0.0, math.log(error or allowed) / math.log(allowed))))
    return best
