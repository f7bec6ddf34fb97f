"""A caller's own value as a source, and the lab that suits it."""

import copy
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from . import frames
from .engine.devices import CPU, to_host
from .engine.errors import InputError
from .engine.exchange import as_floats, of_values
from .engine.names import Names
from .engine.sources import Packed, Source

_TALL = 8  # rows to a column, from which a matrix is more likely a set of vectors than a map
_SMALLEST_IMAGE = 8
_OF_ATTENTION = {"q", "query", "queries", "weights", "attention", "attentions", "attn", "maps"}


def source_of(value: Any, lab: str, labels: Sequence[object] | None = None, name: str = "") -> Source:
    """Nothing is copied that the lab can read in place."""
    if frames.is_frame(value):
        return frames.source_of_frame(value, lab, None if labels is None else _names(labels, len(value)))
    value = _telling_part(value)
    if isinstance(value, Mapping) or _is_stack(value):
        arrays = value if isinstance(value, Mapping) else {"weights": torch.stack([t.detach() for t in value])}
        return _packed(arrays, labels)
    if (array := _array_in(value)) is None:
        return Source.holding(value, name)
    if 0 in array.shape or not array.ndim:
        raise InputError(f"the shape is {list(array.shape)}, which is no matrix")
    if lab == "attention" and array.ndim > 2:
        return _packed({"weights": array}, labels)
    array = array[:, 0] if array.ndim == 4 and array.shape[1] == 1 else array  # images of one channel
    rows = None if labels is None else _names(labels, array.shape[0])
    is_repeated = rows is not None and 2 * len(set(rows)) <= len(rows)
    matrix = of_values(
        name or type(value).__name__,
        array.reshape(array.shape[0], -1) if array.ndim != 2 else array,
        rows=None if is_repeated else rows,
        columns=rows if array.shape == (array.shape[0],) * 2 and lab in ("attention", "graph") else None,
        classes=rows if is_repeated else None,
        image_shape=tuple(array.shape[1:]) if array.ndim == 3 else None,
    )
    return Source.holding(matrix)


def lab_for(value: Any, has_labels: bool) -> str:
    if is_model(value) or _is_stack(value):
        return "attention"
    if isinstance(value, Mapping):
        return "attention" if {str(name).lower() for name in value} & _OF_ATTENTION else "matrix"
    if frames.is_frame(value):
        return "matrix" if value.ndim == 1 else "embeddings"
    if isinstance(value, torch.nn.Embedding):
        return "embeddings"
    if (array := _array_in(value)) is None:
        raise InputError(f"a {type(value).__name__} is no tensor, array, sparse matrix, data frame, path or model")
    is_square = array.ndim > 1 and array.shape[-1] == array.shape[-2] and 0 not in array.shape and array.min() >= 0
    if scipy.sparse.issparse(array):
        return "graph" if is_square else "matrix"
    if is_square and (array.sum(-1) - 1).abs().max() < 0.02:
        return "attention"
    if (array.ndim == 3 or array.shape[1:-2] == (1,)) and len(array) > 1 and min(array.shape[-2:]) >= _SMALLEST_IMAGE:
        return "faces"
    is_tall = array.ndim == 2 and array.shape[1] > 1 and (has_labels or len(array) >= _TALL * array.shape[1])
    return "embeddings" if is_tall else "matrix"


def is_model(value: Any) -> bool:
    """Of transformers: alone, with its tokenizer, or in a pipeline."""
    network = value[0] if isinstance(value, tuple) and value else value
    return any(hasattr(each, "main_input_name") for each in (network, getattr(network, "model", None)))


def apart(value: Any, tokenizer: Any = None) -> Any:
    """For a window that stays open while the caller goes on: neither sees what the other then does."""
    if is_model(value):
        network, own = value if isinstance(value, tuple) else (value, getattr(value, "tokenizer", None))
        network = network if isinstance(network, torch.nn.Module) else network.model
        given = next(
            (each for each in (tokenizer, own, getattr(value, "image_processor", None)) if each is not None), None
        )
        return _twin_of(network), _tokenizer_of(network) if given is None else copy.deepcopy(given)
    value = _telling_part(value)
    if isinstance(value, Mapping) or _is_stack(value) or frames.is_frame(value) or (array := _array_in(value)) is None:
        return value
    if not isinstance(array, Tensor):
        return array.copy()
    while array.ndim > 2 and len(array) == 1:  # a batch of one
        array = array[0]
    return array.to(CPU, copy=True)


def tokens_for(value: Any, labels: Any, tokenizer: Any) -> Sequence[object]:
    """The tokens with these ids or, with none, a token for each row of a table."""
    ids = labels.flatten().tolist() if hasattr(labels, "flatten") else labels
    if ids is None and (table := _array_in(value)) is not None and len(tokenizer) <= table.shape[0]:
        ids = range(table.shape[0])
    if ids is None or not all(isinstance(each, int) for each in ids):
        raise InputError("a tokenizer goes with a model, a table of its tokens, or token ids as labels")
    return [tokenizer.decode([each]) if each < len(tokenizer) else f"⟨{each}⟩" for each in ids]


class _SharingTensors(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return args[0] if function is Tensor.__deepcopy__ else function(*args, **(kwargs or {}))


def _twin_of(network: Any) -> Any:
    """Modules and configs are copied. Weights, whatever other tensors they hold, and hooks are shared."""
    hooks = [
        hook
        for each in network.modules()
        for kind in (each._forward_pre_hooks, each._forward_hooks)
        for hook in kind.values()
    ]
    with _SharingTensors():
        return copy.deepcopy(network, {id(shared): shared for shared in (*network.parameters(), *hooks)})


def _telling_part(value: Any) -> Any:
    """Of a model's output."""
    if not (isinstance(value, Mapping) and hasattr(value, "to_tuple")):
        return value
    if value.get("attentions"):
        return value["attentions"]
    if (states := value.get("last_hidden_state", (value.get("hidden_states") or [None])[-1])) is None:
        raise InputError("this output has no attentions or hidden states; run the model with output_attentions=True")
    return states


def _tokenizer_of(network: Any) -> Any:
    from transformers import AutoImageProcessor, AutoTokenizer

    kind: Any = AutoImageProcessor if network.main_input_name == "pixel_values" else AutoTokenizer
    options = {} if kind is AutoTokenizer else {"backend": "pil"}
    try:
        if network.name_or_path:
            return kind.from_pretrained(network.name_or_path, local_files_only=True, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            "the model's tokenizer or image processor is not on this computer; pass it as tokenizer="
        ) from error
    raise InputError("the model has no name to find its tokenizer or image processor by; pass it as tokenizer=")


def _is_stack(value: Any) -> bool:
    """As transformers returns attention: a tensor of (batch, heads, queries, keys) for each layer."""
    return isinstance(value, tuple | list) and {getattr(each, "ndim", 0) for each in value} == {4}


def _array_in(value: Any) -> Any:
    """A tensor of floats or a SciPy sparse array, if the value holds one."""
    value = getattr(value, "weight", None) if isinstance(value, torch.nn.Module) else value
    if isinstance(value, Tensor) and (value.is_meta or value.is_quantized or value.is_nested):
        raise InputError("a meta, quantised or nested tensor has no plain values")
    if np.ma.is_masked(value):
        raise InputError("the array has masked cells; say what they count as, as in x.filled(0)")
    if isinstance(value, Tensor) and value.layout != torch.strided:
        cells = value.detach().to_sparse_coo().coalesce()
        places = tuple(to_host(cells.indices()))
        value = scipy.sparse.coo_array((to_host(as_floats(cells.values())), places), tuple(cells.shape))
    if scipy.sparse.issparse(value):
        sparse: Any = value
        as_floats(np.zeros(1, sparse.dtype))  # which refuses complex numbers
        return scipy.sparse.csr_array(sparse.reshape(sparse.shape[0], -1))
    if isinstance(value, Tensor):
        return as_floats(value)
    if isinstance(value, list) or hasattr(value, "__array__"):
        try:
            return as_floats(np.asarray(value))
        except InputError:
            raise
        except ValueError as error:
            raise InputError("the rows are not all of one length") from error
    return None


def _texts(labels: Any) -> list[str]:
    return [str(label) for label in (labels.tolist() if hasattr(labels, "tolist") else labels)]


def _names(labels: Any, count: int) -> Names:
    if len(texts := _texts(labels)) != count:
        raise InputError(f"there are {len(texts):,} labels for {count:,} rows")
    return Names(texts)


def _packed(arrays: Mapping[str, Any], labels: Sequence[object] | None) -> Source:
    plain: dict[str, Any] = {str(name): _array_in(array) for name, array in arrays.items()}
    if odd := [name for name, array in plain.items() if not isinstance(array, Tensor)]:
        raise InputError(f"a dict holds tensors, and {odd[0]!r} is no tensor")
    plain = {name: to_host(array) for name, array in plain.items()}
    plain |= {} if labels is None else {"tokens": _texts(labels)}
    np.savez(file := io.BytesIO(), allow_pickle=False, **plain)
    return Source.holding(Packed("Tensors", ".npz", file.getvalue()))
