"""Nearest neighbours among faces' coefficients, and fair ways to test them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from .. import pca
from ..errors import InputError
from ..progress import Progress
from ..readers.words import Array
from .settings import Distance

_AT_ONCE = 1 << 22  # distances
_REHEARSALS, _REHEARSED = 5, 4000  # at most, and the images that are enough in all


@dataclass(frozen=True, eq=False)
class People:
    names: list[str]  # in the order in which they first appear
    of_image: Array  # −1 where an image names nobody
    place: Array  # of each image among its person's

    @classmethod
    def of(cls, people: list[str]) -> Self:
        numbers = {name: number for number, name in enumerate(dict.fromkeys(filter(None, people)))}
        of_image = np.array([numbers.get(name, -1) for name in people])
        order = of_image.argsort(kind="stable")
        place = np.empty_like(order)
        place[order] = np.arange(len(order)) - of_image[order].searchsorted(of_image[order])
        return cls(list(numbers), of_image, place)

    def require_names(self) -> None:
        if len(self.names) < 2:
            raise InputError(
                "recognition needs two people: in a folder each, named as in anna_1.jpg, or in an array called labels"
            )

    def split(self, per_person: int) -> Array:
        """Which images are tested."""
        self.require_names()
        if not (is_tested := (self.place >= per_person) & (self.of_image >= 0)).any():
            raise InputError(f"nobody has more than {per_person} images, so none is left to test")
        return np.asarray(is_tested)

    def folds(self, count: int) -> list[Array]:
        """Each person's images are dealt out in turn. Someone's only image is never tested: nothing could match it."""
        self.require_names()
        order = self.of_image.argsort(kind="stable")
        order = order[(self.of_image[order] >= 0) & (np.bincount(self.of_image + 1)[self.of_image[order] + 1] > 1)]
        if not len(order):
            raise InputError(
                "nobody has two images, so none is left to test; name them as in anna_1.jpg and anna_2.jpg"
            )
        return [np.isin(np.arange(len(self.place)), order[fold::count]) for fold in range(min(count, len(order)))]


@dataclass(frozen=True, eq=False)
class Fold:
    known: Tensor  # the training images that name someone
    tested: Tensor
    codes: Tensor  # of every image, in a PCA that saw none of the tested ones
    variances: Tensor

    @classmethod
    def of(cls, x: Tensor, people: People, is_tested: Array, model: pca.Pca) -> Self:
        known, tested = (rows_of(mask, x) for mask in (~is_tested & (people.of_image >= 0), is_tested))
        return cls(known, tested, model.project(x, len(model.components)), model.variances)

    def points(self, k: int, distance: Distance) -> Tensor:
        return prepared(self.codes[:, :k], self.variances, distance)

    def matches(self, k: int, distance: Distance) -> Tensor:
        """For each tested image, the nearest known one."""
        points = self.points(k, distance)
        known = points[self.known]
        squares, size = known.square().sum(1), max(_AT_ONCE // len(known), 1)
        parts = (torch.addmm(squares, part, known.T, alpha=-2).min(1)[1] for part in points[self.tested].split(size))
        return self.known[torch.cat(list(parts))]


def rows_of(mask: Array, like: Tensor) -> Tensor:
    return torch.from_numpy(np.flatnonzero(mask)).to(like.device)


def cross_validation(x: Tensor, people: People, count: int, k: int, progress: Progress) -> list[Fold]:
    folds, masks = [], people.folds(count)
    for done, is_tested in enumerate(masks):
        progress("Fitting each fold", done / len(masks))
        folds.append(Fold.of(x, people, is_tested, pca.fit(x[rows_of(~is_tested, x)], k)))
    return folds


def prepared(codes: Tensor, variances: Tensor, distance: Distance) -> Tensor:
    """So that the nearest point, as the crow flies, is the nearest by that distance."""
    if distance == "whitened":
        return codes / variances[: codes.shape[-1]].sqrt().to(codes.dtype)
    return normalize(codes, dim=-1) if distance == "cosine" else codes


def distances(a: Tensor, b: Tensor, distance: Distance) -> Tensor:
    """Between prepared points. For unit vectors, half the squared gap is 1 − cos."""
    gaps = torch.cdist(a.double(), b.double())
    return gaps.square_().div_(2) if distance == "cosine" else gaps


def residuals(model: pca.Pca, x: Tensor, k: int) -> Tensor:
    """Each image's distance from face space, per pixel."""
    return (x - model.rebuild(model.project(x, k))).square().mean(1).sqrt()


def limits(x: Tensor, people: People, is_known: Array, k: int, distance: Distance) -> tuple[float, float]:
    """The distance at which strangers are let in as often as known people are turned away, and the furthest from
    face space that a face lies.

    Training images lie further apart, and closer to face space, than new ones. So both come from rehearsals, in
    each of which some people play strangers and the others hold an image back.
    """
    own, others, furthest = [], [], 0.0
    for turn in range(min(_REHEARSALS, len(people.names), max(_REHEARSED // len(x), 1))):
        is_stranger = is_known & (people.of_image % _REHEARSALS == turn)
        is_held = is_known & ~is_stranger & (people.place == turn + 1)
        kept, strangers, held = (
            x[rows_of(mask, x)] for mask in (is_known & ~is_stranger & ~is_held, is_stranger, is_held)
        )
        if len(kept) < 2 or not (kept != kept[0]).any():
            continue
        model = pca.fit(kept, k)
        points = [prepared(model.project(rows, k), model.variances, distance) for rows in (kept, strangers, held)]
        others.append(distances(points[1], points[0], distance).amin(1))
        own.append(distances(points[2], points[0], distance).amin(1))
        furthest = max([furthest, *residuals(model, torch.cat([strangers, held]), k).tolist()])
    if not sum(map(len, others)):
        raise InputError("telling a known face from an unknown one needs more images")
    known, unknown = (torch.cat(parts).sort().values for parts in (own, others))
    if not len(known):
        return float(unknown.quantile(0.05)), furthest
    candidates = torch.cat([known, unknown]).sort().values
    let_in = torch.searchsorted(unknown, candidates, right=True) / len(unknown)
    turned_away = 1 - torch.searchsorted(known, candidates, right=True) / len(known)
    first = int((let_in < turned_away).sum())
    return float(candidates[first : first + 2].mean()), furthest
