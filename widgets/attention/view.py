"""One map in several forms, the matrices behind it, and all the other heads."""

import time
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from eigenscope.engine.attention.lab import AttentionResult
from eigenscope.engine.attention.survey import Profile, profile_layer
from eigenscope.engine.devices import to_host
from eigenscope.engine.explanation import Selection
from eigenscope.engine.progress import Progress
from eigenscope.engine.transformer.head import Head

from ..heatmap import Heatmap
from ..jobs import Jobs
from ..lab_view import Edit, LabView, Panel, beside, stacked
from ..table import Table
from .experiments import Experiments
from .heads import HeadGrid
from .lines import Lines
from .patches import PatchOverlay
from .running_text import RunningText

_HEATMAPS = {
    "weights": ("Weights", "Weights = softmax(scores + mask)"),
    "scores": ("Scores", "Scores = QKᵀ/√d"),
    "output": ("Output", "Output = weights · V"),
    "x": ("X", "X, the input"),
    "q": ("Q", "Q, the queries"),
    "k": ("K", "K, the keys"),
    "v": ("V", "V, the values"),
}


class View(LabView):
    settings_share = 0.44

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._result: AttentionResult | None = None
        self._surveyed: tuple[object, ...] = ()
        self._predicted: tuple[object, ...] = ()
        self.heatmaps = {name: Heatmap(jobs) for name in _HEATMAPS}
        self.heads, self.lines, self.patches = HeadGrid(), Lines(), PatchOverlay()
        self.text, self.loss, self.next_tokens, self.experiments = (
            RunningText(),
            RunningText(),
            Table(),
            Experiments(jobs),
        )
        for name, heatmap in self.heatmaps.items():
            heatmap.picked.connect(partial(self._on_cell, name))
            heatmap.failed.connect(self.failed)
        for panel in (self.lines, self.patches, self.text, self.loss):
            panel.picked.connect(self._on_query)
        for panel in (self.text, self.loss):
            panel.spanned.connect(self._on_span)
        self.heads.sheet.picked.connect(self._on_head)

        weights, scores, output, x, q, k, v = (
            Panel(name, title, self.heatmaps[name], tab) for name, (tab, title) in _HEATMAPS.items()
        )
        heads = Panel("heads", "All heads", self.heads)
        lines = Panel("lines", "Lines between tokens", self.lines, "Lines")
        image = Panel("image", "Attention over the image", self.patches, "Image")
        text = Panel("text", "Attention along the text", self.text, "Text")
        loss = Panel("loss", "Loss along the text", self.loss, "Loss")
        following = Panel("next", "The next token", self.next_tokens, "Next")
        why = Panel("why", "Why √d, and why mask first", self.experiments, "Why √d")
        top = beside(
            ([weights, lines, text, why, heads, image, loss, following], 0.56),
            (stacked((scores, 0.55), (output, 0.45)), 0.44),
        )
        self.arrangement = stacked((top, 0.7), (beside(*((panel, 1) for panel in (x, q, k, v))), 0.3))
        left = stacked(([weights, image, lines, scores, why], 0.76), ([text, loss], 0.24))
        self.alternatives = {
            "model": beside((left, 0.58), (stacked((heads, 0.64), ([following, q, k, v, x, output], 0.36)), 0.42))
        }

    def display(self, result: AttentionResult, selection: Selection | None) -> None:
        capture, matrices, (queries, keys) = result.capture, result.matrices, result.axes
        is_example, is_new = capture.kind == "example", self._result is None or self._result.capture is not capture
        is_switched_off = result.settings.head_off and not (self._result and self._result.settings.head_off)
        is_new_kind = not (self._result and self._result.capture.predicts)
        self._result = result
        self.arranged.emit("" if is_example else "model")
        offers = {
            **{name: name in matrices for name in _HEATMAPS},
            "image": capture.patches is not None,
            "text": capture.patches is None,
            "loss": capture.predicts,
            "next": capture.predicts,
            "why": is_example and isinstance(result.map, Head),
        }
        for name, is_offered in offers.items():
            self.offered.emit(name, is_offered)
        if is_new and capture.patches:
            self.raised.emit("image")
        if is_switched_off or (is_new_kind and capture.predicts):
            self.raised.emit("next")
        for name, matrix in matrices.items():
            self.heatmaps[name].set_matrix(matrix)
            self._mark(name, selection)

        chosen = selection.row if selection and selection.item not in ("k", "v") else None
        query = result.telling_query if chosen is None else chosen
        row = to_host(result.map.weights(slice(query, query + 1)))[0]
        self.heads.choose(result.index, result.settings.head)
        self.lines.display(matrices["weights"], chosen)
        self.text.display(
            keys.labels,
            row,
            f"Query {query:,} “{queries.labels[query]}”",
            query if queries is keys else None,
            result.span,
        )
        if capture.patches:
            self.patches.display(capture.patches, row, query, queries.labels[query])
        if is_example and isinstance(result.map, Head):
            self.experiments.display(result.map, (len(queries) - 1) // 2 if chosen is None else chosen)
        if is_new:
            self.loss.display((), np.empty(0), "Running the rest of the model…", None, None)
            self.next_tokens.set_rows((), 0, lambda row: ())
        survey = (capture, result.stack, result.span)
        if survey != self._surveyed and self.heads.isVisible():
            self.heads.start(
                capture.indices(result.stack), len(result.layer), bool(result.span), survey[:2] == self._surveyed[:2]
            )
            self._surveyed = survey
            self._survey(result, 0)

    def main_widget(self, result: AttentionResult) -> QWidget:
        return self.patches if result.capture.patches else self.heatmaps["weights"]

    def completed(self, changes: dict[str, Any]) -> dict[str, Any]:
        """A span belongs to its tokens, and the slider passes over layers that a capture lacks."""
        if changes.keys() & {"text", "second_text", "read_as", "example", "attention"}:
            return {**changes, "span": None, **({"layer": None, "head": 0} if "attention" in changes else {})}
        if self._result and self._result.capture.kind == "capture" and (wanted := changes.get("layer")) is not None:
            saved = self._result.capture.indices(self._result.stack)
            if wanted >= self._result.index:
                return {"layer": min((index for index in saved if index >= wanted), default=saved[-1])}
            return {"layer": max((index for index in saved if index <= wanted), default=saved[0])}
        return changes

    def display_at_rest(self, result: AttentionResult) -> None:
        capture, settings = result.capture, result.settings
        prediction = (capture, settings.head_off and (result.stack, result.index, settings.head))
        if capture.predicts and prediction != self._predicted:
            self._predicted = prediction
            self.jobs.submit("prediction", result.next_tokens, partial(self._show_prediction, result), self.failed.emit)

    def _survey(self, result: AttentionResult, done: int) -> None:
        """A layer a job, so that thumbnails fill in as they come."""
        layers, survey = result.capture.indices(result.stack), self._surveyed
        self.heads.report(done if done < len(layers) else None)

        def work(progress: Progress) -> list[Profile]:
            while self.heatmaps["weights"].is_fetching:  # the map comes first
                progress("Waiting", None)
                time.sleep(0.01)
            result.capture.complete(progress)
            return profile_layer(result.capture, result.stack, layers[done], result.span, progress)

        def show(profiles: list[Profile]) -> None:
            if survey is self._surveyed:
                self.heads.add(profiles)
                self._survey(result, done + 1)

        if done < len(layers):
            self.jobs.submit("survey", work, show, self.failed.emit)

    def _show_prediction(self, result: AttentionResult, rows: list[tuple[Any, ...]]) -> None:
        capture = result.capture
        headers = (
            "decoder's next" if capture.decoder_tokens else "token",
            "chance",
            f"without L{result.index}H{result.settings.head}",
        )
        self.next_tokens.set_rows(headers[: len(rows[0])], len(rows), rows.__getitem__)
        assert capture.prediction
        losses = to_host(capture.prediction.losses)
        legend = f"Loss in nats, mean {losses[1:].mean():.3g}" if len(losses) > 1 else "One token has no loss"
        legend += " · of the decoder's text" * (capture.decoder_tokens is not None)
        self.loss.display((capture.decoder_tokens or capture.tokens).labels, losses, legend, None, None)

    def _mark(self, name: str, selection: Selection | None) -> None:
        """The selected cell, and in other matrices the row or column that it is made from."""
        assert self._result
        heatmap, (rows, columns) = self.heatmaps[name], self._result.matrices[name].shape
        if selection is None:
            heatmap.mark(None)
        elif name == selection.item or {name, selection.item} == {"weights", "scores"}:
            heatmap.mark(selection.row, selection.column)
        elif selection.item in ("weights", "scores"):
            heatmap.mark(selection.column if name in ("k", "v") else selection.row, columns=columns)
        elif (selection.item, name) == ("output", "v"):
            heatmap.mark(0, selection.column, rows=rows)
        elif (selection.item, name) in (("output", "weights"), ("query", "weights"), ("q", "x")):
            heatmap.mark(selection.row, columns=columns)
        else:
            heatmap.mark(None)

    def _on_cell(self, name: str, row: int, column: int) -> None:
        self.selected.emit(Selection(name, row, column))

    def _on_query(self, token: int) -> None:
        is_a_key = self.sender() is self.text and self._result and self._result.stack == "cross"
        self.selected.emit(Selection("k" if is_a_key else "query", token))

    def _on_span(self, first: int, last: int) -> None:
        self.edited.emit(Edit({"span": (first, last)}))

    def _on_head(self, layer: int, head: int) -> None:
        self.edited.emit(Edit({"layer": layer, "head": head, "show": "head"}))
