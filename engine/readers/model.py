"""Loads a Hugging Face model's config, weights and tokenizer. No pickle is read and no model's code is run."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import CONFIG_MAPPING
from transformers.models.auto.image_processing_auto import AutoImageProcessor
from transformers.utils import logging

from ..devices import CPU, require_memory
from ..errors import InputError, blaming
from ..models import Model
from ..progress import Progress
from ..sources import Source
from .adapters import adapter_config, adapter_weights
from .hub import fetch
from .text import parse_json, read_text, require_readable
from .weights import weight_files

_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_AFTER_ATTENTION = re.compile(r"pooler|classifier|^score\.|qa_outputs")
# transformers and PEFT use a file's values unchecked, so a wrong one fails wherever it is first used.
_UNFIT = (
    OSError,
    ValueError,
    RuntimeError,
    ImportError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    AssertionError,
)
_TASKS = {
    "CAUSAL_LM": "AutoModelForCausalLM",
    "SEQ_2_SEQ_LM": "AutoModelForSeq2SeqLM",
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "TOKEN_CLS": "AutoModelForTokenClassification",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
    "FEATURE_EXTRACTION": "AutoModel",
}
_MOST = {r"(n|num)_(\w+_)?layers?|(en|de)coder_layers|depth": 1000, r"num_labels": 1_000_000}
_OLDER_TOKENIZER_FILES = ("vocab.txt", "vocab.json", "merges.txt", "tokenizer.model", "spiece.model")


def read_config(source: Source, progress: Progress) -> Any:
    """The config of a model, a folder or a config.json, with its type's defaults filled in."""
    if source.kind == "memory":
        return _given(source).config
    with blaming(source.location):
        is_file = source.kind == "path" and source.path.is_file()
        path = source.path if is_file else fetch(source, "config.json", progress)
        if path is None:
            raise InputError("this is not a model: it has no config.json")
        values = parse_json(read_text(path), "this is not a model's config.json, or it is cut short")
        model_type = values.get("model_type") if isinstance(values, dict) else None
        if not isinstance(model_type, str):
            raise InputError("this is not a model's config.json: it has no model_type")
        if model_type not in CONFIG_MAPPING:
            if "auto_map" in values:
                raise InputError(f"{model_type} models need their publisher's own code, which is never run")
            raise InputError(f"the installed transformers does not know the model_type {model_type!r}")
        _require_sound(values)
        try:
            with _quietly():
                return CONFIG_MAPPING[model_type].from_dict(values)
        except Exception as error:  # each config class has validators, and error types, of its own
            raise InputError(f"the config is not valid: {' '.join(str(error).split())}") from error


def _require_sound(values: dict[str, Any]) -> None:
    """transformers makes a list or a module for each of these, and does not check the names of classes."""
    pending = [values]
    while pending:
        for key, value in pending.pop().items():
            most = next((most for pattern, most in _MOST.items() if re.fullmatch(pattern, key)), None)
            if isinstance(value, dict):
                pending.append(value)
            elif most and isinstance(value, int) and value > most:
                raise InputError(f"{key} is {value:,}, and the limit is {most:,}")
    names = values.get("architectures") or []
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise InputError("the config is not valid: architectures must be a list of names")


def load_model(source: Source, dtype: str, device: torch.device, progress: Progress) -> Model:
    """A model, or a PEFT adapter merged into its base. Of task heads, only one that predicts tokens is kept."""
    if source.kind == "memory":
        return _given(source)
    with blaming(source.location):
        if source.kind == "path" and source.path.is_file():
            raise InputError("this is a single file, and a model's whole folder is needed")
        adapter = adapter_config(source, progress)
        base = _base(source, adapter)
    with blaming(source.location) if adapter else nullcontext():
        config = read_config(base, progress)
    with _loading(source):
        return _load(source, base, config, adapter, getattr(torch, dtype), device, progress)


@contextmanager
def _loading(source: Source) -> Iterator[None]:
    with blaming(source.location), _quietly():
        try:
            yield
        except InputError:
            raise
        except SafetensorError as error:
            raise InputError(f"the weights are damaged or cut short ({error})") from error
        except _UNFIT as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(f"the model cannot be loaded: {reason}") from error


def read_outline(source: Source, progress: Progress) -> Model:
    """A model as its publisher built it, with its tokenizer and with no weights in it."""
    config = read_config(source, progress)
    with _loading(source):
        with torch.device("meta"):
            network = network_for(config)
        if network.main_input_name != "input_ids":
            raise InputError(f"{config.model_type} models read no text, so they have no table of tokens")
        with torch.device(CPU):
            return Model(network, _processor(source, config, "input_ids", progress))


def network_for(config: Any) -> Any:
    """Of the class that the config names, with weights that are not loaded."""
    named = getattr(transformers, (config.architectures or [""])[0], None)
    config._attn_implementation = "eager"
    if isinstance(named, type) and issubclass(named, transformers.PreTrainedModel):
        return named(config)
    return _auto_class(config, None).from_config(config, trust_remote_code=False)


def _given(source: Source) -> Model:
    if not isinstance(source.value, tuple) or len(source.value) != 2:
        raise InputError(f"a model in memory comes as a (model, tokenizer) pair, not as a {source.location}")
    return Model(*source.value)


def _load(
    source: Source,
    base: Source,
    config: Any,
    adapter: dict[str, Any] | None,
    dtype: torch.dtype,
    device: torch.device,
    progress: Progress,
) -> Model:
    kind = _auto_class(config, adapter)
    with torch.device("meta"):
        outline = kind.from_config(config, trust_remote_code=False, attn_implementation="eager")
    if outline.main_input_name not in ("input_ids", "pixel_values"):
        raise InputError(f"{config.model_type} models read neither text nor images")
    parameters = outline.num_parameters()
    work = f"a model of {parameters:,} {str(dtype).removeprefix('torch.')} parameters"
    for place in {device, CPU}:
        require_memory(dtype.itemsize * parameters, place, work)
    has_own_words = adapter and fetch(source, "tokenizer.json", progress)
    with torch.device(CPU):
        processor = _processor(source if has_own_words else base, config, outline.main_input_name, progress)
        folder = weight_files(base, progress)[0].parent
        progress("Loading the model", None)
        network, report = kind.from_pretrained(
            folder,
            config=config,
            dtype=dtype,
            use_safetensors=True,
            output_loading_info=True,
            attn_implementation="eager",  # a config may name a kernel that would be downloaded
            **_LOCAL,
        )
        # transformers fills gaps with random numbers. Poolers and classifiers come after all attention.
        if missing := sorted(key for key in report["missing_keys"] if not _AFTER_ATTENTION.search(key)):
            raise InputError(f"the weights lack {len(missing)} of the model's tensors, such as {missing[0]}")
        network = _adapted(network, source, progress) if adapter else network
    return Model(network.to(device), processor)


def _auto_class(config: Any, adapter: dict[str, Any] | None) -> Any:
    """An adapter's tensors are named after the class that it was trained in."""
    if adapter and adapter.get("task_type") in _TASKS:
        return getattr(transformers, _TASKS[adapter["task_type"]])
    if config.is_encoder_decoder and type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForSeq2SeqLM
    writes = any(re.search("CausalLM|LMHeadModel|ConditionalGeneration", name) for name in config.architectures or ())
    is_known = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    return transformers.AutoModelForCausalLM if writes and is_known else transformers.AutoModel


def base_of(source: Source, progress: Progress) -> Source:
    """The model that an adapter changes; any other source is its own base."""
    return _base(source, adapter_config(source, progress))


def _base(source: Source, adapter: dict[str, Any] | None) -> Source:
    if adapter is None:
        return source
    if (
        not isinstance(name := adapter.get("base_model_name_or_path"), str)
        or not name.isprintable()
        or len(name) > 1024
    ):
        raise InputError("adapter_config.json names no base model")
    with blaming("its base model"):
        return Source.model(name)


def _adapted(network: Any, source: Source, progress: Progress) -> Any:
    from peft import PeftModel

    weights = adapter_weights(source, progress)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        adapted = PeftModel.from_pretrained(network, str(weights.parent), torch_device="cpu")
    if any("missing adapter keys" in str(warning.message) for warning in caught):  # it would change nothing, unseen
        raise InputError("the adapter's tensors do not fit its base model")
    if adapted.active_peft_config.is_prompt_learning:
        raise InputError(
            "this adapter adds tokens of its own; only those that change weights, such as LoRA, can be shown"
        )
    return adapted.merge_and_unload()


def _processor(source: Source, config: Any, reads: str, progress: Progress) -> Any:
    if reads == "pixel_values":
        if not (found := fetch(source, "preprocessor_config.json", progress)):
            raise InputError("the model has no preprocessor_config.json, so it cannot read an image")
        return AutoImageProcessor.from_pretrained(found.parent, backend="pil", **_LOCAL)
    for name in ("tokenizer_config.json", "chat_template.jinja"):
        fetch(source, name, progress, optional=True)
    found = fetch(source, "tokenizer.json", progress)
    if not (
        files := [found]
        if found
        else [path for name in _OLDER_TOKENIZER_FILES if (path := fetch(source, name, progress))]
    ):
        raise InputError("the model has no tokenizer files, so it cannot read text")
    for path in files[0].parent.glob("token*.json"):
        with blaming(path.name):
            require_readable(path.stat().st_size)
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(files[0].parent, config=config, **_LOCAL)
        tokenizer("a \u2603")  # some values are first used here
    except Exception as error:
        if type(error) is not Exception:  # the tokenizers library has no error type of its own
            raise
        raise InputError(f"the tokenizer is damaged: {error}") from error
    return tokenizer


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
