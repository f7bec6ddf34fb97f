"""From a model and a text to one head's matrices."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..checks import Check
from ..context import Context
from ..devices import CPU, require_memory, to_host
from ..errors import InputError, blaming
from ..explanation import Explanation, Selection
from ..matrix import Axis, Matrix, dense
from ..models import Model
from ..progress import Progress, silent
from ..result import Result, relative_error
from ..settings import FormHints, require_index
from ..sources import Source
from .explain import explain
from .head import Capture, Head
from .sample import seeded_example
from .settings import AttentionSettings


@dataclass(frozen=True)
class AttentionResult(Result):
    capture: Capture
    settings: AttentionSettings
    head: Head

    @property
    def device(self) -> torch.device:
        return self.head.q.device

    @property
    def heads(self) -> int:
        return len(self.capture.layers[self.settings.layer].q)

    @property
    def caption(self) -> str:
        kind = "Seeded weights, not trained · " if self.capture.x is not None else ""
        shape = f"{len(self.capture.layers)} × {self.heads} heads of width {self.head.q.shape[1]}"
        return f"{kind}{len(self.capture.tokens):,} tokens · {shape}"

    @cached_property
    def matrices(self) -> dict[str, Matrix]:
        head, tokens = self.head, self.capture.tokens
        query, key, token = (Axis(title, len(tokens), tokens) for title in ("query", "key", "token"))
        weights = partial(head.weights, masked=torch.nan)
        scores = partial(head.scores, masked=torch.nan)
        probes = range(len(tokens) - 1, -1, -max(1, len(tokens) // 64))  # enough rows to set a colour scale
        reach = max(float(scores(slice(row, row + 1)).nan_to_num().abs().max()) for row in probes) or 1.0
        power = 1.0 if len(tokens) <= 32 else 0.5 if len(tokens) <= 512 else 1 / 3  # long rows share out thinly
        matrices = {
            "weights": Matrix("weights", query, key, weights, (0.0, 1.0), "weight", power=power),
            "scores": Matrix("scores", query, key, scores, (-reach, reach), "score"),
        }
        for name, values in (
            ("x", self.capture.x),
            ("q", head.q),
            ("k", head.k),
            ("v", head.v),
            ("output", head.output),
        ):
            if values is not None:
                matrices[name] = dense(name, values, token, Axis("dimension", values.shape[1]))
        return matrices

    def summary(self) -> dict[str, Any]:
        return {"tokens": self.capture.tokens, "layers": len(self.capture.layers), "heads": self.heads}

    def arrays(self) -> dict[str, NDArray[Any]]:
        count = len(self.capture.tokens)
        require_memory(8 * count**2, CPU, f"the whole map of {count:,} tokens")
        weights = np.concatenate([to_host(self.head.weights(band)) for band in self.head.bands()])
        return {"token_ids": np.array(self.capture.token_ids), "weights": weights}

    def checks(self, progress: Progress = silent) -> list[Check]:
        mixed = []
        for band in self.head.bands():
            progress("Checking", band.start / len(self.head.q))
            mixed.append(self.head.weights(band) @ self.head.v)
        error = relative_error(torch.cat(mixed), self.head.output)
        tolerance = max(1e-4, 8 * torch.finfo(self.capture.layers[0].q.dtype).eps)
        method = "Our weights times V, for every query, against the output of the model's fused attention."
        return [Check("matches the model", method, error, tolerance)]

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        last = len(self.capture.tokens) - 1
        if selection is None:
            selection = Selection("weights", last, int(self.head.weights(slice(last, last + 1)).argmax()))
        return explain(self.capture, self.head, self.settings.head, selection)

    def holds(self, selection: Selection) -> bool:
        rows, columns = self.matrices[selection.item].shape if selection.item in self.matrices else (0, 0)
        return selection.row < rows and selection.column < columns

    def hints(self) -> FormHints:
        return FormHints(highest={"layer": len(self.capture.layers) - 1, "head": self.heads - 1})


def compute(source: Source, settings: AttentionSettings, context: Context) -> AttentionResult:
    captured = _capture(source, settings.text, context)
    require_index("layer", settings.layer, len(captured.layers))
    layer = captured.layers[settings.layer]
    require_index("head", settings.head, len(layer.q))
    result = AttentionResult(captured, settings, layer.head(settings.head))
    if context.pictures:
        _ = result.matrices
    return result


def _capture(source: Source, text: str, context: Context) -> Capture:
    if source.kind == "sample":
        return context.stage("pass", (source, text), "compute", lambda: seeded_example(text, context.device))

    context.progress("Loading transformers", None)  # takes seconds, so the sample goes without
    from ..readers.model import load_model, read_config
    from .capture import capture, require_supported

    def load() -> Model:
        if source.kind == "memory":
            if not isinstance(source.value, tuple) or len(source.value) != 2:
                raise InputError("the attention lab takes a (model, tokenizer) pair")
            return Model(*source.value)
        config = read_config(source, context.progress)
        with blaming(source.location):
            require_supported(config)
        return load_model(source, config, context.device, context.progress)

    model = context.stage("model", source, "load", load)
    with blaming(source.location):
        return context.stage("pass", (source, text), "compute", lambda: capture(model, text, context.progress))
