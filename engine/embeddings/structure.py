"""How the columns vary together, and how the components are made of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from .. import pca
from ..clouds import within_reach
from ..devices import require_memory, to_host
from ..errors import InputError
from ..explanation import Explanation, LazyRows, Selection, number, operand, step
from ..figures import Figure
from ..matrix import Axis, dense
from ..readers.words import Array
from .placing import Fit
from .vectors import Vectors


@dataclass(frozen=True, eq=False)
class Structure:
    vectors: Vectors
    fit: Fit

    @cached_property
    def raw(self) -> Tensor:
        """In the columns' own units."""
        raw = self.vectors.raw
        return self.fit.x if raw is None else raw if self.fit.rows is None else raw[self.fit.rows]

    @cached_property
    def covariance(self) -> Tensor:
        require_memory(48 * self.raw.shape[1] ** 2, self.raw.device, "the covariance matrix")
        lower = pca.covariance(self.raw, self.raw.dtype)[1].tril()
        return lower + lower.tril(-1).T

    @cached_property
    def loadings(self) -> Tensor:
        """(dimensions, components): the covariance of each column with each standardised component."""
        model = self.fit.pca
        return model.components.T * model.variances.sqrt()

    @cached_property
    def figures(self) -> dict[str, Figure]:
        spreads, count = self.covariance.diagonal().sqrt(), self.loadings.shape[1]
        columns = Axis("" if self.vectors.columns else "dimension", len(spreads), self.vectors.columns)
        components = Axis("component", count, [f"PC{index + 1}" for index in range(count)])
        correlation = self.covariance / (spreads[:, None] * spreads)
        return {
            "correlation": dense("correlation", correlation, columns, columns, limits=(-1, 1), quantity="r"),
            "covariance": dense("covariance", self.covariance, columns, columns, quantity="covariance"),
            "loadings": dense("loadings", self.loadings, columns, components, quantity="loading"),
        }

    def over_the_data(self, plotted: str | None) -> tuple[Array, list[str], list[tuple[str, Array]]]:
        """The rows along a few columns, their titles, and the first principal axes, two standard deviations long."""
        titles = [self.vectors.title_of(index) for index in range(self.raw.shape[1])]
        known = {str(index): index for index in range(len(titles))} | {t.lower(): i for i, t in enumerate(titles)}
        wanted = [name.strip().lower() for name in (plotted or "").split(",") if name.strip()]
        if plotted and (len(wanted) not in (2, 3) or not set(wanted) <= set(known)):
            raise InputError(f"plotted is two or three columns apart by commas, such as {titles[0]}, {titles[1]}")
        columns = [known[name] for name in wanted] or list(range(min(3, len(titles))))
        points, reach = within_reach(to_host(self.fit.x[:, columns] - self.fit.pca.mean[columns]))
        tips = 2 * to_host(self.loadings[columns, :3].T) / reach
        arrows = [(f"PC{index + 1}", tip) for index, tip in enumerate(tips) if np.linalg.norm(tip) > 0.02]
        return points, [titles[index] for index in columns], arrows

    def explain(self, selection: Selection) -> Explanation:
        i, j, title = selection.row, selection.column, self.vectors.title_of
        if selection.item == "loadings":
            entry, variance = float(self.fit.pca.components[j, i]), float(self.fit.pca.variances[j])
            line = rf"{operand(entry)}\cdot\sqrt{{{number(variance)}}} = {number(entry * variance**0.5)}"
            return Explanation(f"{title(i)} in PC{j + 1}", [step("The component's entry, times its spread", line)])
        a, b = (to_host(column - column.mean()) for column in self.raw[:, [i, j]].double().T)
        value, first, second = (float(self.covariance[cell]) for cell in ((i, j), (i, i), (j, j)))
        steps = [
            step(
                "Covariance: the mean product of the two columns, each less its mean",
                rf"c = \frac{{\sum a\,b}}{{n - 1}} = \frac{{{number(float(a @ b))}}}{{{len(a) - 1}}} = {number(value)}",
            ),
            step(
                "Correlation: over both standard deviations",
                rf"r = \frac{{{number(value)}}}{{{number(first**0.5)}\cdot {number(second**0.5)}}}"
                rf" = {number(value / (first * second) ** 0.5)}",
            )
            if first * second > 0
            else step("A column that never changes has no correlation"),
        ]
        rows = LazyRows(len(a), lambda row: (self.fit.shown[row], float(a[row]), float(b[row]), float(a[row] * b[row])))
        return Explanation(f"{title(i)} and {title(j)}", steps, ("row", "a", "b", "product"), rows)
