"""One face taken apart and put together again: as it is, changed, or damaged."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..devices import CPU, seeded, to_host
from ..errors import InputError
from ..explanation import Explanation, Selection, number, operand, step
from ..figures import Chart, Figure, Guide, listing, series
from ..matrix import Matrix, montage
from .basis import PAGE, Basis
from .explain import explain_component, explain_pixel, explain_rebuild
from .settings import FacesSettings

_EYES = (0.08, 0.36, 0.84, 0.2)
_RIDGE = 1e-4  # the least variance that a pixel's error is taken to have


@dataclass(frozen=True, eq=False)
class Rebuilding:
    """The mean, the rebuilt face and the original. The other topics build on it."""

    basis: Basis
    settings: FacesSettings
    k: int

    @property
    def face(self) -> Tensor:
        return self.basis.x[self.settings.face]

    @property
    def name(self) -> str:
        return self.basis.images.names[self.settings.face]

    @cached_property
    def codes(self) -> Tensor:
        return self.basis.pca.project(self.face, self.k)

    @property
    def page(self) -> int:
        return min(self.settings.page, len(self.basis.pages) - 1)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        pca = self.basis.pca
        titles = ("Mean face", f"k = {self.k}", self.name)
        return {
            "rebuilding": self.basis.faces("rebuilding", [pca.mean, pca.rebuild(self.codes), self.face], titles),
            "eigenfaces": self.basis.pages[self.page],
            "faces": self.basis.everyone,
            "variance": pca.chart(self.k),
        }

    def summary(self) -> dict[str, Any]:
        return {}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {}

    def automatic(self) -> dict[str, Any]:
        return {}

    def explain(self, selection: Selection | None) -> Explanation:
        if selection is None:
            return explain_rebuild(self.basis.pca, self.face, self.codes, self.name)
        if selection.item == "component":
            return explain_component(self.basis.pca, self.face, selection.row, self.name)
        image, row, column = self.pixel_of(selection)
        return explain_pixel(self.basis.pca, self.face, self.codes_in(image), row, column, self.basis.shape[1])

    def pixel_of(self, selection: Selection) -> tuple[int, int, int]:
        sheet = self.figures[selection.item]
        assert isinstance(sheet, Matrix)
        return sheet.image_at(selection.row, selection.column)

    def codes_in(self, image: int) -> Tensor:
        """The coefficients behind one image of the main picture."""
        return self.codes

    def component_at(self, row: int, column: int) -> int:
        return PAGE * self.page + self.basis.pages[self.page].image_at(row, column)[0]


class Steps(Rebuilding):
    """Centre, SVD, project, rebuild."""

    @cached_property
    def counts(self) -> list[int]:
        return [int(count) for count in np.unique(np.geomspace(1, self.k, 7).round())]

    @cached_property
    def figures(self) -> dict[str, Figure]:
        basis, pca = self.basis, self.basis.pca
        rows = torch.arange(self.settings.face, self.settings.face + min(3, len(basis.x)), device=basis.x.device)
        rows %= len(basis.x)
        centred = (basis.x[rows] - pca.mean).view(-1, *basis.shape)
        names = [f"{basis.images.names[row]} − μ" for row in rows.tolist()]
        places, spread = np.arange(1, self.k + 1), pca.variances[: self.k].sqrt()
        lines = [
            series("this face", places, self.codes, "dots"),
            series("± one standard deviation", places, spread, "dashes", 1),
            series("", places, -spread, "dashes", 1),
        ]
        stages = [pca.rebuild(self.codes[:count]) for count in self.counts]
        return {
            "centred": montage("centred", centred, 3, names, limits=(-0.6, 0.6), quantity="x − μ"),
            "eigenfaces": basis.pages[self.page],
            "codes": Chart("component i", "coefficient", lines),
            "stages": basis.faces("stages", [*stages, self.face], [*(f"k = {k}" for k in self.counts), self.name], 4),
        }

    def codes_in(self, image: int) -> Tensor:
        return self.codes[: self.counts[min(image, len(self.counts) - 1)]]

    def explain(self, selection: Selection | None) -> Explanation:
        pca, count = self.basis.pca, len(self.basis.x if self.basis.trained is None else self.basis.trained)
        if selection and selection.item == "centred":
            image, row, column = self.pixel_of(selection)
            pixel, face = row * self.basis.shape[1] + column, (self.settings.face + image) % len(self.basis.x)
            value, mean = float(self.basis.x[face, pixel]), float(pca.mean[pixel])
            steps = [
                step(
                    "The mean of this pixel over the images",
                    rf"\mu = {number(mean * count)} / {count} = {number(mean)}",
                ),
                step(
                    self.basis.images.names[face],
                    rf"x - \mu = {number(value)} - {operand(mean)} = {number(value - mean)}",
                ),
            ]
            return Explanation(f"Pixel at row {row}, column {column}", steps)
        if selection:
            return super().explain(selection)
        sigma, error = float(pca.variances[0] * (count - 1)) ** 0.5, float((self.face - pca.rebuild(self.codes)).norm())
        steps = [
            step(
                "1. Each image is a row; take the mean face from each", rf"X - \mu:\ {count} \times {self.face.numel()}"
            ),
            step(
                "2. The SVD's right singular vectors are the eigenfaces",
                rf"X - \mu = V\Sigma U^T,\ \sigma_1 = {number(sigma)}",
            ),
            step(
                "3. A dot product with each gives the coefficients",
                rf"c_1 = u_1\cdot(x - \mu) = {number(float(self.codes[0]))}",
            ),
            step(
                "4. Add the first k back",
                r"\hat x = \mu + c_1 u_1 + \cdots + c_k u_k",
                rf"\|x - \hat x\| = {number(error)}",
            ),
        ]
        return Explanation(f"{self.name}, in four steps", steps)


class Mixing(Rebuilding):
    """A point on the line between two faces, with some coefficients set by hand."""

    @property
    def other(self) -> int:
        return len(self.basis.x) - 1 if self.settings.other is None else self.settings.other

    @cached_property
    def ends(self) -> Tensor:
        return self.basis.pca.project(self.basis.x[[self.settings.face, self.other]], self.k)

    @cached_property
    def spreads(self) -> Tensor:
        return self.basis.pca.variances[: self.k].sqrt().to(self.face.dtype)

    @cached_property
    def codes(self) -> Tensor:
        codes = torch.lerp(self.ends[0], self.ends[1], self.settings.morph)
        for index, deviations in coefficients_in(self.settings.coefficients).items():
            if index < self.k:
                codes[index] = deviations * self.spreads[index]
        return codes

    @cached_property
    def figures(self) -> dict[str, Figure]:
        pca = self.basis.pca
        faces = pca.rebuild(torch.stack([self.ends[0], self.codes, self.ends[1]]))
        titles = (f"{self.name}, rebuilt", "Your face", f"{self.basis.images.names[self.other]}, rebuilt")
        return {"rebuilding": self.basis.faces("rebuilding", list(faces), titles)}

    def codes_in(self, image: int) -> Tensor:
        return self.codes if image == 1 else self.ends[image // 2]

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"mixed": to_host(self.basis.pca.rebuild(self.codes).view(self.basis.shape))}

    def automatic(self) -> dict[str, Any]:
        return {"other": self.other}

    def explain(self, selection: Selection | None) -> Explanation:
        if selection:
            return super().explain(selection)
        t, (a, b) = self.settings.morph, self.ends[:, 0].tolist()
        line = rf"c_1 = {number(1 - t)}\cdot {operand(a)} + {number(t)}\cdot {operand(b)} = {number(a + t * (b - a))}"
        steps = [
            step("A morph is a straight line between two faces' coefficients", r"c = (1 - t)\,a + t\,b", line),
            step("A dragged bar replaces its coefficient; then", r"\hat x = \mu + c_1 u_1 + \cdots + c_k u_k"),
        ]
        rows = list(zip(range(1, self.k + 1), *self.ends.tolist(), self.codes.tolist(), strict=True))
        return Explanation("Your face", steps, ("i", "a", "b", "c"), rows)


class Repairing(Rebuilding):
    """A damaged face, projected as it is, and fitted to the pixels that are left."""

    @property
    def cover(self) -> tuple[float, float, float, float]:
        if self.settings.cover and max(map(abs, self.settings.cover)) > 1:
            raise InputError("cover is in shares of the image, from 0 to 1, and not in pixels")
        return self.settings.cover or ((0, 0, 0, 0) if self.settings.noise else _EYES)

    @cached_property
    def is_hidden(self) -> Tensor:
        (height, width), (left, top, across, down) = self.basis.shape, self.cover
        y, x = (((torch.arange(size, device=self.face.device) + 0.5) / size) for size in (height, width))
        return (((y >= top) & (y < top + down))[:, None] & (x >= left) & (x < left + across)).flatten()

    @cached_property
    def damaged(self) -> Tensor:
        noise = torch.randn(len(self.face), generator=seeded(0), device=CPU).to(self.face)
        return (self.face + self.settings.noise * noise).masked_fill(self.is_hidden, 0)

    @cached_property
    def codes(self) -> Tensor:
        return self.basis.pca.project(self.damaged, self.k)

    @cached_property
    def fitted_codes(self) -> Tensor:
        """Least squares on the visible pixels, each coefficient held towards zero by its own variance."""
        pca = self.basis.pca
        u = pca.components[: self.k]
        hidden = u[:, self.is_hidden].double()
        normal = torch.eye(self.k, dtype=torch.float64, device=u.device) - hidden @ hidden.T  # since UUᵀ = I
        normal.diagonal().add_((self.settings.noise**2 + _RIDGE) / pca.variances[: self.k])
        seen = u @ (self.damaged - pca.mean).masked_fill(self.is_hidden, 0)
        codes: Tensor = torch.linalg.solve(normal, seen.double())
        return codes.to(u.dtype)

    @cached_property
    def versions(self) -> dict[str, Tensor]:
        rebuild = self.basis.pca.rebuild
        return {"damaged": self.damaged, "projected": rebuild(self.codes), "fitted": rebuild(self.fitted_codes)}

    @cached_property
    def errors(self) -> dict[str, float]:
        return {name: float((face - self.face).square().mean().sqrt()) for name, face in self.versions.items()}

    @cached_property
    def figures(self) -> dict[str, Figure]:
        titles = ("Damaged", "Projected", "Fitted to what is visible", self.name)
        clean = self.basis.pca.project(self.face, self.k)
        places = np.arange(1, self.k + 1)
        lines = [
            series("original", places, clean, "rings"),
            series("projected", places, self.codes, "dots"),
            series("fitted", places, self.fitted_codes, "dots"),
        ]
        return {
            "repair": self.basis.faces("repair", [*self.versions.values(), self.face], titles),
            "codes": Chart("component i", "coefficient", lines, [Guide("", "y", 0)]),
            "errors": listing(("face", "RMS error"), list(self.errors.items())),
        }

    def codes_in(self, image: int) -> Tensor:
        return self.codes if image == 1 else self.fitted_codes

    def summary(self) -> dict[str, Any]:
        return {"errors": self.errors}

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: to_host(face.view(self.basis.shape)) for name, face in self.versions.items()}

    def automatic(self) -> dict[str, Any]:
        return {"cover": self.cover}

    def explain(self, selection: Selection | None) -> Explanation:
        if selection:
            return super().explain(selection)
        share, variance = self.k / len(self.face), self.settings.noise**2 + _RIDGE
        steps = [
            step(
                "Noise spreads over every direction, and projecting keeps few of them",
                rf"k / n = {self.k} / {len(self.face)} = {number(share)}",
            ),
            step(
                f"A cover looks like a dark face, so leave its {int(self.is_hidden.sum()):,} pixels out of the fit",
                r"\min_c\ \|x - \mu - U^T c\|^2_\text{visible}",
                rf"\quad + {operand(variance)}\,(c_1^2 / \lambda_1 + \cdots + c_k^2 / \lambda_k)",
            ),
        ]
        return Explanation(f"{self.name}, repaired", steps)


def coefficients_in(text: str | None) -> dict[int, float]:
    """By component, from 0."""
    pairs = [
        re.fullmatch(r"([1-9]\d{0,8})=([-+]?\d{1,3}(\.\d*)?)", word) for word in (text or "").replace(",", " ").split()
    ]
    if not all(pairs):
        raise InputError(f"coefficients cannot be {text!r}: they are written as 1=2.5 3=-1")
    return {int(pair[1]) - 1: float(pair[2]) for pair in pairs if pair}


def with_coefficient(text: str | None, index: int, deviations: float | None) -> str | None:
    values = sorted((coefficients_in(text) | {index: deviations}).items())
    return " ".join(f"{place + 1}={value:z.2f}" for place, value in values if value is not None) or None
