"""Eigenfaces, and the images that they came from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..clouds import Cloud, colouring_of, in_three_dimensions, shuffled, within_reach
from ..devices import to_host
from ..matrix import Matrix, montage
from ..names import Names
from ..pca import Pca
from ..readers.images import Images

PAGE = 12


@dataclass(frozen=True, eq=False)
class Basis:
    images: Images
    x: Tensor  # (images, pixels)
    trained: Tensor | None  # the rows that the PCA was fitted to, if not all
    pca: Pca

    @property
    def shape(self) -> tuple[int, int]:
        return self.images.pixels.shape[1], self.images.pixels.shape[2]

    @property
    def training(self) -> Tensor:
        return self.x if self.trained is None else self.x[self.trained]

    def faces(self, name: str, rows: Sequence[Tensor], titles: Sequence[str], across: int = 0) -> Matrix:
        stack = torch.stack(list(rows)).view(-1, *self.shape)
        return montage(name, stack, across or len(stack), titles, limits=(0.0, 1.0), quantity="brightness")

    def some(self, name: str, which: Tensor | None, titles: Sequence[str], wide: float, step: int = 1) -> Matrix:
        """The set's own images, on a sheet about `wide` times as wide as it is high, `step` of them kept together."""
        count, (height, width) = len(self.x if which is None else which), self.shape
        down = max(round(math.sqrt(count * width / height / wide)), 1)
        across = step * math.ceil(count / down / step)
        stack = self.x.view(-1, *self.shape)
        return montage(name, stack, across, titles, which, limits=(0.0, 1.0), quantity="brightness")

    @cached_property
    def everyone(self) -> Matrix:
        return self.some("faces", None, self.images.names, 2.5)

    @cached_property
    def pages(self) -> list[Matrix]:
        """Of eigenfaces."""
        reach = 3.5 / self.x.shape[1] ** 0.5  # a unit vector's entries have a root mean square of 1/√pixels
        return [
            montage(
                "eigenfaces",
                page.view(-1, *self.shape),
                PAGE // 2,
                [f"u{PAGE * number + index + 1}" for index in range(len(page))],
                limits=(-reach, reach),
                quantity="entry",
            )
            for number, page in enumerate(self.pca.components.split(PAGE))
        ]

    @cached_property
    def space(self) -> Cloud:
        values = to_host(self.pca.project(self.x, 3))
        points, _ = within_reach(in_three_dimensions(values))
        axes = [f"u{i + 1}: {share:.0%}" for i, share in enumerate(self.pca.explained_variance_ratio[:3].tolist())]
        people = colouring_of("person", Names(self.images.people)) if any(self.images.people) else None
        return Cloud(points, self.images.names, shuffled(len(points)), people, axes=axes, values=values)
