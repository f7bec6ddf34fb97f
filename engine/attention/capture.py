"""Runs a model once, keeping each layer's Q, K and V while torch's fused attention does the work."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from ..devices import require_memory
from ..errors import InputError
from ..models import Model
from ..progress import Progress
from .head import Capture, Layer

_NAME = "eigenscope"
_UNSUPPORTED = {"softcap": "a soft cap", "s_aux": "attention sinks", "position_bias": "a position bias"}
_keep: ContextVar[Callable[[Layer], None]] = ContextVar("keep")


def require_supported(config: Any) -> None:
    """Refuse by the config alone what can be, before any weights are fetched."""
    if config.is_encoder_decoder:
        raise InputError(f"{config.model_type} is an encoder-decoder model, which the lab does not read")


def capture(model: Model, text: str, progress: Progress) -> Capture:
    config = model.network.config.get_text_config()
    require_supported(config)
    ids, tokens = model.tokenize(text)
    count, device = config.num_hidden_layers, model.network.device
    kept_bytes = 4 * 4 * len(ids) * config.hidden_size * count  # Q, K, V and the output, at most
    require_memory(kept_bytes, device, f"keeping Q, K and V for {len(ids):,} tokens")
    layers: list[Layer] = []

    def keep(layer: Layer) -> None:
        if not layer.output.sum().isfinite():
            raise InputError(f"layer {len(layers)} gave NaN or infinity: the model's weights are damaged")
        layers.append(layer)
        progress("Running the model", len(layers) / count)

    bypasses = InputError(f"{config.model_type} models do not pass every layer's Q, K and V through transformers")
    if not model.network.is_backend_compatible() and not model.network._supports_sdpa:
        raise bypasses
    token = _keep.set(keep)
    try:
        with model.one_pass(_NAME) as network:
            network(input_ids=torch.tensor([ids], device=device), use_cache=False)
    finally:
        _keep.reset(token)
    if len(layers) != count:
        raise bypasses
    return Capture(ids, tokens, layers)


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    for option, feature in _UNSUPPORTED.items():
        if options.get(option) is not None:
            raise InputError(f"this model's attention uses {feature}, which the lab does not compute")
    if attention_mask is not None and attention_mask.dtype != torch.bool:
        raise InputError("this model adds a bias of its own to the scores, which the lab does not compute")
    output, _ = sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    causal = getattr(module, "is_causal", True) if options.get("is_causal") is None else options["is_causal"]
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    mask = None if attention_mask is None else attention_mask[0]
    _keep.get()(Layer(query[0], key[0], value[0], scale, causal, mask, output[0].transpose(0, 1)))
    return output, None


AttentionInterface.register(_NAME, _attend)
AttentionMaskInterface.register(_NAME, sdpa_mask)
