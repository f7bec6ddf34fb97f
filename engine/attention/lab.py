"""From a model and its input, or from saved tensors, to one map and the matrices behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize, scaled_dot_product_attention

from ..checks import Check
from ..context import Context
from ..devices import CPU, require_memory, to_host
from ..errors import InputError, blaming
from ..explanation import Explanation, Selection, counted
from ..formats import is_tensor_file
from ..labelled import Labelled
from ..matrix import Axis, Matrix, dense, limits_of
from ..progress import Progress, silent
from ..prompts import Tokens, image_prompt, text_prompt
from ..result import Result, relative_error
from ..settings import FormHints, require_index
from ..sources import Source
from ..transformer.capture import Capture, Layer, StoredLayer, probes
from ..transformer.head import EVERY, Head, Map, MeanMap, bands
from ..transformer.stacks import Stack
from .explain import Scene, explain
from .files import open_file, open_matrix, save_capture
from .sample import seeded_example
from .settings import AttentionSettings
from .survey import profile, rollout, shared_ids

_WHAT_IF = {"divide_by", "temperature", "similarity", "masking"}
_OF_A_MODEL = {"read_as", "second_text", "dtype", "past_context", "head_off", "image"}


@dataclass(frozen=True)
class AttentionResult(Result):
    capture: Capture
    settings: AttentionSettings
    stack: Stack
    index: int
    layer: Layer | StoredLayer
    map: Map
    is_drawn: bool  # in the window the text stays on from the last source, unseen

    @property
    def device(self) -> torch.device:
        return self.layer.device

    @property
    def axes(self) -> tuple[Tokens, Tokens]:
        return self.capture.axes(self.stack)

    @property
    def span(self) -> range | None:
        first, last = self.settings.span or (0, -1)
        return range(int(first), int(last) + 1) or None

    @property
    def telling_query(self) -> int:
        """The one shown while none is selected: an image's class token, or a text's last."""
        return 0 if self.capture.patches else self.map.shape[0] - 1

    @property
    def is_altered(self) -> bool:
        return any(not self.settings.is_default(name) for name in _WHAT_IF)

    @property
    def caption(self) -> str:
        kind = "Seeded weights, not trained · " if self.capture.kind == "example" else ""
        shape = f"{counted(self.capture.counts[self.stack], 'layer')} of {counted(len(self.layer), 'head')}"
        if (saved := len(self.capture.indices(self.stack))) < self.capture.counts[self.stack]:
            shape += f", {saved} saved"
        altered = " · what if: not the model's own map" if self.is_altered else ""
        return f"{kind}{counted(len(self.axes[1]), 'token')} · {shape}{altered}"

    @property
    def notes(self) -> Sequence[str]:
        has_text = not self.settings.is_default("text")
        is_ignored = has_text and self.capture.kind in ("capture", "tensors") and not self.is_drawn
        return (*self.capture.notes, *["The text is not used: this file has its own tokens."] * is_ignored)

    @cached_property
    def matrices(self) -> dict[str, Matrix]:
        head, (queries, keys) = (
            self.map,
            (Axis(title, len(t), t.labels) for title, t in zip(("query", "key"), self.axes, strict=True)),
        )
        power = 1.0 if keys.size <= 32 else 0.5 if keys.size <= 512 else 1 / 3  # long rows share out thinly
        weights = partial(head.weights, masked=torch.nan)
        matrices = {"weights": Matrix("weights", queries, keys, weights, (0.0, 1.0), "weight", power=power)}
        if not (isinstance(head, Head) and isinstance(self.layer, Layer)):
            return matrices
        some = slice(None, None, -(-queries.size // 64))  # enough rows to set a colour scale
        reach = limits_of(head.scores(some, masked=0))[1]
        matrices["scores"] = Matrix(
            "scores", queries, keys, partial(head.scores, masked=torch.nan), (-reach, reach), "score"
        )
        x = self.layer.projections["q"].x if "q" in self.layer.projections else None
        for name, values, tokens in (
            ("x", x, queries),
            ("q", head.q, queries),
            ("k", head.k, keys),
            ("v", head.v, keys),
        ):
            if values is not None:
                matrices[name] = dense(name, values, replace(tokens, title="token"), Axis("dimension", values.shape[1]))
        if (v := head.v) is not None:

            def output(rows: slice, columns: slice) -> Tensor:
                return torch.cat([head.weights(band) @ v[:, columns] for band in bands(head.shape, rows)])

            reach = limits_of(output(slice(-32, None), EVERY) if queries.size > 32 else output(EVERY, EVERY))[1]
            matrices["output"] = Matrix("output", matrices["q"].rows, matrices["v"].columns, output, (-reach, reach))
        return matrices

    def next_tokens(self, progress: Progress = silent) -> list[tuple[Any, ...]]:
        """The likeliest next tokens and their chances; with `head_off`, also their chances without this head."""
        if self.settings.head_off and (without := getattr(self.capture, "chances_without", None)):
            return list(without(self.stack, self.index, self.settings.head, progress))
        self.capture.complete(progress)
        prediction = self.capture.prediction
        return list(zip(prediction.next_tokens, prediction.next_chances, strict=True)) if prediction else []

    def save(self, path: Path, progress: Progress = silent) -> None:
        save_capture(self.capture, self.settings.capture_layers, path, progress)

    def summary(self) -> dict[str, Any]:
        queries, keys = self.axes
        summary = {"tokens": keys.labels, "layers": self.capture.counts[self.stack], "heads": len(self.layer)}
        summary |= {} if queries is keys else {"query_tokens": queries.labels}
        if self.span:
            summary["scores"] = profile(self.map, shared_ids(self.capture, self.stack, self.device), self.span, silent)[
                1
            ]
        if self.settings.head_off:
            summary["next_tokens"] = [
                dict(zip(("token", "chance", "head_off"), row, strict=False)) for row in self.next_tokens()
            ]
        return summary

    def facts(self) -> dict[str, Any]:
        """Of the telling query."""
        (queries, keys), row = self.axes, self.telling_query
        weights = self.map.weights(slice(row, row + 1))[0]
        return {
            "query": queries.labels[row],
            "top_key": keys.labels[int(weights.argmax())],
            "top_weight": float(weights.max()),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        queries, keys = self.map.shape
        require_memory(4 * queries * keys, CPU, f"the whole map of {keys:,} tokens")
        weights = np.empty((queries, keys), np.float32)
        for rows in bands(self.map.shape):
            weights[rows] = to_host(self.map.weights(rows))
        return {"token_ids": np.array(self.axes[1].ids), "tokens": np.array(self.axes[1].labels), "weights": weights}

    def checks(self, progress: Progress = silent) -> list[Check]:
        """Of the model's own head, whatever is being tried on it."""
        if not isinstance(self.layer, Layer):
            return []
        head, rows = self.layer.head(self.settings.head), probes(self.map.shape[0])
        values = head.k if head.v is None else head.v
        mask = head.mask.of_rows(rows) if head.mask else None
        head = replace(head, q=head.q[rows], mask=mask, bias=None if head.bias is None else head.bias[rows])
        ours = torch.cat([head.weights(band) @ values for band in bands(head.shape)])
        if self.layer.output is None:
            allowed = ~mask.hidden(EVERY, range(len(head.k))) if mask else None
            theirs = scaled_dot_product_attention(head.q[None, None], head.k[None, None], values[None, None], allowed)[
                0, 0
            ]
            claim, source = "matches fused attention", "torch's fused attention"
        else:
            theirs, claim, source = (
                self.layer.output[self.settings.head].float(),
                "matches the model",
                "the model's own attention",
            )
        method = f"Our weights times V, for {len(ours):,} queries, against the output of {source}."
        return [Check(claim, method, relative_error(ours, theirs), max(1e-4, 8 * torch.finfo(self.layer.q.dtype).eps))]

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        if selection is None or selection.item == "query":
            row = selection.row if selection else self.telling_query
            selection = Selection("weights", row, int(self.map.weights(slice(row, row + 1)).argmax()))
        return explain(Scene(self.settings, self.layer, self.map, *self.axes), selection)

    def holds(self, selection: Selection) -> bool:
        matrix = self.matrices.get("weights" if selection.item == "query" else selection.item)
        return matrix is not None and selection.row < matrix.rows.size and selection.column < matrix.columns.size

    def hints(self) -> FormHints:
        capture, kind = self.capture, self.capture.kind
        unused = {"example": _OF_A_MODEL, "model": {"image"}}.get(kind, {*_OF_A_MODEL, "text"})
        if kind == "model" and capture.patches:
            unused = {"text", "read_as", "second_text", "past_context"}
        reasons = {
            "example": kind != "example",
            "tokens": kind != "tensors",
            "causal": kind != "tensors",
            "capture_layers": kind != "model",
            "attention": len(capture.counts) == 1,
            "head": self.settings.show != "head",
            "head_off": not capture.predicts,
            **dict.fromkeys(_WHAT_IF, isinstance(self.layer, StoredLayer) or self.settings.show == "rollout"),
        }
        unused = unused | {name for name, is_unused in reasons.items() if is_unused}
        automatic = {"layer": self.index, "attention": self.stack if self.stack != "self" else None}
        return FormHints(
            automatic, {"layer": capture.counts[self.stack] - 1, "head": len(self.layer) - 1}, frozenset(unused)
        )


def compute(source: Source, settings: AttentionSettings, context: Context) -> AttentionResult:
    capture = _capture(source, settings, context)
    stack: Stack = settings.attention or next(iter(capture.counts))
    with blaming(source.location or "the example"), context.timed("compute"):
        if stack not in capture.counts or not capture.indices(stack):
            raise InputError(f"there is no {stack} attention here, only {' and '.join(capture.counts)}")
        if settings.head_off and not (capture.kind == "model" and capture.predicts):
            raise InputError("switching a head off needs a model that predicts the next token")
        index = capture.indices(stack)[0] if settings.layer is None else settings.layer
        layer = capture.layer(stack, index, context.progress)
        require_index("head", settings.head, len(layer))
        keys = len(capture.axes(stack)[1])
        if settings.span and not 0 <= settings.span[0] <= settings.span[1] < keys:
            raise InputError(f"a span must run forwards, within tokens 0 to {keys - 1:,}")
    shown: Map
    if settings.show == "rollout":
        shown = context.stage(
            "rollout", (capture, stack, index), "compute", lambda: rollout(capture, stack, index, context.progress)
        )
    elif settings.show == "mean":
        shown = MeanMap([_what_if(layer.head(head), settings) for head in range(len(layer))])
    else:
        shown = _what_if(layer.head(settings.head), settings)
    result = AttentionResult(capture, settings, stack, index, layer, shown, context.pictures)
    if context.pictures:
        _ = result.matrices
    return result


def _what_if(head: Any, settings: AttentionSettings) -> Any:
    if not isinstance(head, Head):
        return head
    scale = {"model": head.scale, "1": 1.0, "d": 1 / head.q.shape[1]}[settings.divide_by]
    if settings.similarity == "cosine":
        head, scale = replace(head, q=normalize(head.q), k=normalize(head.k)), 1.0
    return replace(head, scale=scale, temperature=settings.temperature, masks_after=settings.masking == "after")


def _capture(source: Source, settings: AttentionSettings, context: Context) -> Capture:
    device = context.device
    if source.kind == "sample":
        typed = (settings.text, settings.example)
        return context.stage("pass", (source, typed), "compute", lambda: seeded_example(*typed, device))
    if isinstance(held := source.value, Labelled):
        key = (source, settings.tokens)
        return context.stage("pass", key, "load", lambda: open_matrix(held, settings.tokens, device, context.progress))
    if is_tensor_file(source):
        options = (settings.tokens, settings.causal)
        return context.stage("pass", (source, options), "load", lambda: open_file(source.path, *options, device))

    context.progress("Loading transformers", None)  # takes seconds, so the sample and files go without
    from ..readers.model import load_model
    from ..transformer.recording import Recording

    model = context.stage(
        "model", (source, settings.dtype), "load", lambda: load_model(source, settings.dtype, device, context.progress)
    )
    reads_images = model.network.main_input_name == "pixel_values"
    image = Source.at(settings.image) if reads_images and settings.image else None
    words = (settings.text, settings.read_as, settings.second_text, settings.past_context)
    keeps_all = context.pictures or settings.show == "rollout"

    def record() -> Recording:
        prompt = image_prompt(model, image.path if image else None) if reads_images else text_prompt(model, *words)
        return Recording(model, prompt, keeps_all)

    with blaming(source.location):
        return context.stage("pass", (model, image if reads_images else words, keeps_all), "compute", record)
