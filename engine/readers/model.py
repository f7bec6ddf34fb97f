"""Loads a Hugging Face model's config, weights and tokenizer. No pickle is read and no model's code is run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import CONFIG_MAPPING, AutoModel, AutoTokenizer
from transformers.utils import logging

from ..devices import CPU, require_memory
from ..errors import InputError, blaming
from ..models import Model
from ..progress import Progress
from ..sources import Source
from .hub import fetch
from .text import read_text

_INDEX = "model.safetensors.index.json"
_OLDER_TOKENIZER_FILES = ("vocab.txt", "vocab.json", "merges.txt", "tokenizer.model", "spiece.model")


def read_config(source: Source, progress: Progress) -> Any:
    """The config of a model, a folder or a config.json, with its type's defaults filled in."""
    with blaming(source.location):
        is_file = source.kind == "path" and source.path.is_file()
        path = source.path if is_file else fetch(source, "config.json", progress)
        if path is None:
            raise InputError("this is not a model: it has no config.json")
        try:
            values = json.loads(read_text(path))
        except json.JSONDecodeError as error:
            raise InputError(f"this is not a model's config.json, or it is cut short: {error}") from error
        model_type = values.get("model_type") if isinstance(values, dict) else None
        if not isinstance(model_type, str):
            raise InputError("this is not a model's config.json: it has no model_type")
        if model_type not in CONFIG_MAPPING:
            if "auto_map" in values:
                raise InputError(f"{model_type} models need their publisher's own code, which is never run")
            raise InputError(f"the installed transformers does not know the model_type {model_type!r}")
        try:
            with _quietly():
                return CONFIG_MAPPING[model_type].from_dict(values)
        except Exception as error:  # each config class has validators, and error types, of its own
            raise InputError(f"the config is not valid: {' '.join(str(error).split())}") from error


def load_model(source: Source, config: Any, device: torch.device, progress: Progress) -> Model:
    """The model's body, without its task head, in float32."""
    with blaming(source.location), _quietly():
        if source.kind == "path" and source.path.is_file():
            raise InputError("this is a single file, and a model's whole folder is needed")
        try:
            with torch.device("meta"):
                parameters = AutoModel.from_config(config, trust_remote_code=False).num_parameters()
            require_memory(4 * parameters, device, f"a model of {parameters:,} float32 parameters")
            folder = _gather(source, progress)
            progress("Loading the model", None)
            local: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
            with torch.device(CPU):
                tokenizer = AutoTokenizer.from_pretrained(folder, config=config, **local)
                network, report = AutoModel.from_pretrained(
                    folder,
                    config=config,
                    dtype=torch.float32,
                    use_safetensors=True,
                    output_loading_info=True,
                    attn_implementation="eager",  # a config may name a kernel that would be downloaded
                    **local,
                )
        except InputError:
            raise
        except SafetensorError as error:
            raise InputError(f"the weights are damaged or cut short ({error})") from error
        except (OSError, ValueError, RuntimeError, ImportError, KeyError) as error:
            raise InputError(f"the model cannot be loaded: {str(error).splitlines()[0]}") from error
        # transformers fills gaps with random numbers. The pooler comes after all attention.
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise InputError(f"the weights lack {len(missing)} of the model's tensors, such as {missing[0]}")
        return Model(network.to(device), tokenizer)


def _gather(source: Source, progress: Progress) -> Path:
    """The folder in which the tokenizer and the weights all lie."""
    fetch(source, "tokenizer_config.json", progress)
    if not fetch(source, "tokenizer.json", progress):
        found = [fetch(source, name, progress) for name in _OLDER_TOKENIZER_FILES]
        if not any(found):
            raise InputError("the model has no tokenizer files, so it cannot read text")
    if weights := fetch(source, "model.safetensors", progress):
        return weights.parent
    if not (index := fetch(source, _INDEX, progress)):
        raise InputError("the model has no safetensors weights; pickled ones can run code, so they are not read")
    for shard in sorted(set(json.loads(read_text(index))["weight_map"].values())):
        if not shard.endswith(".safetensors") or not fetch(source, shard, progress):
            raise InputError(f"the weights are incomplete: {shard} is missing or not safetensors")
    return index.parent


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers reports every unused task head, and draws bars on the terminal."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
