"""Where each row goes in the picture: along components or axes of the user's own, or by t-SNE."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..checks import Check
from ..clouds import shuffled, within_reach
from ..devices import to_host
from ..errors import InputError
from ..names import Names
from ..neighbours import nearest_rows
from ..pca import Pca, along
from ..progress import Progress
from ..readers.words import Array, is_count
from .search import Space

MOST_TSNE_ROWS = {2: 200_000, 3: 20_000}
_TSNE_INPUTS, _TSNE_STEPS = 50, (250, 500)


@dataclass(frozen=True, eq=False)
class Fit:
    """The PCA of all the rows, or of those that are isolated."""

    x: Tensor
    rows: Array | None
    pca: Pca
    shown: Names
    _checks: dict[int, list[Check]] = field(default_factory=dict)

    @cached_property
    def order(self) -> Array:
        return shuffled(len(self.x))

    def checks(self, k: int, progress: Progress) -> list[Check]:
        """Kept, since most changes leave the fit as it is."""
        if k not in self._checks:
            self._checks[k] = self.pca.checks(self.x, k, progress)
        return self._checks[k]

    def of_all(self, values: Array) -> Array:
        return values if self.rows is None else values[self.rows]

    def places_of(self, rows: list[int]) -> list[int]:
        """Of those rows that are among these."""
        if self.rows is None:
            return rows
        places = self.rows.searchsorted(rows).clip(max=len(self.rows) - 1).tolist()
        return [place for place, row in zip(places, rows, strict=True) if self.rows[place] == row]


@dataclass(frozen=True, eq=False)
class Placing:
    values: Array  # (rows, 2 or 3)
    titles: list[str]
    directions: Tensor | None = None
    is_even: bool = True  # whether the axes share one scale

    @cached_property
    def points(self) -> Array:
        values = self.values if self.is_even else self.values / np.maximum(self.values.std(0), 1e-30)
        return within_reach(values)[0]


def by_axes(fit: Fit, space: Space, axes: list[str | None]) -> Placing:
    directions, titles, ratios = [], [], fit.pca.explained_variance_ratio
    named = {axis.strip() for axis in axes if axis}
    spare = (str(number) for number in range(1, 7) if str(number) not in named)
    for axis in axes:
        text = re.sub(r"(?i)^pc ?", "", (axis or next(spare)).strip())
        if len(ends := [end.strip() for end in re.split("->|→|=>", axis or "")]) == 2 and all(ends):
            start, end = (space.term(word).vector for word in ends)
            if not (end - start).any():
                raise InputError(f"{ends[0]!r} and {ends[1]!r} are the same point, so they make no axis")
            directions.append(normalize(end - start, dim=0))
            titles.append(f"{ends[0][:20]} → {ends[1][:20]}")
        elif is_count(text) and 0 < int(text) <= len(ratios):
            directions.append(fit.pca.components[int(text) - 1])
            titles.append(f"PC{int(text)}: {float(ratios[int(text) - 1]):.1%}")
        elif axis:
            raise InputError(
                f"an axis is a component from 1 to {len(ratios)}, or two labels as in he -> she; not {axis!r}"
            )
        else:
            directions.append(torch.zeros_like(fit.pca.mean))
            titles.append("no variance")
    stacked = torch.stack(directions)
    return Placing(to_host(along(fit.x, fit.pca.mean, stacked)), titles, stacked, not any("→" in t for t in titles))


def by_tsne(fit: Fit, dimensions: int, perplexity: float, progress: Progress) -> Placing:
    """openTSNE, on the exact neighbours within the first components, from a start on the first two or three."""
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    count, most = len(fit.x), MOST_TSNE_ROWS[dimensions]
    if not 5 <= count <= most:
        raise InputError(
            f"t-SNE in {dimensions}D takes 5 to {most:,} rows, and there are {count:,}; isolate some first"
        )
    codes = fit.pca.project(fit.x, _TSNE_INPUTS)
    codes = (codes / codes[:, 0].std()).float()
    perplexity = min(perplexity, (count - 1) / 3)
    neighbours = PrecomputedNeighbors(*nearest_rows(codes, int(3 * perplexity), progress))
    first = np.random.default_rng(0).normal(0, 1e-6, (count, dimensions))
    first[:, : codes.shape[1]] += 1e-4 * to_host(codes[:, :dimensions])
    affinities = PerplexityBasedNN(perplexity=perplexity, knn_index=neighbours, n_jobs=-1)
    method = "fft" if dimensions == 2 and count > 10_000 else "bh"
    points, done = TSNEEmbedding(first, affinities, negative_gradient_method=method, n_jobs=-1, random_state=0), 0
    for steps, exaggeration in zip(_TSNE_STEPS, (12, 1), strict=True):
        for _ in range(steps // 5):  # its own callbacks work out the costly error each time
            progress("t-SNE", done / sum(_TSNE_STEPS))
            points.optimize(5, inplace=True, exaggeration=exaggeration, momentum=0.8)
            done += 5
    values = np.array(points, np.float32)
    return Placing(values - values.mean(0), [])
