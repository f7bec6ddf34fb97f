"""What a model's config says about its rotation."""

from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from ..settings import require_index
from .frequencies import Scheme, positive
from .settings import Pairing

# Pairing is in a model's code, not in its config. A test holds these lists to that code.
HALF_TYPES = frozenset(
    """llama mistral mixtral ministral gpt_neox phi phi3 qwen2 qwen2_moe qwen3 qwen3_moe qwen2_vl_text
    qwen2_5_vl_text gemma gemma2 gemma3_text olmo olmo2 olmo3 stablelm starcoder2 granite falcon modernbert
    gpt_oss smollm3 glm4_moe""".split()  # noqa: SIM905
)
INTERLEAVED_TYPES = frozenset("gptj codegen cohere cohere2 glm glm4 helium ernie4_5".split())  # noqa: SIM905
_WIDEST = 1 << 14


def pairing_of(config: Any) -> Pairing | None:
    if (interleaves := getattr(config, "rope_interleave", None)) is not None:
        return "interleaved" if interleaves else "half"
    if config.model_type in HALF_TYPES:
        return "half"
    return "interleaved" if config.model_type in INTERLEAVED_TYPES else None


def layer_type_of(config: Any, layer: int) -> str | None:
    """The key of this layer's parameters, in a model whose layers differ."""
    types = getattr(config, "layer_types", None)
    return str(types[layer]) if types and types[layer] in (getattr(config, "rope_parameters", None) or ()) else None


def has_rope(config: Any) -> bool:
    return bool(_parameters_of(config)) and not getattr(config, "alibi", False)


def scheme_of(config: Any, layer: int) -> Scheme | None:
    """None for a layer that does not rotate."""
    parameters = _parameters_of(config)
    require_index("layer", layer, config.num_hidden_layers)
    if layer_type := layer_type_of(config, layer):
        parameters = parameters[layer_type]
    if not parameters or not _rotates(config, layer):
        return None

    share = positive("partial_rotary_factor", parameters.get("partial_rotary_factor", 1.0))
    key = next((key for key in ("qk_rope_head_dim", "rotary_dim") if getattr(config, key, None)), None)
    width = getattr(config, key) if key else int(_head_width(config) * share)
    if width % 2 or width < 2:
        raise InputError(f"{key or 'head_dim × partial_rotary_factor'} is {width}, and pairs need an even width")
    if width > _WIDEST:
        raise InputError(f"a head has {width:,} rotated dimensions, and the limit is {_WIDEST:,}")
    positive("max_position_embeddings", config.max_position_embeddings)
    base = positive("rope_theta", parameters.get("rope_theta"))
    if base <= 1:
        raise InputError(f"rope_theta must be above 1, and it is {base!r}")
    return Scheme(parameters["rope_type"], width, base, config.max_position_embeddings, parameters)


def slice_of(config: Any, width: int) -> tuple[int, int]:
    """Where in a head the rotated dimensions start, and the head's width."""
    start = getattr(config, "qk_nope_head_dim", 0)
    return start, start + width if start else _head_width(config)


def _head_width(config: Any) -> int:
    return int(getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads)


def differences(first: Any, second: Any) -> list[tuple[str, str, str]]:
    """Each key on which two configs differ, with both values."""
    ours, theirs = (dict(_flattened(config.to_dict())) for config in (first, second))
    keys = sorted((ours.keys() | theirs.keys()) - {"_name_or_path", "transformers_version"})
    return [
        (key, ours.get(key, "not set"), theirs.get(key, "not set")) for key in keys if ours.get(key) != theirs.get(key)
    ]


def _flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _parameters_of(config: Any) -> Any:
    if config.model_type in ("gptj", "codegen"):  # these predate rope_parameters and fix the base in code
        return {"rope_type": "default", "rope_theta": 10_000.0}
    return getattr(config, "rope_parameters", None)


def _rotates(config: Any, layer: int) -> bool:
    if flags := getattr(config, "no_rope_layers", None):
        return bool(flags[layer])  # despite the name, 1 marks a layer that rotates
    only_when_sliding = config.model_type == "cohere2" or (config.model_type == "exaone4" and config.sliding_window)
    return not only_when_sliding or config.layer_types[layer] == "sliding_attention"
