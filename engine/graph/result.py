"""Ranks and clusters, and the figures that show them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize, pad

from ..checks import Check
from ..clouds import Cloud, Colouring, colouring_of
from ..devices import to_host
from ..explanation import Explanation, Selection, counted
from ..figures import Chart, Figure, Guide, listing, series
from ..labelled import Labelled
from ..matrix import Matrix
from ..preview import Preview
from ..progress import Progress, silent
from ..readers.edges import EdgeList
from ..readers.words import Array
from ..result import Result
from ..runs import Run
from ..settings import FormHints
from ..sheets import Sheet
from . import spectral
from .drawing import Drawing
from .explain import explain_chance, explain_cluster, explain_eigenvalue, explain_rank, explain_start
from .layout import ForceLayout
from .power import PowerIteration
from .ranks import Ranks, Shift
from .settings import GraphSettings
from .spectral import Clusters
from .transitions import Rules
from .verify import rank_check

_TABLE_SETTINGS = {"header", "adjacency", "source_column", "target_column", "decimal", "sheet"}
_TOP = 10
_SETTLED = 0.01


@dataclass(frozen=True)
class GraphResult(Result):
    settings: GraphSettings
    edges: EdgeList
    rules: Rules
    ranks: Ranks
    clusters: Clusters | None = None
    drawing: Drawing | None = None
    points: Array | None = None  # of a finished layout, when one was asked for with no window
    shift: Shift | None = None
    matrix: tuple[Matrix, Array] | None = None  # and the node of each row
    subject: str = ""
    joining: Mapping[str, Any] = field(default_factory=dict)  # how a matrix became this graph

    @property
    def rank(self) -> Tensor:
        return self.ranks.values

    @property
    def device(self) -> torch.device:
        return self.rank.device

    @property
    def caption(self) -> str:
        kind = f"{'' if self.rules.directed else 'un'}directed, {'un' if self.edges.weights is None else ''}weighted"
        stop = "" if self.settings.steps is None else f" · after {counted(self.settings.steps, 'step')}"
        size = f"{counted(len(self.rank), 'node')} · {counted(len(self.edges.sources), 'edge')}"
        return f"{self.subject}{size} · {kind}{stop}"

    @property
    def notes(self) -> Sequence[str]:
        apart = len(self.rank) - len(self.clusters.spectrum.nodes) if self.clusters else 0
        return (
            *self.edges.notes,
            *[f"In no cluster: {counted(apart, 'node')} of disconnected pieces that are small, or more than k."]
            * bool(apart),
        )

    @property
    def preview(self) -> Preview | None:
        return self.edges.preview

    def summary(self) -> dict[str, Any]:
        ranks, nodes = self.rank.topk(min(_TOP, len(self.rank)))
        top = []
        for node, rank in zip(nodes.tolist(), ranks.tolist(), strict=True):
            label = {"label": self.edges.labels[node]} if "label" in self.edges.attributes else {}
            top.append({"node": self.edges.names[node], **label, "pagerank": rank})
        summary = {
            "nodes": len(self.rank),
            "edges": len(self.edges.sources),
            "directed": self.rules.directed,
            "weighted": self.edges.weights is not None,
            "top": top,
        }
        if clusters := self.clusters:
            summary["cluster_sizes"] = clusters.labels[clusters.labels >= 0].bincount().tolist()
            summary["eigenvalues"] = clusters.spectrum.values[: len(clusters.centres)].tolist()
        return summary

    def facts(self) -> dict[str, Any]:
        facts = {
            "even_share": 1 / len(self.rank),
            "restart_chance": 1 - self.settings.damping,
            "restart_nodes": int(self.ranks.surfer.restart.count_nonzero()),
        }
        return facts | ({"settles_at": self._settles_at} if self.settings.topic == "power" else {})

    @cached_property
    def _settles_at(self) -> int:
        """The first step of the power iteration whose residual is under `_SETTLED`."""
        surfer, rank, step = self.ranks.surfer, self.ranks.surfer.after(0), 0
        while torch.dist(following := surfer.step(rank), rank, 1) >= _SETTLED:  # at most 2dᵗ, so this ends
            rank, step = following, step + 1
        return step

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {"nodes": self.edges.names.to_numpy(), "pagerank": to_host(self.rank)}
        arrays |= {"labels": self.edges.labels.to_numpy()} if "label" in self.edges.attributes else {}
        arrays |= {"cluster": to_host(self.clusters.labels)} if self.clusters else {}
        return arrays | ({} if self.points is None else {"layout": self.points})

    def checks(self, progress: Progress = silent) -> list[Check]:
        checks = [rank_check(self.edges, self.rules, self.ranks, self.settings.steps, progress)]
        if self.clusters:
            method = "‖Lv − λv‖ for each eigenvector used, in float64 from the graph's weights."
            checks.append(Check("Lv = λv", method, self.clusters.spectrum.residual(), spectral.TOLERANCE))
        return checks

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        surfer, labels, topic = self.ranks.surfer, self.edges.labels, self.settings.topic
        if selection and selection.item == "matrix" and self.matrix:
            target, source = self.matrix[1][[selection.row, selection.column]].tolist()
            unit = 1.0 if self.edges.weights is None else float(self.edges.weights.max(initial=0))
            return explain_chance(surfer.walk, unit, labels, source, target)
        if self.clusters and topic == "clusters":
            if selection and selection.item == "node":
                return explain_cluster(self.clusters, labels[selection.row], selection.row)
            return explain_eigenvalue(self.clusters, selection.row if selection else len(self.clusters.centres) - 1)
        node = int(self.rank.argmax()) if selection is None else selection.row
        steps = step if topic == "power" else self.settings.steps
        if steps is None:
            return explain_rank(
                surfer, self.rank, labels, node, f"{labels[node]}: place {self.ranks.places[node]:,} of {len(labels):,}"
            )
        if steps == 0:
            return explain_start(labels[node], len(labels))
        return explain_rank(surfer, surfer.after(steps - 1), labels, node, f"{labels[node]} at step {steps:,}")

    def holds(self, selection: Selection) -> bool:
        if selection.item == "spectrum":
            return (
                self.settings.topic == "clusters"
                and self.clusters is not None
                and selection.row < len(self.clusters.spectrum.values)
            )
        return (selection.item == "node" or (selection.item == "matrix" and self.matrix is not None)) and max(
            selection.row, selection.column
        ) < len(self.rank)

    def hints(self) -> FormHints:
        settings, edges = self.settings, self.edges
        automatic = asdict(edges.understood) | {
            "directed": self.rules.directed,
            "view": settings.topic,
            "colour": self._colour,
            **self.joining,
        }
        automatic |= {"clusters": len(self.clusters.centres)} if self.clusters else {}
        if self.drawing:
            automatic["positions"] = "forces" if isinstance(self.drawing.placing, ForceLayout) else "file"
        unused = set() if edges.preview else set(_TABLE_SETTINGS)
        unused |= {"neighbours", "metric"} - set(self.joining)
        unused |= {"layout"} if self.drawing and self.points is None else set()
        unused |= {"loops"} if self.rules.directed and edges.two_way is None else set()
        unused |= set() if self.clusters else {"clusters"}
        unused |= {"steps"} if settings.topic != "power" and settings.steps is None else set()
        colours = [
            "rank",
            "cluster",
            "fiedler",
            *["change"] * bool(self.shift),
            *(title for title in edges.attributes if title != "label"),
        ]
        highest = dict.fromkeys(("clusters", "neighbours"), min(40, len(self.rank)))
        return FormHints(automatic, highest, frozenset(unused), {"colour": colours})

    def sendable(self) -> Sequence[Labelled]:
        walk, labels, size = self.ranks.surfer.walk, self.edges.labels, len(self.rank)

        def adjacency(progress: Progress) -> Any:
            unit = 1.0 if self.edges.weights is None else self.edges.weights.max(initial=0)
            return (walk.on_host * (unit * to_host(walk.out_weight))).T.tocsr()

        return [Labelled("Adjacency matrix", (size, size), adjacency, labels, labels, is_sparse=True, is_signed=False)]

    def runs(self) -> Sequence[Run]:
        layout = [self.drawing.placing] if self.drawing and isinstance(self.drawing.placing, ForceLayout) else []
        return [self.power, *layout] if self.settings.topic == "power" else layout

    @property
    def power(self) -> PowerIteration:
        return PowerIteration(self.ranks.surfer, self.settings.steps)

    @property
    def rule_rows(self) -> list[tuple[str, str]]:
        settings, edges, walk = self.settings, self.edges, self.ranks.surfer.walk
        way = "each edge runs one way" if self.rules.directed else "each edge runs both ways"
        if self.rules.directed and self.rules.keeps_mixed and edges.two_way is not None:
            way = f"mixed: {int(edges.two_way.sum()):,} run both ways"
        loops, restarts = int((edges.sources == edges.targets).sum()), int(self.ranks.surfer.restart.count_nonzero())
        has_links = to_host(walk.out_weight > 0) | (np.diff(walk.on_host.indptr) > 0)
        return [
            ("Direction", way),
            (
                "Weights",
                "none: each edge counts 1"
                if edges.weights is None
                else f"from {edges.understood.weight_column or 'the file'}",
            ),
            ("Parallel edges", "add up"),
            ("Self-loops", f"{loops:,}; they stay" + f", counted {settings.loops}" * (not self.rules.directed)),
            ("No out-links", f"{len(walk.stranded):,}; they restart"),
            ("Isolated nodes", f"{int((~has_links).sum()):,}; they count"),
            ("Restarts", f"chance {1 - settings.damping:.2g}, to {counted(restarts, 'node')}"),
        ]

    @cached_property
    def colouring(self) -> Colouring:
        name, clusters, size = self._colour, self.clusters, len(self.rank)
        if name == "cluster" and clusters:
            return Colouring("cluster", to_host(clusters.labels), list(map(str, range(len(clusters.centres)))))
        if name == "fiedler" and clusters:
            return Colouring("Fiedler value", self._fiedler)
        if name == "change" and self.shift:
            return Colouring("change in rank", self.shift.ranks)
        if name in self.edges.attributes:
            return colouring_of(name, self.edges.attributes[name])
        top = min(_TOP, 1 + size // 8)
        return Colouring("place", (self.ranks.places <= top).astype(np.int32), ["the rest", f"top {top}"])

    @cached_property
    def sheet(self) -> Sheet:
        links = self.ranks.surfer.walk.on_host
        columns: dict[str, Any] = {"place": self.ranks.places, "node": self.edges.labels}
        columns |= {"id": self.edges.names} if "label" in self.edges.attributes else {}
        columns |= {"PageRank": to_host(self.rank)} | (
            {"moved": self.shift.places} if self.shift else {"in": np.diff(links.indptr)}
        )
        return Sheet(columns | ({"cluster": to_host(self.clusters.labels)} if self.clusters else {}), self.ranks.order)

    @cached_property
    def embedding(self) -> Cloud | None:
        """The points that k-means sees, along three of their axes. Nodes in no cluster sit at the centre."""
        if not self.clusters:
            return None
        spectrum = self.clusters.spectrum
        units = normalize(spectrum.vectors[:, : max(len(self.clusters.centres), 4)], eps=1e-30)[:, 1:4]
        points = units.new_zeros(len(self.rank), 3).index_copy_(0, spectrum.nodes, pad(units, (0, 3 - units.shape[1])))
        return Cloud(
            to_host(points / points.norm(dim=1).max()),
            self.edges.labels,
            self.ranks.order,
            self.colouring,
            axes=("v₁", "v₂", "v₃"),
        )

    def figures(self, selection: Selection | None = None) -> dict[str, Figure]:
        figures = dict(self._figures)
        if self.settings.topic == "ranks":
            rank, order = to_host(self.rank), self.ranks.order
            places = np.unique(
                np.geomspace(1, max(int(np.count_nonzero(rank)), 1), 400).round().astype(int)
            )  # the curve only falls
            is_marked = selection is not None and selection.item == "node" and rank[selection.row] > 0
            marker = (self.ranks.places[selection.row], rank[selection.row]) if selection and is_marked else None
            figures["falloff"] = Chart(
                "place",
                "PageRank",
                [series("", places, rank[order[places - 1]])],
                log_x=True,
                log_y=True,
                marker=marker,
            )
        return figures

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        figures: dict[str, Figure] = {"matrix": self.matrix[0]} if self.matrix else {}
        if not (self.clusters and self.settings.topic == "clusters"):
            return figures | {"rules": listing(("matter", "rule"), self.rule_rows)}
        values, count = self.clusters.spectrum.values, len(self.clusters.centres)
        lines = (
            series("used", None, values[:count], "dots"),
            series("not used", range(count, len(values)), values[count:], "rings"),
        )
        figures["spectrum"] = Chart("index", "eigenvalue of L", lines, [Guide(f"k = {count}", "x", count - 0.5)])
        fiedler = np.sort(self._fiedler[np.isfinite(self._fiedler)])
        some = np.unique(np.linspace(0, len(fiedler) - 1, 800).astype(int))  # the curve only rises
        figures["fiedler"] = Chart("nodes, sorted", "Fiedler value", [series("", some, fiedler[some])])
        return figures | {"members": self._members(to_host(self.clusters.labels), count)}

    def _members(self, labels: Array, count: int) -> Figure:
        """Each cluster's size and top node, and how it matches the classes that colour the drawing."""
        order, colouring = self.ranks.order, self.colouring
        classes = colouring.classes if self._colour in self.edges.attributes else None
        rows = []
        for cluster in range(count):
            if len(members := order[labels[order] == cluster]):
                row: list[Any] = [cluster, len(members), self.edges.labels[int(members[0])]]
                if classes:
                    counts = np.bincount(colouring.values[members] + 1, minlength=2)[1:]
                    row[2] = f"{classes[int(counts.argmax())]}: {counts.max() / len(members):.0%}"
                rows.append(row)
        last = f"{colouring.title}; NMI {spectral.agreement(labels, colouring.values):.3f}" if classes else "top node"
        return listing(("cluster", "nodes", last), rows)

    @property
    def _colour(self) -> str:
        return self.settings.colour or (
            "cluster"
            if self.settings.topic == "clusters"
            else "change"
            if self.shift and self.settings.topic == "ranks"
            else "rank"
        )

    @cached_property
    def _fiedler(self) -> Array:
        assert self.clusters
        spectrum, values = self.clusters.spectrum, np.full(len(self.rank), np.nan)
        values[to_host(spectrum.nodes)] = to_host(spectrum.vectors[:, 1])
        return values
