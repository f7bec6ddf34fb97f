"""Who is this? For held-out images, and for a new photo."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
import scipy.sparse
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..devices import to_host
from ..explanation import Explanation, LazyRows, Selection, counted, number, step
from ..figures import Chart, Figure, Series, listing, series
from ..matrix import Axis, Matrix
from ..progress import Progress
from ..readers.words import Array
from .basis import Basis
from .explain import explain_distance
from .matching import Fold, People, distances, prepared, residuals, rows_of
from .rebuilding import Rebuilding
from .settings import Distance

_NEAREST = 5
_LEAST_CONTRAST = 0.01
_MARGIN = 1.25  # over the furthest that a held-out face lies from face space


@dataclass(frozen=True, eq=False)
class Trial:
    folds: list[Fold]
    people: People

    def run(self, k: int, distance: Distance) -> tuple[Array, Array]:
        """The tested images in order, and each one's nearest training image."""
        tested = to_host(torch.cat([fold.tested for fold in self.folds]))
        matched = to_host(torch.cat([fold.matches(k, distance) for fold in self.folds]))
        return np.sort(tested), matched[tested.argsort()]

    def accuracy(self, tested: Array, matched: Array) -> float:
        return float((self.people.of_image[tested] == self.people.of_image[matched]).mean())

    def curves(self, progress: Progress) -> list[Series]:
        most, size = min(fold.codes.shape[1] for fold in self.folds), len(self.people.place)
        counts = np.unique(np.geomspace(1, most, 30 if size < 3000 else 10).round().astype(int))
        lines: list[Series] = []
        for distance in get_args(Distance):
            scores: list[float] = []
            for k in counts.tolist():
                progress("Testing each k", (len(lines) + len(scores) / len(counts)) / 3)
                scores.append(self.accuracy(*self.run(k, distance)))
            lines.append(series(distance, counts, scores))
        return lines


@dataclass(frozen=True, eq=False)
class Identity:
    """A new photo beside the training images."""

    name: str
    photo: Tensor
    points: Tensor  # prepared: the photo's, then those of the nearest people's nearest images
    nearest: list[int]  # those images
    gaps: list[float]
    threshold: float
    residual: float  # its distance from face space
    most_residual: float

    @property
    def is_blank(self) -> bool:
        """An even grey lies close to face space, and is no face."""
        return float(self.photo.std()) < _LEAST_CONTRAST

    @property
    def is_face(self) -> bool:
        return self.residual <= self.most_residual and not self.is_blank

    @property
    def is_known(self) -> bool:
        return self.is_face and self.gaps[0] <= self.threshold


def known_images(basis: Basis, people: People) -> Array:
    """Which images both name someone and were trained on."""
    is_trained = basis.trained is None or np.isin(np.arange(len(basis.x)), to_host(basis.trained))
    return np.asarray((people.of_image >= 0) & is_trained)


def identify(
    topic: Rebuilding, people: People, name: str, photo: Tensor, threshold: float, furthest: float
) -> Identity:
    basis, k, distance, is_known = topic.basis, topic.k, topic.settings.distance, known_images(topic.basis, people)
    model, known = basis.pca, rows_of(is_known, photo)
    points, point = (prepared(model.project(x, k), model.variances, distance) for x in (basis.x[known], photo[None]))
    gaps = distances(point, points, distance)[0]
    order = to_host(gaps.argsort())
    order = order[np.sort(np.unique(people.of_image[is_known][order], return_index=True)[1])][:_NEAREST].tolist()
    return Identity(
        name,
        photo,
        torch.cat([point, points[order]]),
        known[order].tolist(),
        gaps[order].tolist(),
        threshold if topic.settings.threshold is None else topic.settings.threshold,
        float(residuals(model, photo[None], k)),
        _MARGIN * furthest,
    )


@dataclass(frozen=True, eq=False)
class Recognising(Rebuilding):
    people: People
    trial: Trial | str  # or why there can be none
    curves: list[Series]
    identity: Identity | None

    @cached_property
    def outcome(self) -> tuple[Array, Array]:
        assert isinstance(self.trial, Trial)
        return self.trial.run(self.k, self.settings.distance)

    @cached_property
    def mistakes(self) -> Array:
        """(mistakes, 2): a tested image, and the one that it was taken for."""
        pairs = np.stack(self.outcome, 1)
        return np.asarray(pairs[np.not_equal(*self.people.of_image[pairs].T)])

    @property
    def accuracy(self) -> float:
        return 1 - len(self.mistakes) / len(self.outcome[0])

    @property
    def verdict(self) -> str:
        assert self.identity
        if self.identity.is_known:
            return self.basis.images.people[self.identity.nearest[0]]
        if self.identity.is_blank:
            return "unknown: the photo is blank"
        return "unknown" if self.identity.is_face else "unknown: far from face space"

    @cached_property
    def figures(self) -> dict[str, Figure]:
        figures = self._photo_figures()
        if isinstance(self.trial, str):
            return figures | dict.fromkeys(("mistakes", "accuracy", "confusion"), self.trial.capitalize() + ".")
        which, people = self.mistakes.ravel(), self.basis.images.people
        titles = LazyRows(len(which), lambda at: "→ " * (at % 2) + people[which[at]])
        figures["mistakes"] = (
            self.basis.some("mistakes", torch.from_numpy(which).to(self.face.device), titles, 3, 2)
            if len(which)
            else "No mistakes."
        )
        chart = Chart("components k", "accuracy", self.curves, log_x=True, marker=(self.k, self.accuracy))
        return figures | {"accuracy": chart, "confusion": self._confusion()}

    def _confusion(self) -> Matrix:
        names, (truth, guess) = self.people.names, (self.people.of_image[rows] for rows in self.outcome)
        counts = scipy.sparse.csr_array((np.ones(len(truth), np.float32), (truth, guess)), shape=(len(names),) * 2)
        wrong = counts[truth, guess][truth != guess].max(initial=0)
        return Matrix(
            "confusion",
            Axis("person", len(names), names),
            Axis("taken for", len(names), names),
            lambda down, across: torch.from_numpy(counts[down, across].toarray()),
            (0, float(min(counts.max(), max(3, 2 * wrong)))),  # so that mistakes show beside the diagonal
            "images",
            is_stored=True,
            is_whole=True,
        )

    def _photo_figures(self) -> dict[str, Figure]:
        if not (found := self.identity):
            return dict.fromkeys(("photo", "nearest"), "Drop a photo on the window to see whom it looks like.")
        basis, people = self.basis, [self.basis.images.people[row] for row in found.nearest]
        faces = [found.photo, basis.pca.rebuild(basis.pca.project(found.photo, self.k)), *basis.x[found.nearest[:3]]]
        rows = [
            (name, gap, "yes" if gap <= found.threshold else "no") for name, gap in zip(people, found.gaps, strict=True)
        ]
        return {
            "photo": basis.faces("photo", faces, [self.verdict.partition(":")[0], "In face space", *people[:3]]),
            "nearest": listing(("person", "distance", "near enough"), rows),
        }

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = {}
        if isinstance(self.trial, Trial):
            summary |= {"accuracy": self.accuracy, "tested": len(self.outcome[0]), "folds": len(self.trial.folds)}
        if found := self.identity:
            people = [self.basis.images.people[row] for row in found.nearest]
            summary["photo"] = {
                "person": people[0] if found.is_known else None,
                "nearest": [{"person": name, "distance": gap} for name, gap in zip(people, found.gaps, strict=True)],
                "threshold": found.threshold,
                "distance_from_face_space": found.residual,
                "is_face": found.is_face,
            }
        return summary

    def arrays(self) -> dict[str, NDArray[Any]]:
        return dict(zip(("tested", "matched"), self.outcome, strict=True)) if isinstance(self.trial, Trial) else {}

    def automatic(self) -> dict[str, Any]:
        is_crossed = isinstance(self.trial, Trial) and not self.settings.train_per_person
        folds = {"folds": len(self.trial.folds)} if is_crossed and isinstance(self.trial, Trial) else {}
        return folds | ({"threshold": self.identity.threshold} if self.identity else {})

    def explain(self, selection: Selection | None) -> Explanation:
        names, distance, found = self.basis.images.names, self.settings.distance, self.identity
        if found and selection and selection.item in ("nearest", "photo"):
            at = selection.row if selection.item == "nearest" else max(self.pixel_of(selection)[0] - 2, 0)
            return explain_distance(
                found.points[0], found.points[1 + at], distance, found.name, names[found.nearest[at]]
            )
        if found and not selection:
            near, inside = (r"\le" if ok else ">" for ok in (found.gaps[0] <= found.threshold, found.is_face))
            steps = [
                step(
                    f"The nearest image is {names[found.nearest[0]]}; its distance against the threshold",
                    rf"d = {number(found.gaps[0])} {near} {number(found.threshold)}",
                ),
                step(
                    "Its distance from face space, against the most that held-out faces suggest",
                    rf"\|x - \hat x\| / \sqrt{{{len(found.photo)}}} = {number(found.residual)}"
                    rf" {inside} {number(found.most_residual)}",
                ),
            ]
            return Explanation(f"{found.name}: {self.verdict}", steps)
        if isinstance(self.trial, str):
            return super().explain(None)
        if selection and selection.item == "mistakes":
            row, match = self.mistakes[min(self.pixel_of(selection)[0] // 2, len(self.mistakes) - 1)].tolist()
            points = next(fold for fold in self.trial.folds if (fold.tested == row).any()).points(self.k, distance)
            return explain_distance(points[row], points[match], distance, names[row], names[match])
        (tested, matched), owners = self.outcome, self.people.of_image
        if selection and selection.item == "confusion":
            pairs = np.stack(self.outcome, 1)[(owners[tested] == selection.row) & (owners[matched] == selection.column)]
            truth, guess = (self.people.names[at] for at in (selection.row, selection.column))
            title, steps = f"{counted(len(pairs), 'image')} of {truth} taken for {guess}", []
        else:
            pairs, count = self.mistakes, len(tested)
            how = (
                f"The PCA saw only each person's first {self.settings.train_per_person}"
                if self.settings.train_per_person
                else f"Each of {len(self.trial.folds)} folds is tested with a PCA fitted to the others"
            )
            title = f"Accuracy {self.accuracy:.1%}"
            steps = [
                step(
                    f"{how}. An image takes the name of its nearest training image",
                    rf"\frac{{{count - len(pairs)}}}{{{count}}} = {number(self.accuracy)}",
                )
            ]
        return Explanation(
            title, steps, ("image", "nearest"), LazyRows(len(pairs), lambda at: [names[i] for i in pairs[at]])
        )
