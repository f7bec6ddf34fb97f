"""A caller's own value as a source, and the lab that suits it."""

import copy
import io
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from .engine.devices import CPU, to_host
from .engine.errors import InputError
from .engine.exchange import as_floats, of_values
from .engine.names import Names
from .engine.sources import Packed, Source

_TALL = 8  # rows to a column, from which a matrix is more likely a set of vectors than a map
_SMALLEST_IMAGE = 8


def source_of(value: Any, lab: str, labels: Sequence[object] | None = None, name: str = "") -> Source:
    """Nothing is copied that the lab can read in place."""
    if hasattr(value, "to_csv") and hasattr(value, "columns"):  # a data frame
        has_names = not np.array_equal(value.index, np.arange(len(value)))
        return Source.holding(value.to_csv(index=has_names), "Data frame")
    if isinstance(value, Mapping) or _is_stack(value):
        arrays = value if isinstance(value, Mapping) else {"weights": torch.stack([t.detach() for t in value])}
        return _packed(arrays, labels)
    if (array := _array_in(value)) is None:
        return Source.holding(value, name)
    if 0 in array.shape or not array.ndim:
        raise InputError(f"the shape is {list(array.shape)}, which is no matrix")
    if lab == "attention" and array.ndim > 2:
        return _packed({"weights": array}, labels)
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
    if is_model(value) or isinstance(value, Mapping) or _is_stack(value):
        return "attention"
    if hasattr(value, "to_csv") or isinstance(value, torch.nn.Embedding):
        return "embeddings"
    if (array := _array_in(value)) is None:
        raise InputError(f"a {type(value).__name__} is no tensor, array, sparse matrix, data frame, path or model")
    is_square = array.ndim > 1 and array.shape[-1] == array.shape[-2] and 0 not in array.shape and array.min() >= 0
    if scipy.sparse.issparse(array):
        return "graph" if is_square else "matrix"
    if is_square and (array.sum(-1) - 1).abs().max() < 0.02:
        return "attention"
    if array.ndim == 3 and len(array) > 1 and min(array.shape[1:]) >= _SMALLEST_IMAGE:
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
        # Modules, configs and hooks are copied, and the weights are shared.
        weights = {id(tensor): tensor for tensor in chain(network.parameters(), network.buffers())}
        given = next((each for each in (tokenizer, own) if each is not None), None)
        return copy.deepcopy(network, weights), _tokenizer_of(network) if given is None else copy.deepcopy(given)
    if isinstance(value, Mapping) or _is_stack(value) or (array := _array_in(value)) is None:
        return value
    if not isinstance(array, Tensor):
        return array.copy()
    while array.ndim > 2 and len(array) == 1:  # a batch of one
        array = array[0]
    return array.to(CPU, copy=True)


def _tokenizer_of(network: Any) -> Any:
    from transformers import AutoTokenizer

    try:
        if network.name_or_path:
            return AutoTokenizer.from_pretrained(network.name_or_path, local_files_only=True, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError("the model's tokenizer is not on this computer; pass it as tokenizer=") from error
    raise InputError("the model has no name to find its tokenizer by; pass it as tokenizer=")


def _is_stack(value: Any) -> bool:
    """As transformers returns attention: a tensor of (batch, heads, queries, keys) for each layer."""
    return isinstance(value, tuple | list) and {getattr(each, "ndim", 0) for each in value} == {4}


def _array_in(value: Any) -> Any:
    """A tensor of floats or a SciPy sparse array, if the value holds one."""
    value = getattr(value, "weight", None) if isinstance(value, torch.nn.Module) else value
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
    if isinstance(value, list) or (hasattr(value, "__array__") and not hasattr(value, "to_csv")):
        try:
            return as_floats(np.asarray(value))
        except InputError:
            raise
        except ValueError as error:
            raise InputError("the rows are not all of one length") from error
    return None


def _names(labels: Any, count: int) -> Names:
    texts = [str(label) for label in (labels.tolist() if hasattr(labels, "tolist") else labels)]
    if len(texts) != count:
        raise InputError(f"there are {len(texts):,} labels for {count:,} rows")
    return Names(texts)


def _packed(arrays: Mapping[str, Any], labels: Sequence[object] | None) -> Source:
    plain: dict[str, Any] = {name: _array_in(array) for name, array in arrays.items()}
    if odd := [name for name, array in plain.items() if not isinstance(array, Tensor)]:
        raise InputError(f"a dict holds tensors named q, k and v, or weights, and {odd[0]!r} is no tensor")
    plain = {name: to_host(array) for name, array in plain.items()}
    plain |= {} if labels is None else {"tokens": list(map(str, labels))}
    np.savez(file := io.BytesIO(), allow_pickle=False, **plain)
    return Source.holding(Packed("Tensors", ".npz", file.getvalue()))
