"""Least squares by the pseudo-inverse, x = VΣ⁺Uᵀb, with small singular values cut off."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..devices import to_host
from ..errors import InputError
from ..explanation import Explanation, Selection, number, step
from ..figures import Chart, Figure, Guide, listing, series
from .factors import whole_svd
from .low_rank import Factored, LowRank
from .opening import Opened

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DOTS = 2000


@dataclass(frozen=True, eq=False)
class Problem:
    factored: Factored  # of A
    b: Tensor
    name: str  # of b
    along: tuple[str, Tensor] | None  # the one column of which A holds powers


def problem_of(opened: Opened, target: str | None, degree: int) -> Problem:
    """A is the other columns or, where there is one, its powers from 0."""
    table = opened.a.double()
    titles = list(opened.columns or (f"column {at}" for at in range(table.shape[1])))
    known = {str(at): at for at in range(len(titles))} | {title.lower(): at for at, title in enumerate(titles)}
    if len(titles) < 2 or (target and target.lower() not in known):
        raise InputError(f"least squares fits one column to the others, and the columns are {', '.join(titles[:12])}")
    column = known[target.lower()] if target else len(titles) - 1
    name, a, along = titles.pop(column), torch.cat([table[:, :column], table[:, column + 1 :]], 1), None
    if len(titles) == 1:
        along, a, titles = (
            (titles[0], a[:, 0]),
            _powers(a[:, 0], a[:, 0], degree),
            [f"t{power}".translate(_RAISED) for power in range(degree + 1)],
        )
    design = replace(opened, a=a, is_image=False, columns=titles)
    return Problem(Factored(design, a, whole_svd(a)), table[:, column], name, along)


def _powers(x: Tensor, data: Tensor, degree: int) -> Tensor:
    """Of t, which is x scaled so that the data lies in −1…1."""
    low, high = data.aminmax()
    return ((2 * x - low - high) / (high - low).clamp(min=1e-300))[:, None] ** torch.arange(degree + 1, device=x.device)


@dataclass(frozen=True, eq=False)
class Solving(LowRank):
    """k is how many singular values pass the cut-off."""

    problem: Problem
    cutoff: float

    @cached_property
    def x(self) -> Tensor:
        svd, k = self.svd, self.k
        return svd.v[:, :k] @ (svd.u[:, :k].T @ self.problem.b / svd.values[:k])

    @cached_property
    def residual(self) -> float:
        return float((self.factored.a @ self.x - self.problem.b).norm())

    def summary(self) -> dict[str, Any]:
        return super().summary() | {"residual": self.residual, "solution": self.x.tolist()} | self._polynomial()

    def _polynomial(self) -> dict[str, Any]:
        """The same fit in the column's own units, from the constant up."""
        if not self.problem.along or (ends := [float(end) for end in self.problem.along[1].aminmax()])[0] == ends[1]:
            return {}
        return {"polynomial": np.polynomial.Polynomial(to_host(self.x), ends).convert().coef.tolist()}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"solution": to_host(self.x), "fitted": to_host(self.factored.a @ self.x)}

    @cached_property
    def figures(self) -> dict[str, Figure]:
        problem, a = self.problem, self.factored.a
        some = slice(None, None, -(-len(a) // _MOST_DOTS))
        b, name = problem.b[some], "data" if some.step == 1 else f"one row in {some.step}"
        if problem.along:
            title, x = problem.along
            fine = torch.linspace(float(x.min()), float(x.max()), 400, dtype=x.dtype, device=x.device)
            curve = series("fit", fine, _powers(fine, x, a.shape[1] - 1) @ self.x)
            fit = Chart(title, problem.name, [curve, series(name, x[some], b, "dots")])
        else:
            ends = np.array([float(b.min()), float(b.max())])
            fit = Chart(
                problem.name,
                "fitted",
                [series(name, b, a[some] @ self.x, "dots"), series("", ends, ends, "dashes", -1)],
            )
        guides = [Guide("cut-off", "y", max(self.cutoff, 1e-17) * float(self.svd.values[0]) or 1)]
        rows = list(zip(self.factored.opened.columns or (), self.x.tolist(), strict=True))
        return {
            "fit": fit,
            "spectrum": replace(self.spectrum(), guides=guides),
            "solution": listing(("column", "weight"), rows),
        }

    def explain(self, selection: Selection | None) -> Explanation:
        svd, k, place = self.svd, self.k, selection.row if selection else 0
        along, sigmas, entries = (
            (svd.u[:, :k].T @ self.problem.b).tolist(),
            svd.values[:k].tolist(),
            svd.v[place, :k].tolist(),
        )
        terms = [(i + 1, s, c / s * v) for i, (c, s, v) in enumerate(zip(along, sigmas, entries, strict=True))]
        steps = [
            step(
                f"The pseudo-inverse divides by the {k} of {len(svd.values)} values above the cut-off",
                r"x = V\Sigma^+U^T b",
            ),
            step("This entry of it", rf"\sum_i v_i\,(u_i\cdot b) / \sigma_i = {number(float(self.x[place]))}"),
            step(
                "A higher cut-off fits less closely, with a smaller x",
                rf"\|Ax - b\| = {number(self.residual)},\ \|x\| = {number(float(self.x.norm()))}",
            ),
        ]
        steps += [step(f"t is {self.problem.along[0]}, scaled to −1…1")] if self.problem.along else []
        return Explanation(
            f"The weight of {(self.factored.opened.columns or '')[place]}", steps, ("i", "σ", "term"), terms
        )
