"""Eigenfaces, and what one topic makes of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray

from ..checks import Check
from ..devices import to_host
from ..exchange import of_values
from ..explanation import Explanation, Selection, counted
from ..figures import Figure, Listing
from ..labelled import Labelled
from ..matrix import Matrix
from ..pca import Pca
from ..progress import Progress, silent
from ..result import Result
from ..settings import FormHints
from .basis import PAGE
from .rebuilding import Rebuilding

_ARRAY_SETTINGS = {"tensor", "height", "transposed"}


@dataclass(frozen=True)
class FacesResult(Result):
    topic: Rebuilding
    is_sample: bool
    is_array: bool

    @property
    def pca(self) -> Pca:
        return self.topic.basis.pca

    @property
    def k(self) -> int:
        return self.topic.k

    @property
    def device(self) -> torch.device:
        return self.topic.basis.x.device

    @property
    def people(self) -> int:
        return len(set(self.topic.basis.images.people) - {""})

    @property
    def caption(self) -> str:
        basis = self.topic.basis
        kind = "drawn face" if self.is_sample else "aligned face" if basis.images.is_aligned else "image"
        owners = f" of {counted(self.people, 'person', 'people')}" if self.people else " with no names"
        parts = [counted(len(basis.x), kind) + owners, f"{basis.shape[1]}×{basis.shape[0]}"]
        parts += [f"{basis.images.left_out:,} left out"] * bool(basis.images.left_out)
        return " · ".join(parts + ([] if basis.trained is None else [f"fitted to {len(basis.trained):,}"]))

    @property
    def notes(self) -> Sequence[str]:
        return self.topic.basis.images.notes

    def summary(self) -> dict[str, Any]:
        return {
            "images": len(self.topic.basis.x),
            "left_out": self.topic.basis.images.left_out,
            "people": self.people,
            "components": self.k,
            "explained_variance": self._share,
            **self.topic.summary(),
        }

    def facts(self) -> dict[str, Any]:
        return {
            "pixels": self.topic.basis.x.shape[1],
            "first_share": float(self.pca.explained_variance_ratio[0]),
            "first_deviations": float(self.topic.codes[0] / self.pca.variances[0].sqrt()),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        shape = self.topic.basis.shape
        return {
            "mean": to_host(self.pca.mean.view(shape)),
            "components": to_host(self.pca.components[: self.k].view(-1, *shape)),
            "explained_variance_ratio": to_host(self.pca.explained_variance_ratio[: self.k]),
            **self.topic.arrays(),
        }

    def checks(self, progress: Progress = silent) -> list[Check]:
        return self.pca.checks(self.topic.basis.training, self.k, progress)

    def sendable(self) -> Sequence[Labelled]:
        basis, k = self.topic.basis, self.k
        rows: dict[str, Any] = {"rows": basis.images.names, "classes": basis.images.people if self.people else None}
        columns = [f"u{index + 1}" for index in range(k)]
        return [
            Labelled("Face codes", (len(basis.x), k), lambda _: basis.pca.project(basis.x, k), columns=columns, **rows),
            of_values("Face matrix", basis.x, image_shape=basis.shape, is_signed=False, **rows),
        ]

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        return self.topic.figures

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        return self.topic.explain(selection)

    def holds(self, selection: Selection) -> bool:
        if selection.item == "component":
            return selection.row < len(self.pca.components) and self.topic.settings.topic != "recognise"
        figure = self.topic.figures.get(selection.item)
        if isinstance(figure, Listing):
            return selection.item == "nearest" and selection.row < figure.count
        return isinstance(figure, Matrix) and selection.row < figure.shape[0] and selection.column < figure.shape[1]

    def hints(self) -> FormHints:
        basis, settings, count = self.topic.basis, self.topic.settings, len(self.pca.components)
        automatic = {
            "view": settings.topic,
            "components": self.k,
            "variance": self._share,
            "align": basis.images.is_aligned,
            "height": basis.shape[0],
            "transposed": basis.images.is_transposed,
        }
        last = len(basis.x) - 1
        unused = set() if self.is_array else set(_ARRAY_SETTINGS)
        unused |= {"align"} if (self.is_array or self.is_sample) and not settings.image else set()
        unused |= {"folds"} if settings.train_per_person else set()
        unused |= set() if settings.image else {"threshold"}
        unused |= {"variance"} if settings.variance is not None and settings.components else set()
        unused |= {"face"} if settings.topic == "recognise" else set()
        unused |= set() if settings.topic == "recognise" or settings.train_per_person else {"train_per_person"}
        highest = {"components": count, "face": last, "other": last, "page": (count - 1) // PAGE}
        return FormHints(automatic | self.topic.automatic(), highest, frozenset(unused))

    @property
    def _share(self) -> float:
        return float(self.pca.explained_variance_ratio[: self.k].sum())
