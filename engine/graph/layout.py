"""A force layout: links pull, nodes push, and well-linked nodes push harder."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..devices import CPU, seeded

_EXACT_NODES = 1024  # up to here every node pushes every other
_SAMPLED_PUSHERS = 192
_BAND_CELLS = 1 << 19


@dataclass(frozen=True)
class Positions:
    step: int
    points: Tensor  # (nodes, 2)

    def fitted(self) -> Tensor:
        """The points in −1…1. Stragglers are drawn in, or the core would shrink to a dot."""
        points: Tensor = self.points - self.points.mean(0)
        radius = points.norm(dim=1, keepdim=True).clamp(min=1e-9)
        core = 1.3 * radius.square().mean().sqrt()
        points = (
            points
            * (radius.clamp(max=core) + 0.3 * core * ((radius - core).clamp(min=0) / (0.3 * core)).log1p())
            / radius
        )
        low, high = points.amin(0), points.amax(0)
        return (points - (low + high) / 2) / ((high - low).max() / 2).clamp(min=1e-9)


@dataclass(frozen=True)
class ForceLayout:
    key: Hashable
    size: int
    sources: Tensor  # (edges,)
    targets: Tensor

    title = "Laying out"
    steps = 240
    pace = 0.0

    @cached_property
    def mass(self) -> Tensor:
        degree = self.sources.bincount(minlength=self.size) + self.targets.bincount(minlength=self.size)
        return 1 + degree.float()

    def start(self) -> Positions:
        return Positions(0, torch.randn(self.size, 2, generator=seeded(0), device=CPU).to(self.sources.device))

    def advance(self, state: Positions) -> Positions:
        x, done = state.points, state.step / self.steps
        # Springs untangle the whole; as they soften towards a constant pull, clusters draw apart.
        softness = min(0.6, 2 * done)
        plane = torch.view_as_complex(x)  # one number a node makes gathering and scattering far faster
        reach = plane.index_select(0, self.targets) - plane.index_select(0, self.sources)  # (edges,)
        stiffness = (reach.real.square() + reach.imag.square()).add_(1e-3).log_().mul_(-softness / 2).exp_()
        pull = reach * stiffness
        force = self._push(x, state.step)
        torch.view_as_complex(force).index_add_(0, self.sources, pull).index_add_(0, self.targets, pull, alpha=-1)
        force -= 0.06 * self.mass[:, None] * (x - x.mean(0))  # gravity holds loose pieces near
        held = self.mass.index_add(0, self.sources, stiffness).index_add_(0, self.targets, stiffness)
        move = 1.6 * force / held[:, None]
        longest = 0.6 * (1 - done) ** 2 + 0.002
        return Positions(state.step + 1, x + move * (longest / move.norm(dim=1, keepdim=True)).clamp(max=1))

    def _push(self, x: Tensor, step: int) -> Tensor:
        """mᵢ Σⱼ mⱼ (xᵢ − xⱼ) / ‖xᵢ − xⱼ‖², with the mⱼ summing to 1; sampled in a large graph."""
        pushers, share = x, self.mass
        if self.size > _EXACT_NODES:
            chosen = torch.randint(self.size, (_SAMPLED_PUSHERS,), generator=seeded(step), device=CPU).to(x.device)
            pushers, share = x[chosen], self.mass[chosen]
        share = share.sqrt() / share.sqrt().sum()
        weighted = torch.cat([pushers * share[:, None], share[:, None]], dim=1)  # (pushers, 3)
        sums = []
        for band in x.split(_BAND_CELLS // len(pushers)):
            squared = torch.addmm(pushers.square().sum(1) + 1e-3, band, pushers.T, alpha=-2)
            sums.append(squared.add_(band.square().sum(1, keepdim=True)).reciprocal_() @ weighted)
        total = torch.cat(sums)
        return self.mass[:, None] * (x * total[:, 2:] - total[:, :2])
