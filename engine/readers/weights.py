"""Single tensors of a model, read without the rest."""

from collections.abc import Callable
from pathlib import Path

from safetensors import SafetensorError, safe_open
from torch import Tensor

from ..devices import CPU, require_memory
from ..errors import InputError
from ..progress import Progress
from ..sources import Source
from .hub import fetch
from .text import parse_json, read_text

_WHOLE, _INDEX = "model.safetensors", "model.safetensors.index.json"


def weight_files(source: Source, progress: Progress, is_wanted: Callable[[str], object] = bool) -> list[Path]:
    """The files that may hold the tensors of the wanted names. Other shards are not downloaded."""
    if whole := fetch(source, _WHOLE, progress):
        return [whole]
    shards = {shard for name, shard in _shards(source, progress).items() if is_wanted(name)}
    paths = []
    for shard in sorted(shards):
        if not shard.endswith(".safetensors") or not (path := fetch(source, shard, progress)):
            raise InputError(f"the weights are incomplete: {shard} is missing or not safetensors")
        paths.append(path)
    return paths


def weight_names(source: Source, progress: Progress) -> list[str]:
    """Of a sharded model, from its index alone; none for a model in one file."""
    return [] if fetch(source, _WHOLE, progress) else list(_shards(source, progress))


def _shards(source: Source, progress: Progress) -> dict[str, str]:
    if not (index := fetch(source, _INDEX, progress)):
        raise InputError("the model has no safetensors weights; pickled ones can run code, so they are not read")
    try:
        return {name: str(shard) for name, shard in parse_json(read_text(index))["weight_map"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{_INDEX} is damaged or cut short") from error


def read_weight(source: Source, is_wanted: Callable[[str], object], progress: Progress) -> tuple[str, Tensor] | None:
    """The first tensor with a wanted name, in float32 on the CPU."""
    for path in weight_files(source, progress, is_wanted):
        try:
            with safe_open(path, "pt", "cpu") as file, CPU:
                for name in filter(is_wanted, file.keys()):
                    stored = file.get_tensor(name)
                    require_memory(4 * stored.numel(), CPU, name)
                    return name, stored.float().clone() if stored.itemsize == 4 else stored.float()
        except SafetensorError as error:
            raise InputError(f"the weights are damaged or cut short ({error})") from error
    return None


def has_weights_here(source: Source) -> bool:
    """Whether a model's weights can be had with no download."""
    if source.kind == "hub":
        from huggingface_hub import try_to_load_from_cache

        return any(isinstance(try_to_load_from_cache(source.location, name), str) for name in (_WHOLE, _INDEX))
    return source.kind == "memory" or (source.kind == "path" and any(source.path.glob("*.safetensors")))
