"""Runs a model, keeping Q, K and V while fused attention does the work. A pass goes only as deep as it is asked to."""

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from ..devices import release_freed_memory, require_memory
from ..errors import Cancelled, InputError
from ..models import Model
from ..progress import Progress
from ..prompts import Prompt, Tokens
from ..settings import require_index
from .capture import Capture, Layer, Prediction, Projection, StoredLayer, probes
from .head import Mask, bands
from .stacks import Stack

_NAME = "eigenscope"
_PROJECTIONS = {
    "q": ("q_proj", "query", "q", "q_lin"),
    "k": ("k_proj", "key", "k", "k_lin"),
    "v": ("v_proj", "value", "v", "v_lin"),
}
_NEXT_TOKENS = 12
_LOGIT_ROWS = 256
_LONG_TEXT = 4096  # tokens
_Visitor = Callable[[Any, Tensor, Tensor, Tensor, Tensor | None, dict[str, Any], Tensor], None]
Turn = Callable[[int, Tensor], Tensor]  # a layer's index and its Q or K before rotation, to the same after it
_visitor: ContextVar[tuple[Callable[[Tensor], Tensor], _Visitor] | None] = ContextVar("visitor", default=None)


class _DeepEnough(BaseException):
    pass


class Recording(Capture):
    def __init__(self, model: Model, prompt: Prompt, keeps_all: bool, turn: Turn | None = None) -> None:
        """Without `keeps_all`, the layers on the way to the one asked for are let go.

        With `turn`, the model is told that every token is at position 0, and that function does the rotating.
        """
        super().__init__("model", prompt.tokens, _layer_counts(model.config), {}, prompt.decoder_tokens, prompt.patches)
        self._model, self._prompt, self._keeps_all = model, prompt, keeps_all
        self._turn = turn
        self._is_complete = False
        self._final: Tensor | None = None  # the last token's row before the output layer
        self._running = threading.Lock()
        self._bypasses = InputError(
            f"{model.config.model_type} models bypass transformers' attention interface, so they cannot be shown"
        )
        if not (model.network.is_backend_compatible() or model.network._supports_sdpa):
            raise self._bypasses
        model.newest = prompt

    @property
    def predicts(self) -> bool:
        return self._model.output_layer is not None

    def indices(self, stack: Stack) -> list[int]:
        return list(range(self.counts[stack]))

    def layer(self, stack: Stack, index: int, progress: Progress) -> Layer | StoredLayer:
        require_index("layer", index, self.counts[stack])
        self._ensure(lambda: (stack, index) in self.layers, (stack, index), progress)
        return self.layers[stack, index]

    def complete(self, progress: Progress) -> None:
        self._ensure(lambda: self._is_complete, None, progress)

    def chances_without(
        self, stack: Stack, index: int, head: int, progress: Progress
    ) -> list[tuple[str, float, float]]:
        """The likeliest next tokens, with their chances as the model stands and with one head's output zeroed."""
        self.complete(progress)

        def switch_off(key: tuple[Stack, int], module: Any, output: Tensor, *_: Any) -> None:
            if key == (stack, index):
                output[:, :, head] = 0

        final = self._pass(switch_off, progress)
        assert final is not None
        assert self._final is not None
        with self._model.one_pass(_NAME):
            before, after = self._model.logits(torch.stack([self._final, final[-1]])).softmax(-1)
        ids = torch.maximum(before, after).topk(min(_NEXT_TOKENS, len(before))).indices
        return list(zip(self._model.labels(ids.tolist()), before[ids].tolist(), after[ids].tolist(), strict=True))

    def _ensure(self, is_done: Callable[[], bool], last: tuple[Stack, int] | None, progress: Progress) -> None:
        """Run the model, unless a pass that is already under way gets there first."""
        while not is_done():
            progress("Running the model", len(self.layers) / sum(self.counts.values()))
            if self._running.acquire(timeout=0.01):
                try:
                    if not is_done():
                        self._record(last, progress)
                finally:
                    self._running.release()

    def _record(self, last: tuple[Stack, int] | None, progress: Progress) -> None:
        config, keeps_all = self._model.config, self._keeps_all or last is None
        rows = len(self.tokens) + len(self.decoder_tokens or ())
        kept = sum(self.counts.values()) - len(self.layers) if keeps_all else 1
        needed = rows * config.hidden_size * self._model.network.dtype.itemsize * (4 * kept + 16)
        require_memory(needed, self._model.network.device, f"keeping Q, K and V for {rows:,} tokens")
        inputs: dict[Any, Tensor] = {}
        masks: dict[int, tuple[Tensor, Mask | None, Tensor | None]] = {}

        def keep(key: tuple[Stack, int], module: Any, output: Tensor, *given: Any) -> None:
            if not output.sum().isfinite() and not output.isfinite().all():
                raise InputError(
                    f"layer {key[1]} gave NaN or infinity: the weights are damaged, or overflow this dtype"
                )
            if key not in self.layers and (keeps_all or key == last):
                self._name_extra_tokens(given[0])
                if rows > _LONG_TEXT and key != last:  # X for every layer would add half again to what is kept
                    inputs.clear()
                self.layers[key] = _layer_from(module, output, inputs, masks, *given)
            inputs.clear()
            if rows > _LONG_TEXT:
                release_freed_memory()
            if key == last:
                raise _DeepEnough

        with suppress(_DeepEnough):
            final = self._pass(keep, progress, inputs)
            if last or len(self.layers) != sum(self.counts.values()):
                raise self._bypasses
            if final is not None:
                self._final = final[-1].clone()
                self.prediction = self._predict(final, progress)
            self._is_complete = True

    def _pass(
        self, visit: Callable[..., None], progress: Progress, inputs: dict[Any, Tensor] | None = None
    ) -> Tensor | None:
        """One pass. Returns what the output layer was given, if there is one."""
        model, seen = self._model, Counter[Stack]()
        names = {module: name for name, module in model.network.named_modules()}

        def on_attention(
            module: Any, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, options: dict[str, Any], output: Tensor
        ) -> None:
            if model.newest is not self._prompt and self._keeps_all:
                raise Cancelled  # the text has changed, and its pass is waiting for the model
            stack = _stack_of(names[module]) if "self" not in self.counts else "self"
            if len(q) != 1 or seen[stack] >= self.counts[stack]:
                raise self._bypasses
            seen[stack] += 1
            visit((stack, seen[stack] - 1), module, output, q, k, v, mask, options)
            progress("Running the model", seen.total() / sum(self.counts.values()))

        def rotated(x: Tensor) -> Tensor:
            return self._turn(seen.total(), x) if self._turn else x

        given = self._prompt.inputs
        if self._turn:  # without a mask, equal positions would be read as many texts of one token
            ids = given["input_ids"]
            given = {**given, "position_ids": torch.zeros_like(ids), "attention_mask": torch.ones_like(ids)}
        with model.one_pass(_NAME), _visiting(rotated, on_attention), ExitStack() as hooks:
            for module, name in names.items() if inputs is not None else ():
                if name.rpartition(".")[2] in ("c_attn", *(n for group in _PROJECTIONS.values() for n in group)):
                    hooks.enter_context(
                        module.register_forward_pre_hook(
                            lambda layer, args: inputs.update({layer: args[0]}) if inputs is not None else None
                        )
                    )
            return model.run(given)

    def _predict(self, final: Tensor, progress: Progress) -> Prediction:
        """A few rows at a time: all the logits of a long text would take more memory than the rest together."""
        ids = final.new_tensor((self.decoder_tokens or self.tokens).ids, dtype=torch.long)
        losses = [final.new_full((1,), torch.nan, dtype=torch.float32)]
        with self._model.one_pass(_NAME):
            for start in range(0, len(ids), _LOGIT_ROWS):
                progress("Finding the loss", start / len(ids))
                surprise = -self._model.logits(final[start : start + _LOGIT_ROWS]).log_softmax(-1)
                targets = ids[start + 1 : start + 1 + _LOGIT_ROWS]
                losses.append(surprise[: len(targets)].gather(1, targets[:, None])[:, 0])
        chances, best = (-surprise[-1]).exp().topk(min(_NEXT_TOKENS, surprise.shape[1]))
        return Prediction(torch.cat(losses), best.tolist(), self._model.labels(best.tolist()), chances.tolist())

    def _name_extra_tokens(self, q: Tensor) -> None:
        """A vision model puts tokens of its own before the patches; only its Q tells how many."""
        extra = q.shape[2] - len(self.tokens)
        if self.patches and extra:
            if extra < 0:
                raise self._bypasses
            names = ["CLS", *(f"extra {index}" for index in range(1, extra))]
            self.tokens = Tokens(list(range(q.shape[2])), [*names, *self.tokens.labels])


def _layer_counts(config: Any) -> dict[Stack, int]:
    def first(*names: str) -> int:
        count = next((getattr(config, name) for name in names if getattr(config, name, None)), None)
        if not isinstance(count, int):
            raise InputError(
                f"{config.model_type} models are no plain stack of attention layers, so they cannot be shown"
            )
        return count

    if not config.is_encoder_decoder:
        return {"self": first("num_hidden_layers")}
    decoders = first("num_decoder_layers", "decoder_layers")
    return {"encoder": first("num_layers", "encoder_layers"), "decoder": decoders, "cross": decoders}


def _stack_of(name: str) -> Stack:
    if "decoder" not in name.split("."):
        return "encoder"
    return "cross" if any(word in name.lower() for word in ("encdec", "encoder_att", "cross")) else "decoder"


def _layer_from(
    module: Any,
    output: Tensor,
    inputs: dict[Any, Tensor],
    masks: dict[int, Any],
    q: Tensor,
    k: Tensor,
    v: Tensor,
    given: Tensor | None,
    options: dict[str, Any],
) -> Layer:
    mask, bias = Mask.causal(q.shape[2], q.device) if _is_causal(module, options) else None, None
    if given is not None:
        if id(given) not in masks:  # layers share a few masks
            allowed = given[0] if given.dtype == torch.bool else given[0] > torch.finfo(given.dtype).min / 2
            if not (allowed == allowed[:1]).all():
                raise InputError("this model masks each head differently, so it cannot be shown")
            added = None if given.dtype == torch.bool else given[0].masked_fill(~allowed, 0)
            masks[id(given)] = (given, Mask.of(allowed[0].expand(q.shape[2], -1).contiguous()), added)
        _, mask, bias = masks[id(given)]
    if (by_position := options.get("position_bias")) is not None:
        bias = by_position[0] if bias is None else bias + by_position[0]
    return Layer(
        q[0],
        k[0],
        v[0],
        options.get("scaling") or q.shape[-1] ** -0.5,
        mask,
        output[0, probes(q.shape[2])].transpose(0, 1).clone(),
        None if bias is None or not bias.any() else bias.expand(-1, q.shape[2], -1),
        options.get("softcap"),
        None if options.get("s_aux") is None else options["s_aux"].detach(),
        _projections(module, inputs, {"q": q, "k": k, "v": v}),
    )


def _projections(module: Any, inputs: dict[Any, Tensor], results: dict[str, Tensor]) -> dict[str, Projection]:
    found = {}
    for third, (name, result) in enumerate(results.items()):
        size = result.shape[1] * result.shape[3]
        linear = next((getattr(module, child) for child in _PROJECTIONS[name] if hasattr(module, child)), None)
        joint = getattr(module, "c_attn", None)  # GPT-2 has the three side by side, and transposed
        if type(linear) is torch.nn.Linear and linear in inputs and linear.out_features == size:
            found[name] = Projection(
                inputs[linear][0], linear.weight.detach(), None if linear.bias is None else linear.bias.detach()
            )
        elif joint is not None and joint in inputs and getattr(joint, "nf", 0) == 3 * size:
            part = slice(third * size, (third + 1) * size)
            found[name] = Projection(inputs[joint][0], joint.weight.detach().T[part], joint.bias.detach()[part])
    return found


def _is_causal(module: Any, options: dict[str, Any]) -> bool:
    return bool(getattr(module, "is_causal", True) if options.get("is_causal") is None else options["is_causal"])


@contextmanager
def _visiting(rotated: Callable[[Tensor], Tensor], visitor: _Visitor) -> Iterator[None]:
    token = _visitor.set((rotated, visitor))
    try:
        yield
    finally:
        _visitor.reset(token)


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    rotated, visitor = _visitor.get() or (None, None)
    if rotated:
        query, key = rotated(query), rotated(key)
    is_fusable = options.get("softcap") is None and options.get("s_aux") is None
    output, _ = (sdpa_attention_forward if is_fusable else _own_attention)(
        module, query, key, value, attention_mask, **options
    )
    if visitor:
        visitor(module, query, key, value, attention_mask, options, output)
    return output, None


def _own_attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """The model's own eager function, a band of queries at a time, for what fused attention cannot do."""
    eager, keys = sys.modules[type(module).__module__].eager_attention_forward, key.shape[2]
    causal = Mask.causal(query.shape[2], query.device) if mask is None and _is_causal(module, options) else None
    outputs = []
    for rows in bands((query.shape[2], keys)):
        added = None if mask is None else mask[:, :, rows]
        if causal:
            added = ~causal.hidden(rows, range(keys))[None, None]
        if added is not None and added.dtype == torch.bool:
            added = query.new_zeros(added.shape).masked_fill_(~added, torch.finfo(query.dtype).min)
        outputs.append(eager(module, query[:, :, rows], key, value, added, **options)[0])
    return torch.cat(outputs, dim=1), None


AttentionInterface.register(_NAME, _attend)
AttentionMaskInterface.register(_NAME, sdpa_mask)
