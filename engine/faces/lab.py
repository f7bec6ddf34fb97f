"""From a folder of faces to eigenfaces, and one face rebuilt from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from .. import pca
from ..checks import Check
from ..context import Context
from ..devices import precise, to_host
from ..errors import InputError, blaming
from ..explanation import Explanation, Selection
from ..matrix import Matrix, montage
from ..progress import Progress, silent
from ..readers.images import Images, read_images
from ..result import Result
from ..settings import FormHints, require_index
from ..sources import Source
from .explain import explain_component, explain_pixel, explain_rebuild
from .sample import drawn_faces
from .settings import FacesSettings

_AUTOMATIC_COMPONENTS = 40
_GALLERY_PAGE = 12


@dataclass(frozen=True)
class FacesResult(Result):
    images: Images
    x: Tensor  # (images, pixels)
    pca: pca.Pca
    k: int
    face: int
    page_start: int
    is_sample: bool

    gallery_across = 6

    @property
    def device(self) -> torch.device:
        return self.x.device

    @property
    def shape(self) -> tuple[int, int]:
        return self.images.pixels.shape[1], self.images.pixels.shape[2]

    @property
    def caption(self) -> str:
        kind = "drawn faces" if self.is_sample else "images"
        return f"{len(self.x):,} {kind} of {len(set(self.images.people)):,} people · {self.shape[1]}×{self.shape[0]}"

    @property
    def notes(self) -> Sequence[str]:
        return self.images.notes

    @cached_property
    def codes(self) -> Tensor:
        return self.pca.project(self.x[self.face], self.k)

    @cached_property
    def rebuilding(self) -> Matrix:
        """The mean, the rebuilt face and the original, side by side."""
        faces = torch.stack([self.pca.mean, self.pca.rebuild(self.codes), self.x[self.face]]).view(3, *self.shape)
        titles = ("Mean face", f"Rebuilt from k = {self.k}", self.images.names[self.face])
        return montage("rebuilding", faces, 3, titles, limits=(0.0, 1.0), quantity="brightness")

    @property
    def cumulative_variance(self) -> Tensor:
        return self.pca.explained_variance_ratio.cumsum(0)[: len(self.pca.components)]

    def gallery(self) -> Matrix:
        """One page of eigenfaces."""
        first = self.page_start
        page = self.pca.components[first : first + _GALLERY_PAGE].view(-1, *self.shape)
        titles = [f"u{index + 1}" for index in range(first, first + len(page))]
        reach = 3.5 / self.x.shape[1] ** 0.5  # a unit vector's entries have a root mean square of 1/√pixels
        return montage("eigenfaces", page, self.gallery_across, titles, limits=(-reach, reach), quantity="entry")

    def summary(self) -> dict[str, Any]:
        return {
            "images": len(self.x),
            "people": len(set(self.images.people)),
            "components": self.k,
            "explained_variance": float(self.cumulative_variance[self.k - 1]),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "mean": to_host(self.pca.mean.view(self.shape)),
            "components": to_host(self.pca.components[: self.k].view(-1, *self.shape)),
            "explained_variance_ratio": to_host(self.pca.explained_variance_ratio[: self.k]),
        }

    def checks(self, progress: Progress = silent) -> list[Check]:
        return self.pca.checks(self.x, self.k)

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        face, name = self.x[self.face], self.images.names[self.face]
        if selection is None:
            return explain_rebuild(self.pca, face, self.codes, name)
        if selection.item == "component":
            return explain_component(self.pca, face, selection.row, name)
        return explain_pixel(self.pca, face, self.codes, selection.row, selection.column, self.shape[1])

    def holds(self, selection: Selection) -> bool:
        return selection.item != "component" or selection.row < len(self.pca.components)

    def hints(self) -> FormHints:
        count = len(self.pca.components)
        highest = {"components": count, "face": len(self.x) - 1, "page": (count - 1) // _GALLERY_PAGE}
        return FormHints({"components": self.k}, highest)


def compute(source: Source, settings: FacesSettings, context: Context) -> FacesResult:
    def load() -> tuple[Images, Tensor]:
        images = drawn_faces() if source.kind == "sample" else read_images(source.path, context.progress)
        return images, torch.from_numpy(images.pixels).flatten(1).to(precise(context.device))

    images, x = context.stage("images", source, "load", load)
    require_index("face", settings.face, len(x))
    wanted = settings.components or _AUTOMATIC_COMPONENTS
    fitted = None if context.pictures else wanted  # the slider reaches every component
    context.progress("Finding the eigenfaces", None)
    with blaming(source.location):
        model = context.stage("pca", (source, fitted), "compute", lambda: pca.fit(x, fitted))
        if (settings.components or 0) > len(model.components):
            raise InputError(f"{wanted} components were asked for, and the images span only {len(model.components)}")
    pages = -(-len(model.components) // _GALLERY_PAGE)
    k, page_start = min(wanted, len(model.components)), min(settings.page, pages - 1) * _GALLERY_PAGE
    result = FacesResult(images, x, model, k, settings.face, page_start, source.kind == "sample")
    if context.pictures:
        with context.timed("compute"):
            _ = result.rebuilding
    return result
