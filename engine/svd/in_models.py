"""The SVD at work on a model: the changes that tuning made, and what a truncated weight does to its predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ..errors import InputError
from ..explanation import Explanation, Selection, number, step
from ..figures import Chart, Figure, listing, series
from ..models import Model
from .checkpoints import TOP, Change, Lora, plain_name
from .low_rank import LowRank

_NEXT_TOKENS, _MOST_TOKENS = 10, 1024


@dataclass(frozen=True, eq=False)
class Changes(LowRank):
    layers: Mapping[str, Lora]  # of an adapter, or else
    changes: Sequence[Change]

    @property
    def names(self) -> list[str]:
        return list(self.layers) or [change.name for change in self.changes]

    def summary(self) -> dict[str, Any]:
        layers = [
            {"name": name, "r": len(lora.right), "scale": lora.scale, "singular_values": lora.svd.values.tolist()}
            for name, lora in self.layers.items()
        ]
        return super().summary() | ({"layers": layers} if layers else {"changes": list(map(asdict, self.changes))})

    @cached_property
    def figures(self) -> dict[str, Figure]:
        chosen = self.names.index(self.factored.opened.name)
        if self.layers:
            rows = [
                (n, len(lora.right), lora.scale, lora.svd.energy**0.5, lora.svd.effective_rank)
                for n, lora in self.layers.items()
            ]
            table = listing(("layer", "r", "scale", "‖ΔW‖", "eff. rank"), rows, chosen)
        else:
            table = listing(
                ("tensor", "‖ΔW‖/‖W‖", f"in top {TOP}"), [(c.name, c.moved, c.share) for c in self.changes], chosen
            )
        return {"changes": table, "a": self.factored.figures["a"], "spectrum": self.spectrum()}

    def explain(self, selection: Selection | None) -> Explanation:
        if selection or not (lora := self.layers.get(self.factored.opened.name)):
            return super().explain(selection)
        r = len(lora.right)
        divisor = r if lora.scale == lora.alpha / r else rf"\sqrt{{{r}}}"
        steps = [
            step(
                "The adapter adds",
                rf"\Delta W = \frac{{{number(lora.alpha)}}}{{{divisor}}}\,BA = {number(lora.scale)}\,BA",
            ),
            step(
                f"QR of each factor leaves a {r} × {r} core with the same singular values",
                rf"\sigma_1 = {number(float(lora.svd.values[0]))}",
            ),
            step(
                "Numbers to store", rf"{lora.left.numel() + lora.right.numel()}\text{{ of }}{self.factored.a.numel()}"
            ),
        ]
        return Explanation(self.factored.opened.name, steps)


@dataclass(frozen=True, eq=False)
class Prediction:
    losses: Tensor  # of each token after the first
    chances: Tensor  # of the next token


def predict(model: Model, text: str, substitute: tuple[str, Tensor] | None = None) -> Prediction:
    """The substitute stands in for one pass; the model's own weight is never written."""
    if model.output_layer is None or model.config.is_encoder_decoder:
        raise InputError("this model does not predict the next token of a text, as GPT-2 and Llama do")
    ids, most = (
        model.processor(text, verbose=False)["input_ids"],
        min(model.context_length or _MOST_TOKENS, _MOST_TOKENS),
    )
    if not 2 <= len(ids) <= most:
        raise InputError(f"the text has {len(ids):,} tokens, and 2 to {most:,} are needed")
    network, weights = model.network, {}
    if substitute:
        own = {plain_name(name): (name, weight) for name, weight in network.named_parameters(remove_duplicate=False)}
        name, weight = own.get(plain_name(substitute[0]), ("", None))
        if weight is None or weight.numel() != substitute[1].numel():
            raise InputError(f"the loaded model has no weight {substitute[0]} of its own")
        weights[name] = substitute[1].view_as(weight).to(weight)
    tokens = torch.tensor([ids], device=network.device)
    with model.one_pass():
        logs = (
            torch.func.functional_call(network, weights, (tokens,), {"use_cache": False})
            .logits[0]
            .float()
            .log_softmax(1)
        )
    return Prediction(-logs[:-1].gather(1, tokens[0, 1:, None])[:, 0], logs[-1].exp())


@dataclass(frozen=True, eq=False)
class Truncating(LowRank):
    model: Model
    before: Prediction
    after: Prediction

    @cached_property
    def tokens(self) -> list[tuple[str, float, float]]:
        ids = (
            torch.maximum(self.before.chances, self.after.chances)
            .topk(min(_NEXT_TOKENS, len(self.after.chances)))
            .indices
        )
        return list(
            zip(
                self.model.labels(ids.tolist()),
                self.before.chances[ids].tolist(),
                self.after.chances[ids].tolist(),
                strict=True,
            )
        )

    def summary(self) -> dict[str, Any]:
        tokens = [{"token": token, "before": before, "after": after} for token, before, after in self.tokens]
        return super().summary() | {
            "losses": [float(p.losses.mean()) for p in (self.before, self.after)],
            "next_tokens": tokens,
        }

    @cached_property
    def figures(self) -> dict[str, Figure]:
        places = range(1, len(self.before.losses) + 1)
        lines = [
            series(f"{name}: {float(p.losses.mean()):.3f}", places, p.losses)
            for name, p in (("whole", self.before), ("now", self.after))
        ]
        return {
            "tokens": listing(("next token", "whole", "now"), self.tokens),
            "losses": Chart("token", "loss", lines),
            "spectrum": self.spectrum(),
        }
