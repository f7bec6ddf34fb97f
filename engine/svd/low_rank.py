"""A matrix beside its best approximation of rank k. The other topics build on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..devices import to_host
from ..explanation import Explanation, Selection, number, operand, step, sum_of_products
from ..figures import Chart, Figure, listing, series
from ..matrix import Axis, Matrix, dense
from .factors import Svd
from .opening import Opened


@dataclass(frozen=True, eq=False)
class Factored:
    opened: Opened
    a: Tensor  # with any noise
    svd: Svd

    @cached_property
    def reach(self) -> float:
        """Of the colours: a few large values would leave the rest pale."""
        typical = (self.svd.energy / self.a.numel()) ** 0.5
        return min(max(map(abs, map(float, self.a.aminmax()))), 4 * typical) or 1.0

    def picture(self, name: str, block: Any, is_residual: bool = False) -> Matrix:
        opened, (height, width) = self.opened, self.a.shape
        reach = 0.25 if opened.is_image else self.reach
        limits = (0.0, 1.0) if opened.is_image and not is_residual else (-reach, reach)
        axes = Axis("row", height, opened.rows), Axis("column", width, opened.columns)
        return Matrix(
            name, *axes, block, limits, is_stored=True, image_shape=(height, width) if opened.is_image else None
        )

    @cached_property
    def figures(self) -> dict[str, Figure]:
        svd, (height, width) = self.svd, self.a.shape
        values, reaches = Axis("i", len(svd.values)), [min(3 / size**0.5, 1) for size in (height, width)]
        sigma = Matrix(
            "sigma",
            values,
            values,
            lambda down, across: torch.diag(svd.values)[down, across],
            (0, float(svd.values[0]) or 1),
            "σ",
            power=0.5,
        )
        return {
            "a": self.picture("a", lambda down, across: self.a[down, across]),
            "u": dense("u", svd.u, Axis("row", height, self.opened.rows), values, limits=(-reaches[0], reaches[0])),
            "sigma": sigma,
            "vt": dense(
                "vt", svd.v.T, values, Axis("column", width, self.opened.columns), limits=(-reaches[1], reaches[1])
            ),
        }


@dataclass(frozen=True, eq=False)
class LowRank:
    factored: Factored
    k: int

    @property
    def svd(self) -> Svd:
        return self.factored.svd

    @cached_property
    def error(self) -> float:
        """In the Frobenius norm. Where little is left, subtracting from ‖A‖² would leave only rounding."""
        svd, lost = self.svd, self.svd.discarded(self.k)
        lost = lost if svd.is_whole or lost > 1e-3 * svd.energy else svd.lost(self.factored.a, self.k)
        return float((lost / (svd.energy or 1)) ** 0.5)

    def summary(self) -> dict[str, Any]:
        a, svd = self.factored.a, self.svd
        summary: dict[str, Any] = {"k": self.k, "relative_error": self.error, "parameters": self.k * sum(a.shape)}
        if svd.is_whole:
            rank = svd.rank(torch.finfo(a.dtype).eps)
            smallest = float(svd.values[-1]) if len(svd.values) == min(a.shape) else 0
            condition = float(svd.values[0]) / smallest if smallest > 1e-16 * float(svd.values[0]) else None
            summary |= {"rank": rank, "effective_rank": svd.effective_rank, "condition": condition}
        if a is not (clean := self.factored.opened.a):
            summary["noise_before"] = float((a - clean).square().mean().sqrt())
            summary["noise_after"] = (svd.lost(clean, self.k) / a.numel()) ** 0.5
        return summary

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"u": to_host(self.svd.u[:, : self.k]), "vt": to_host(self.svd.v[:, : self.k].T)}

    def spectrum(self) -> Chart:
        values = to_host(self.svd.values).clip(1e-17 * float(self.svd.values[0]) or 1e-17)
        line = series("", np.arange(1, len(values) + 1), values, "line" if len(values) > 24 else "dots")
        return Chart("i", "singular value σ", [line], log_y=True, marker=(self.k, values[min(self.k, len(values)) - 1]))

    @cached_property
    def figures(self) -> dict[str, Figure]:
        factored, svd, k, summary = self.factored, self.svd, self.k, LowRank.summary(self)
        facts = [("Relative error", f"{self.error:.3g}")]
        facts.append(("Parameters", f"{summary['parameters']:,}, or {summary['parameters'] / factored.a.numel():.0%}"))
        if "noise_after" in summary:
            facts.append(("RMS noise", f"{summary['noise_before']:.3f} → {summary['noise_after']:.3f}"))
        if svd.is_whole:
            facts += [("Rank", f"{summary['rank']:,}"), ("Effective rank", f"{svd.effective_rank:.4g}")]
            facts.append(("Condition", f"{summary['condition']:.4g}" if summary["condition"] else "∞"))
        else:
            facts.append(("Rank, condition", "need the whole spectrum"))
        return {
            **factored.figures,
            "approximation": factored.picture("approximation", lambda down, across: svd.approximation(k, down, across)),
            "residual": factored.picture(
                "residual", lambda down, across: factored.a[down, across] - svd.approximation(k, down, across), True
            ),
            "spectrum": self.spectrum(),
            "facts": listing(("", ""), facts),
        }

    def explain(self, selection: Selection | None) -> Explanation:
        svd, k, a = self.svd, self.k, self.factored.a
        if selection is None:
            steps = [
                step(
                    "The best matrix of rank k keeps the first k terms",
                    rf"A_k = \sigma_1 u_1 v_1^T + \cdots + \sigma_{{{k}}} u_{{{k}}} v_{{{k}}}^T",
                ),
                step(
                    "What it leaves out is the other singular values",
                    r"\frac{\|A - A_k\|}{\|A\|} = "
                    rf"\sqrt{{\frac{{{number(self.error**2 * svd.energy)}}}{{{number(svd.energy)}}}}}"
                    rf" = {number(self.error)}",
                ),
                step(
                    "Numbers to store",
                    rf"{k}\cdot({a.shape[0]} + {a.shape[1]}) = {k * sum(a.shape)}\text{{ of }}{a.numel()}",
                ),
            ]
            return Explanation(f"Rank {k}", steps)
        row, column = selection.row, selection.column
        if selection.item in ("u", "vt", "sigma"):
            is_left = selection.item != "vt"
            i, place = (column, row) if is_left else (row, column)
            left, right = (
                (a[place].tolist(), svd.v[:, i].tolist()) if is_left else (a[:, place].tolist(), svd.u[:, i].tolist())
            )
            sigma, total = float(svd.values[i]), float(np.dot(left, right))
            formula = r"A\,v = \sigma u" if is_left else r"A^T u = \sigma v"
            entry = float((svd.u if is_left else svd.v)[place, i])
            steps = [
                step(
                    f"At place {place} of",
                    formula,
                    *sum_of_products(left, right, 3),
                    f"= {number(total)} = {operand(sigma)}\\cdot {operand(entry)}",
                )
            ]
            return Explanation(f"Singular value {i + 1}", steps)
        sigmas, us, vs = svd.values[:k].tolist(), svd.u[row, :k].tolist(), svd.v[column, :k].tolist()
        terms = [(i + 1, s, u, v, s * u * v) for i, (s, u, v) in enumerate(zip(sigmas, us, vs, strict=True))]
        total, value = sum(term[-1] for term in terms), float(a[row, column])
        steps = [
            step(f"The sum of {k} terms", rf"\sum \sigma_i u_i v_i = {number(total)}"),
            step("The matrix itself, less that", f"{number(value)} - {operand(total)} = {number(value - total)}"),
        ]
        return Explanation(f"Row {row}, column {column}", steps, ("i", "σ", "u", "v", "product"), terms)
