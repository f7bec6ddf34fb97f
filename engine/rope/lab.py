"""From a width and base, or a model's config, to turning pairs and their scores."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from ..checks import Check
from ..context import Context
from ..devices import CPU, precise, seeded, to_host
from ..errors import AmbiguousInputError, InputError, blaming
from ..explanation import Explanation, Selection
from ..matrix import Axis, Matrix, limits_of
from ..progress import Progress, silent
from ..result import Result, relative_error
from ..runs import Animation
from ..settings import FormHints, require_index
from ..sources import Source
from .explain import explain_pair, explain_score
from .frequencies import Scheme, inverse_frequencies
from .from_config import layer_type_of, pairing_of, scheme_of
from .rotor import Rotor
from .settings import RopeSettings

_AUTOMATIC_LENGTH = 128
_CURVE_POINTS = 2048


@dataclass(frozen=True)
class RopeResult(Result):
    settings: RopeSettings
    length: int
    scheme: Scheme
    rotor: Rotor
    scores: Matrix
    config: Any  # None without a model

    @property
    def device(self) -> torch.device:
        return self.rotor.q.device

    @property
    def caption(self) -> str:
        scheme, scaling = self.scheme, "no" if self.scheme.rope_type == "default" else self.scheme.rope_type
        return f"{scheme.width // 2} pairs · base {scheme.base:,.10g} · {scaling} scaling · seeded q and k"

    def positions(self, shift: int = 0) -> tuple[int, int]:
        return self.settings.query_position + shift, self.settings.key_position + shift

    @cached_property
    def curve(self) -> tuple[Tensor, Tensor]:
        """Every distance in a window around m − n, and its score."""
        m, n = self.positions()
        centre = 0 if abs(m - n) < _CURVE_POINTS else m - n
        low, high = max(centre - _CURVE_POINTS, 1 - self.length), min(centre + _CURVE_POINTS, self.length - 1)
        distances = torch.arange(low, high + 1, device=self.device)
        return distances, self.rotor.pair_scores(distances).sum(1)

    @property
    def wavelengths(self) -> Tensor:
        return math.tau / self.rotor.frequencies

    def summary(self) -> dict[str, Any]:
        return {
            "rope_type": self.scheme.rope_type,
            "pairing": self.rotor.pairing,
            "attention_factor": float(self.rotor.gain),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"inverse_frequencies": to_host(self.rotor.frequencies)}

    def checks(self, progress: Progress = silent) -> list[Check]:
        places = torch.linspace(0, self.length - 1, min(self.length, 64), device=self.device).long()
        by_distance = self.rotor.pair_scores((places[:, None] - places).flatten()).sum(1)
        error = relative_error(self.rotor.scores(places, places).flatten(), by_distance)
        method = "Dot products of rotated vectors, on a grid over the length, against a formula in m − n alone."
        checks = [Check("depends on m − n alone", method, error, 1e-7)]
        if self.config is not None and self.scheme.rope_type != "default":
            from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

            layer_type = layer_type_of(self.config, self.settings.layer)
            with torch.device(CPU):
                theirs, gain = ROPE_INIT_FUNCTIONS[self.scheme.rope_type](
                    self.config, device=CPU, seq_len=self.length, layer_type=layer_type
                )
            ratios = torch.cat([self.rotor.frequencies.cpu() / theirs, theirs.new_tensor([self.rotor.gain / gain])])
            method = "Each frequency, and the attention factor, against transformers' own."
            checks.append(Check("matches transformers", method, float((ratios - 1).abs().max()), 1e-5))
        return checks

    def explain(self, selection: Selection | None, step: int = 0) -> Explanation:
        if selection and selection.item == "pair":
            return explain_pair(self.rotor, selection.row, *self.positions(step))
        return explain_score(self.rotor, *self.positions(step))

    def holds(self, selection: Selection) -> bool:
        return selection.row < len(self.rotor.frequencies)

    def hints(self) -> FormHints:
        highest = {"query_position": self.length - 1, "key_position": self.length - 1}
        if self.config is not None:
            highest["layer"] = self.config.num_hidden_layers - 1
        unused = frozenset({"layer"} if self.config is None else {"width", "base"})
        return FormHints({"length": self.length, "pairing": self.rotor.pairing}, highest, unused)

    def run(self) -> Animation:
        room = self.length - 1 - max(self.positions())
        return Animation((self.positions(), self.length), "Sliding m and n together", room, 0.08)


def compute(source: Source, settings: RopeSettings, context: Context) -> RopeResult:
    length = settings.length or max(_AUTOMATIC_LENGTH, settings.query_position + 1, settings.key_position + 1)
    settings = settings.changed(  # the starting positions give way to a short length
        **{
            name: min(value, length - 1)
            for name, value in settings
            if name.endswith("_position") and _is_default(name, value)
        }
    )
    require_index("query position", settings.query_position, length)
    require_index("key position", settings.key_position, length)
    config = None
    if source.kind != "sample":
        context.progress("Loading transformers", None)
        from ..readers.model import read_config

        config = context.stage(
            "config", source, "load", lambda: read_config(source, context.progress).get_text_config()
        )
    elif settings.width % 2:
        raise InputError(f"width is {settings.width}, and pairs need an even width")

    def build() -> tuple[Scheme, Rotor, Matrix]:
        scheme = scheme_of(config, settings.layer) if config else Scheme("default", settings.width, settings.base)
        pairing = settings.pairing or (pairing_of(config) if config else "half")
        if pairing is None:
            question = f"which dimensions do {config.model_type if config else ''} models pair? A config does not say"
            raise AmbiguousInputError(question, "pairing", {"i with i + d/2": "half", "2i with 2i + 1": "interleaved"})
        device = precise(context.device)
        frequencies, gain = inverse_frequencies(scheme, length, device)
        q, k = torch.randn(2, scheme.width, generator=seeded(0), dtype=torch.float64, device=CPU).to(device)
        rotor = Rotor(q, q if settings.vectors == "equal" else k, frequencies, gain, pairing)
        return scheme, rotor, _score_matrix(rotor, length)

    key = (source, length, settings.changed(query_position=0, key_position=0))
    with blaming(source.location or "RoPE"):
        scheme, rotor, scores = context.stage("rotor", key, "compute", build)
    result = RopeResult(settings, length, scheme, rotor, scores, config)
    if context.pictures:
        _ = result.curve
    return result


def _is_default(name: str, value: object) -> bool:
    return bool(value == RopeSettings.model_fields[name].default)


def _score_matrix(rotor: Rotor, length: int) -> Matrix:
    def block(rows: slice, columns: slice) -> Tensor:
        m, n = (torch.arange(*side.indices(length), device=rotor.q.device) for side in (rows, columns))
        return rotor.scores(m, n)

    near = min(length, _CURVE_POINTS)
    low, reach = limits_of(rotor.score_at(range(1 - near, near)))
    low = low if near == length else -reach  # farther scores may be negative
    axes = Axis("query position m", length), Axis("key position n", length)
    return Matrix("scores", *axes, block, (low, reach), "score", diagonals=rotor.score_at)
