"""What every view of a rotation reports: its scheme, pairing and frequencies."""

from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray

from ..checks import Check
from ..devices import CPU, to_host
from ..progress import Progress, silent
from ..result import Result, relative_error
from ..settings import FormHints
from .frequencies import Scheme
from .from_config import layer_type_of
from .rotor import Rotor
from .settings import RopeSettings


@dataclass(frozen=True, eq=False)
class Setup:
    length: int
    scheme: Scheme
    rotor: Rotor
    config: Any  # None without a model


@dataclass(frozen=True)
class RopeResult(Result):
    settings: RopeSettings
    setup: Setup

    @property
    def rotor(self) -> Rotor:
        return self.setup.rotor

    @property
    def device(self) -> torch.device:
        return self.rotor.q.device

    @property
    def caption(self) -> str:
        scheme = self.setup.scheme
        scaling = "no" if scheme.rope_type == "default" else scheme.rope_type
        return f"{scheme.width // 2} pairs · base {scheme.base:,.10g} · {scaling} scaling"

    def summary(self) -> dict[str, Any]:
        return {
            "rope_type": self.setup.scheme.rope_type,
            "pairing": self.rotor.pairing,
            "attention_factor": float(self.rotor.gain),
        }

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"inverse_frequencies": to_host(self.rotor.frequencies)}

    def checks(self, progress: Progress = silent) -> list[Check]:
        length, scheme, config = self.setup.length, self.setup.scheme, self.setup.config
        places = torch.linspace(0, length - 1, min(length, 64), device=self.device).long()
        by_distance = self.rotor.pair_scores((places[:, None] - places).flatten()).sum(1)
        error = relative_error(self.rotor.scores(places, places).flatten(), by_distance)
        method = "Dot products of rotated vectors, on a grid over the length, against a formula in m − n alone."
        checks = [Check("depends on m − n alone", method, error, 1e-7)]
        if config is not None and scheme.rope_type != "default":
            from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

            layer_type = layer_type_of(config, self.settings.layer)
            with torch.device(CPU):
                theirs, gain = ROPE_INIT_FUNCTIONS[scheme.rope_type](
                    config, device=CPU, seq_len=length, layer_type=layer_type
                )
            ratios = torch.cat([self.rotor.frequencies.cpu() / theirs, theirs.new_tensor([self.rotor.gain / gain])])
            method = "Each frequency, and the attention factor, against transformers' own."
            checks.append(Check("matches transformers", method, float((ratios - 1).abs().max()), 1e-5))
        return checks

    def hints(self) -> FormHints:
        length, config = self.setup.length, self.setup.config
        highest = {"query_position": length - 1, "key_position": length - 1}
        if config is not None:
            highest["layer"] = config.num_hidden_layers - 1
        automatic = {"view": self.settings.topic, "length": length, "pairing": self.rotor.pairing}
        return FormHints(automatic, highest, frozenset({"layer"} if config is None else {"width", "base"}))
