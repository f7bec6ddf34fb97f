"""One small product, put together in three orders."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import torch
from torch import Tensor

from ..devices import CPU, seeded
from ..explanation import Explanation, Selection, number, product_rows, step, sum_of_products
from ..figures import Figure
from ..matrix import Axis, dense

SIZE, _TILE = 6, 3
_STORIES = {
    "dots": "A row of A times a column of B finishes one cell of C",
    "outer": "A column of A times a row of B adds one term to every cell of C",
    "tiles": "A tile of A times a tile of B adds to a tile of C, which stays in the cache meanwhile",
}
Move = tuple[slice, slice, slice]  # of the rows, the inner index and the columns


def moves_of(way: str) -> list[Move]:
    sizes = {"dots": (1, 1, SIZE), "outer": (SIZE, SIZE, 1), "tiles": (_TILE,) * 3}[way]
    parts = ([slice(start, start + size) for start in range(0, SIZE, size)] for size in sizes)
    return [(rows, inner, columns) for rows, columns, inner in product(*parts)]


@dataclass(frozen=True)
class Working:
    way: str
    step: int

    @cached_property
    def factors(self) -> Tensor:
        return torch.randint(-3, 4, (2, SIZE, SIZE), generator=seeded(2), device=CPU).float()

    @property
    def move(self) -> Move | None:
        moves = moves_of(self.way)[: self.step]
        return moves[-1] if moves else None

    @cached_property
    def c(self) -> Tensor:
        """NaN where nothing has been added yet."""
        (a, b), c = self.factors, torch.full_like(self.factors[0], torch.nan)
        for rows, inner, columns in moves_of(self.way)[: self.step]:
            c[rows, columns] = c[rows, columns].nan_to_num() + a[rows, inner] @ b[inner, columns]
        return c

    @cached_property
    def figures(self) -> dict[str, Figure]:
        (a, b), i, p, j = self.factors, Axis("i", SIZE), Axis("p", SIZE), Axis("j", SIZE)
        reach = float((a @ b).abs().max())
        parts = {"a": (a, i, p, 5.0), "b": (b, p, j, 5.0), "c": (self.c, i, j, reach)}
        return {name: dense(name, *part[:3], limits=(-part[3], part[3]), is_whole=True) for name, part in parts.items()}

    def explain(self, selection: Selection | None) -> Explanation:
        (a, b), (rows, inner, columns) = self.factors, self.move or moves_of(self.way)[0]
        i, j = (selection.row, selection.column) if selection else (rows.start, columns.start)
        left, right = a[i].tolist(), b[:, j].tolist()
        height, depth, width = (part.stop - part.start for part in (rows, inner, columns))
        steps = [
            step(
                "Its row of A times its column of B",
                f"c = {number(float(a[i] @ b[:, j]))}",
                *sum_of_products(left, right),
            ),
            step(
                f"{_STORIES[self.way]}. Multiplications for each number read",
                rf"{height * depth * width} / {depth * (height + width)} = {number(height * width / (height + width))}",
            ),
        ]
        if (so_far := float(self.c[i, j].nan_to_num())) != float(a[i] @ b[:, j]):
            steps.insert(1, step("The terms that have been added so far", number(so_far)))
        return Explanation(f"C at row {i}, column {j}", steps, ("p", "a", "b", "product"), product_rows(left, right))
