"""A PEFT adapter's two files."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..progress import Progress
from ..sources import Source
from .hub import fetch
from .text import parse_json, read_text


def adapter_config(source: Source, progress: Progress, optional: bool = False) -> dict[str, Any] | None:
    """None if the source is no adapter. With `optional`, a hub that is out of reach is no error."""
    if source.kind not in ("path", "hub") or source.path.is_file() or fetch(source, "config.json", progress, optional):
        return None
    if not (path := fetch(source, "adapter_config.json", progress, optional)):
        return None
    values = parse_json(read_text(path), "adapter_config.json is damaged or cut short")
    if not isinstance(values, dict):
        raise InputError("adapter_config.json holds no settings")
    return values


def adapter_weights(source: Source, progress: Progress) -> Path:
    if not (weights := fetch(source, "adapter_model.safetensors", progress)):
        raise InputError("the adapter has no safetensors weights; pickled ones can run code, so they are not read")
    return weights
