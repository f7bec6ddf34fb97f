"""Vectors in their components, a query's neighbours, and the figures that show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from ..checks import Check
from ..clouds import Cloud
from ..devices import to_host
from ..exchange import of_values
from ..explanation import Explanation, Selection, counted
from ..figures import Figure, listing
from ..labelled import Labelled
from ..names import Names
from ..preview import Preview
from ..progress import Progress, silent
from ..readers.words import Array
from ..result import Result
from ..settings import FormHints
from ..sheets import Sheet
from .explain import explain_component, explain_cosine, lookup_steps
from .placing import Fit, Placing
from .search import Found, Space
from .settings import EmbeddingsSettings
from .similarity import Comparison
from .structure import Structure
from .texts import SENTENCE_MODELS
from .vectors import Vectors

_OF_SOME_SOURCES = {"read_as", "tensor", "sheet", "header", "columns", "label_column", "decimal", "embedder", "rank"}
_CHECKED_COMPONENTS = 10


@dataclass(frozen=True)
class Pictures:
    colour: str
    colours: list[str]  # that could be chosen
    cloud: Cloud | None
    sheet: Sheet


@dataclass(frozen=True)
class EmbeddingsResult(Result):
    settings: EmbeddingsSettings
    space: Space
    fit: Fit
    placing: Placing
    query: str | None
    found: Found | None
    lasso: Array | None
    comparison: Comparison | str | None
    structure: Structure | None
    pictures: Pictures | None = None

    @property
    def vectors(self) -> Vectors:
        return self.space.vectors

    @property
    def device(self) -> torch.device:
        return self.fit.x.device

    @property
    def caption(self) -> str:
        (rows, dimensions), vectors = self.vectors.x.shape, self.vectors
        parts = [counted(rows, vectors.noun), counted(dimensions, "column" if vectors.noun == "row" else "dimension")]
        parts += ["standardised"] * (vectors.raw is not None)
        parts += (
            [f"{dropped:,} left out for missing numbers"] if (dropped := vectors.summary.get("dropped_rows")) else []
        )
        return " · ".join(parts + [f"{len(self.fit.x):,} isolated and refitted"] * (self.fit.rows is not None))

    @property
    def notes(self) -> Sequence[str]:
        zeros = self.space.zero_rows
        if not len(zeros):
            return self.vectors.notes
        example = self.vectors.shown[int(zeros[0])][:40]
        return (*self.vectors.notes, f"A zero vector has no cosine: {counted(len(zeros), 'row')}, such as {example!r}")

    @property
    def preview(self) -> Preview | None:
        return self.vectors.preview

    def neighbours(self, query: str, count: int = 10) -> list[tuple[str, float]]:
        """Labels and cosines for another query, with nothing read or fitted again."""
        return self._listed(self.space.search(query, count))

    def summary(self) -> dict[str, Any]:
        vectors, found = self.vectors, self.found
        summary = {
            "rows": len(vectors.x),
            "dimensions": vectors.x.shape[1],
            "standardized": vectors.raw is not None,
            "neighbours": [{"label": label, "cosine": cosine} for label, cosine in self._listed(found)],
        }
        if found:
            summary["query"] = [
                {
                    "word": term.word,
                    "rows": [vectors.labels[row] for row in term.rows],
                    "also": [vectors.labels[row] for row in term.twins],
                }
                for term in found.terms
            ]
        return summary | dict(vectors.summary)

    def facts(self) -> dict[str, Any]:
        kept = self.fit.pca.explained_variance_ratio.cumsum(0)
        facts: dict[str, Any] = {"kept_by_three": float(kept[:3][-1]), "half_needs": int((kept < 0.5).sum()) + 1}
        found, groups = self.found, self.vectors.attributes.get("group")
        if found and len(found.own_rows) == 1 and isinstance(groups, Names):
            group = groups[found.own_rows[0]]
            facts |= {"group": group, "neighbours_in_group": sum(groups[row] == group for row in found.rows.tolist())}
        if isinstance(self.comparison, Comparison) and (count := len(self.comparison.rows)) > 1:
            units = normalize(self.comparison.rows)  # the square of their sum adds up every cosine
            facts["mean_cosine"] = float(units.sum(0).square().sum() - units.square().sum()) / (count * (count - 1))
        return facts

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {
            "labels": self.fit.of_all(self.vectors.labels.to_numpy()),
            "projection": self.placing.values,
            "explained_variance_ratio": to_host(self.fit.pca.explained_variance_ratio),
            "components": to_host(self.fit.pca.components),
            "mean": to_host(self.fit.pca.mean),
        }
        if isinstance(self.comparison, Comparison):
            arrays["similarity"] = to_host(self.comparison.cosines.whole())
        if self.structure:
            arrays |= {"covariance": to_host(self.structure.covariance), "loadings": to_host(self.structure.loadings)}
        return arrays | ({"vectors": to_host(self.vectors.x)} if self.vectors.noun == "line" else {})

    def checks(self, progress: Progress = silent) -> list[Check]:
        return self.fit.checks(min(_CHECKED_COMPONENTS, max(len(self.fit.pca.components) - 1, 1)), progress)

    def sendable(self) -> Sequence[Labelled]:
        fit, vectors, placing = self.fit, self.vectors, self.placing
        column = vectors.attributes.get(self.pictures.colour if self.pictures else "")
        classes = column if column is None or fit.rows is None else Names(column.array.take(fit.rows))
        labels = vectors.labels if vectors.noun == "token" and fit.rows is None else fit.shown
        rows: dict[str, Any] = {"rows": labels, "classes": classes, "is_signed": True}
        return [
            of_values("Table" if vectors.noun == "row" else "Vectors", fit.x, columns=vectors.columns, **rows),
            of_values("Projection", placing.values, columns=placing.titles or None, **rows),
        ]

    def figures(self, selection: Selection | None = None) -> Mapping[str, Figure]:
        return self._figures

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        item, found, centred = selection.item if selection else "", self.found, self.settings.centred
        if selection and self.structure and item in self.structure.figures:
            return self.structure.explain(selection)
        if selection and item == "similarity" and isinstance(self.comparison, Comparison):
            names, rows = self.comparison.names, self.comparison.rows
            title = f"{names[selection.row][:60]}  ↔  {names[selection.column][:60]}"
            return explain_cosine(title, rows[selection.row], rows[selection.column], centred)
        if found and len(found.rows) and item != "variance" and not self.structure:
            row = int(found.rows[selection.row if selection else 0])
            title, b = (
                f"{(self.query or '')[:60]}  ↔  {self.vectors.shown[row][:60]}",
                self.vectors.x[row] - self.space.origin,
            )
            return explain_cosine(title, found.vector, b, centred, lookup_steps(self.vectors, found.terms))
        return explain_component(self.vectors, self.fit.pca, selection.row if selection else 0)

    def holds(self, selection: Selection) -> bool:
        sizes = {"variance": (len(self.fit.pca.components), 1)}
        sizes |= {"neighbours": (len(self.found.rows), 1)} if self.found and not self.structure else {}
        sizes |= {
            name: shape
            for name, figure in self._figures.items()
            if name != "values" and (shape := getattr(figure, "shape", None))
        }
        rows, columns = sizes.get(selection.item, (0, 0))
        return selection.row < rows and selection.column < columns

    def hints(self) -> FormHints:
        settings, vectors, titles = self.settings, self.vectors, self.placing.titles
        automatic = {
            **vectors.understood,
            "view": settings.topic,
            "query": self.query,
            "standardize": vectors.raw is not None,
            "dimensions": str(self.placing.values.shape[1]),
            **{f"{axis}_axis": title.partition(":")[0] for axis, title in zip("xyz", titles, strict=False)},
        }
        unused = _OF_SOME_SOURCES - set(vectors.understood)
        unused |= {f"{axis}_axis" for axis in "xyz"[len(titles) :]} | ({"perplexity"} if titles else set())
        offers = {"embedder": ["lsa", *SENTENCE_MODELS]}
        if self.pictures:
            automatic["colour"], offers["colour"] = self.pictures.colour, self.pictures.colours
            unused |= {name for name in ("lasso", "isolate") if (getattr(settings, name) or "").startswith("bits:")}
            unused |= {"colour"} if settings.topic == "similarity" else set()
        return FormHints(automatic, {}, frozenset(unused), offers)

    def _listed(self, found: Found | None) -> list[tuple[str, float]]:
        rows = found.rows.tolist() if found else []
        return [(self.vectors.labels[row], float(np.clip(found.cosines[row], -1, 1))) for row in rows if found]

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        vectors, found, chart = self.vectors, self.found, self.fit.pca.chart()
        if self.structure:
            return {**self.structure.figures, "variance": chart}
        figures: dict[str, Figure] = {"neighbours": "Click a point, or type a query."}
        if found:
            rows = [(vectors.shown[row], round(float(found.cosines[row]), 7)) for row in found.rows.tolist()]
            figures["neighbours"] = listing((vectors.noun, "cosine"), rows)
        if isinstance(self.comparison, Comparison):
            return figures | {"similarity": self.comparison.cosines, "values": self.comparison.values(vectors.columns)}
        if self.comparison:
            return figures | dict.fromkeys(("similarity", "values"), self.comparison)
        facts = {
            **vectors.facts,
            "Half the variance": counted(self.fit.pca.enough_for(0.5), "component"),
            "95% of it": counted(self.fit.pca.enough_for(0.95), "component"),
        }
        about = (
            listing(("topic", "σ", "terms"), vectors.topics)
            if vectors.topics
            else listing(("", ""), list(facts.items()))
        )
        return figures | {"variance": chart, "about": about}
