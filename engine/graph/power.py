"""The power iteration, as a run that can be stepped through."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..figures import Chart, series
from .pagerank import TOLERANCE, Surfer

_MOST_STEPS = 300
_MOST_FLOWS = 400


@dataclass(frozen=True)
class Flows:
    """The largest movements of rank in one step."""

    sources: Tensor
    targets: Tensor
    amounts: Tensor


@dataclass(frozen=True)
class Iterate:
    step: int
    rank: Tensor
    residuals: tuple[float, ...] = ()  # ‖Gr − r‖₁ of each earlier step
    flows: Flows | None = None


@dataclass(frozen=True)
class PowerIteration:
    surfer: Surfer
    stop: int | None

    title = "Power iteration"
    pace = 0.6

    @property
    def key(self) -> "PowerIteration":
        return self

    @property
    def steps(self) -> int:
        """Unless told, as many as the bound needs to reach the solver's tolerance."""
        needed = math.ceil(math.log(TOLERANCE / 2, self.surfer.damping)) if self.surfer.damping else 1
        return min(needed, _MOST_STEPS) if self.stop is None else self.stop

    def start(self) -> Iterate:
        return Iterate(0, self.surfer.after(0))

    def advance(self, state: Iterate) -> Iterate:
        following, matrix = self.surfer.step(state.rank), self.surfer.walk.matrix
        moving = self.surfer.damping * matrix.values() * state.rank[matrix.col_indices()]
        amounts, entries = moving.topk(min(_MOST_FLOWS, len(moving)))
        targets = torch.searchsorted(matrix.crow_indices(), entries.int(), right=True) - 1
        residuals = (*state.residuals, float(torch.dist(following, state.rank, 1)))
        return Iterate(state.step + 1, following, residuals, Flows(matrix.col_indices()[entries], targets, amounts))

    def chart(self, state: Iterate) -> Chart:
        steps, floor = range(min(max(self.steps, 1), max(20, 2 * state.step)) + 1), 1e-17
        measured = [max(residual, floor) for residual in state.residuals]
        lines = (
            series("‖Gr − r‖₁", None, measured),
            series("", None, measured, "dots", 0),
            series("bound 2dᵗ", steps, [max(2 * self.surfer.damping**step, floor) for step in steps], "dashes", 1),
        )
        return Chart("step t", "residual", lines, log_y=True)
