"""Captures, which open without their model, and users' own tensors."""

import json
import math
import re
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, PositiveInt, ValidationError
from safetensors.torch import save_file
from torch import Tensor

from ..devices import to_host
from ..errors import InputError, blaming
from ..exchange import dense_of
from ..labelled import Labelled
from ..models import visible
from ..progress import Progress
from ..prompts import Patches, Tokens
from ..readers.tensors import read_tensors
from ..readers.text import parse_json
from ..settings import require_index
from ..transformer.capture import Capture, Layer, Prediction, StoredLayer, probes
from ..transformer.head import Mask
from ..transformer.stacks import Stack
from ..writing import replacing

_KEY, _VERSION = "eigenscope_capture", 1
_NAMES = {
    "q": ("q", "query", "queries"),
    "k": ("k", "key", "keys"),
    "v": ("v", "value", "values"),
    "maps": ("weights", "attention", "attentions", "attn", "maps"),
}


class _Entry(BaseModel):
    stack: Stack
    index: NonNegativeInt
    scale: FiniteFloat
    soft_cap: FiniteFloat | None


class _Header(BaseModel):
    counts: dict[Stack, Annotated[int, Field(gt=0, le=100_000)]]
    layers: list[_Entry]
    tokens: Tokens
    decoder_tokens: Tokens | None
    patches: tuple[PositiveInt, PositiveInt] | None
    next: tuple[list[int], list[str], list[float]] | None


def save_capture(capture: Capture, chosen: str | None, path: Path, progress: Progress) -> None:
    wanted = _chosen_layers(chosen, max(capture.counts.values()))
    capture.complete(progress)
    tensors: dict[str, Tensor | None] = {}
    layers = []
    for (stack, index), layer in capture.layers.items():
        if isinstance(layer, StoredLayer):
            raise InputError("ready maps have no Q and K to capture")
        if index in wanted:
            layers.append({"stack": stack, "index": index, "scale": layer.scale, "soft_cap": layer.soft_cap})
            parts = {name: getattr(layer, name) for name in ("q", "k", "v", "output", "bias", "sinks")}
            parts |= vars(layer.mask) if layer.mask else {}
            tensors |= {f"{stack}.{index}.{name}": tensor for name, tensor in parts.items()}
    prediction, patches = capture.prediction, capture.patches
    tensors["losses"] = prediction.losses if prediction else None
    tensors["picture"] = torch.from_numpy(patches.picture) if patches else None
    header = {
        "version": _VERSION,
        "counts": capture.counts,
        "layers": layers,
        "tokens": vars(capture.tokens),
        "decoder_tokens": capture.decoder_tokens and vars(capture.decoder_tokens),
        "patches": patches and [patches.rows, patches.columns],
        "next": prediction and [prediction.next_ids, prediction.next_tokens, prediction.next_chances],
    }
    progress("Saving the capture", None)
    # Layers share masks and biases, and safetensors refuses tensors that share memory.
    own = {name: t.to("cpu", copy=True).contiguous() for name, t in tensors.items() if t is not None}
    with replacing(path) as file:
        save_file(own, file.name, {_KEY: json.dumps(header)})


def open_file(path: Path, labels: str | None, causal: bool | None, device: torch.device) -> Capture:
    with blaming(path):
        tensors, texts = read_tensors(path, device)
        if path.suffix.lower() == ".npy" and path.stem in ("q", "Q"):  # one array a file, so K and V lie beside it
            for beside in (path.with_stem(name) for name in ("KV" if path.stem == "Q" else "kv")):
                tensors |= read_tensors(beside, device)[0] if beside.exists() else {}
        for name, tensor in tensors.items():
            if name != "losses" and not (tensor.numel() and tensor.isfinite().all()):
                raise InputError(f"the array “{name}” " + ("holds NaN or infinity" if tensor.numel() else "is empty"))
        if _KEY not in texts:
            return _own_tensors(
                {name.lower(): tensor for name, tensor in tensors.items()}, labels or texts.get("tokens"), causal
            )
        try:
            return _capture(parse_json(texts[_KEY], "the capture is damaged"), tensors)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, RuntimeError) as error:
            raise InputError(f"the capture is damaged ({error!r})") from error


def open_matrix(matrix: Labelled, labels: str | None, device: torch.device, progress: Progress) -> Capture:
    with blaming(matrix.name):
        weights = dense_of(matrix, progress).to(device, torch.float32)
        if not weights.isfinite().all():
            raise InputError("it holds NaN or infinity")
        own = None if matrix.columns is None else json.dumps(list(matrix.columns))
        return _own_tensors({"weights": weights}, labels or own, None)


def _chosen_layers(chosen: str | None, count: int) -> set[int]:
    wanted: set[int] = set()
    for part in re.split(r"[,\s]+", chosen.strip()) if chosen else [f"0-{count - 1}"]:
        ends = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        if not ends or int(ends[2] or ends[1]) < int(ends[1]):
            raise InputError(f"{part!r} is no layer or range of layers, such as 3 or 4-7")
        require_index("layer", int(ends[2] or ends[1]), count)
        wanted.update(range(int(ends[1]), int(ends[2] or ends[1]) + 1))
    return wanted


def _capture(header: dict[str, Any], tensors: dict[str, Tensor]) -> Capture:
    if header["version"] > _VERSION:
        raise InputError(f"the capture has format {header['version']}, which needs a newer Eigenscope")
    try:
        header = _Header.model_validate(header).model_dump()
    except ValidationError as error:
        raise InputError(f"the capture is damaged: its {error.errors()[0]['loc'][0]} cannot be read") from error
    if any(part and len(part["ids"]) != len(part["labels"]) for part in (header["tokens"], header["decoder_tokens"])):
        raise InputError("the capture is damaged: its tokens and their ids differ in number")
    capture = Capture("capture", Tokens(**header["tokens"]), header["counts"])
    capture.decoder_tokens = header["decoder_tokens"] and Tokens(**header["decoder_tokens"])
    capture.patches = header["patches"] and Patches(to_host(tensors["picture"]), *header["patches"])
    capture.prediction = header["next"] and Prediction(tensors["losses"], *header["next"])
    for entry in header["layers"]:
        prefix = f"{entry['stack']}.{entry['index']}."
        parts = {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
        mask = Mask(parts["first"], parts["stop"], parts.get("exceptions")) if "first" in parts else None
        layer = Layer(
            parts["q"],
            parts["k"],
            parts.get("v"),
            entry["scale"],
            mask,
            parts.get("output"),
            parts.get("bias"),
            entry["soft_cap"],
            parts.get("sinks"),
        )
        if not _fits(layer, *map(len, capture.axes(entry["stack"]))):
            raise InputError("the capture is damaged: its tensors do not fit its tokens")
        capture.layers[entry["stack"], entry["index"]] = layer
    stacks = {stack for stack, _ in capture.layers}
    if not (
        stacks
        and stacks == capture.counts.keys()
        and all(index < capture.counts[stack] for stack, index in capture.layers)
    ):
        raise InputError("the capture is damaged: its layers are not those that it counts")
    return capture


def _fits(layer: Layer, queries: int, keys: int) -> bool:
    (heads, _, width), groups, mask = layer.q.shape, len(layer.k), layer.mask
    values = layer.v.shape[-1] if layer.v is not None else 0
    shapes = [
        (layer.q, (heads, queries, width)),
        (layer.k, (groups, keys, width)),
        (layer.v, (groups, keys, values)),
        (layer.output, (heads, len(range(queries)[probes(queries)]), values)),
        (layer.bias, (1 if layer.bias is not None and len(layer.bias) == 1 else heads, queries, keys)),
        (layer.sinks, (heads,)),
    ]
    if mask:
        shapes += [(mask.first, (queries,)), (mask.stop, (queries,)), (mask.exceptions, (queries, keys))]
        if not 0 <= mask.first.min() <= mask.stop.max() <= keys:
            return False
    return not heads % groups and all(tensor is None or tensor.shape == shape for tensor, shape in shapes)


def _own_tensors(tensors: dict[str, Tensor], labels: str | None, causal: bool | None) -> Capture:
    found = {
        role: _as_layers(tensors[name], name) for role, names in _NAMES.items() for name in names if name in tensors
    }
    if not found and len(tensors) == 1:
        ((name, tensor),) = tensors.items()
        found["maps"] = _as_layers(tensor, name)
    if {"q", "k"} <= found.keys():
        is_causal = bool(tensors["causal"].any()) if causal is None and "causal" in tensors else bool(causal)
        layers: list[Layer | StoredLayer] = list(_from_queries(found["q"], found["k"], found.get("v"), is_causal))
        notes: tuple[str, ...] = ()
    elif "maps" in found:
        maps = found["maps"]
        if maps.min() < 0 or maps.max() > 1.01:
            raise InputError(
                "these are no attention weights, which lie in 0…1; name Q and K as q and k, or q.npy and k.npy"
            )
        layers = [StoredLayer(layer) for layer in maps]
        sums = maps.sum(-1, dtype=torch.float32)
        notes = (
            ()
            if (sums - 1).abs().max() < 0.02
            else (f"Rows sum to between {sums.min():.3g} and {sums.max():.3g}, not to 1.",)
        )
    else:
        raise InputError(f"the file needs q and k, or weights; it has {', '.join(list(tensors)[:8]) or 'no arrays'}")

    queries, keys = layers[0].head(0).shape
    stack: Stack = "self" if queries == keys else "cross"
    by_key: dict[tuple[Stack, int], Layer | StoredLayer] = {(stack, index): layer for index, layer in enumerate(layers)}
    return Capture(
        "tensors",
        _tokens(labels, keys),
        {stack: len(layers)},
        by_key,
        None if queries == keys else _tokens(None, queries),
        notes=notes,
    )


def _as_layers(tensor: Tensor, name: str) -> Tensor:
    """(layers, heads, rows, columns), from fewer axes or from transformers' (layers, 1, heads, rows, columns)."""
    tensor = tensor[:, 0] if tensor.ndim == 5 and tensor.shape[1] == 1 else tensor
    if not 2 <= tensor.ndim <= 4:
        raise InputError(f"{name} has shape {tuple(tensor.shape)}, and must be ([layers,] [heads,] tokens, width)")
    return tensor[(None,) * (4 - tensor.ndim)]


def _from_queries(q: Tensor, k: Tensor, v: Tensor | None, is_causal: bool) -> list[Layer]:
    if (
        len(q) != len(k)
        or q.shape[1] % k.shape[1]
        or q.shape[3] != k.shape[3]
        or (v is not None and v.shape[:3] != k.shape[:3])
    ):
        shapes = ", ".join(
            f"{name} {tuple(x.shape)}" for name, x in zip("qkv", (q, k, v), strict=True) if x is not None
        )
        raise InputError(f"as (layers, heads, tokens, width), these do not fit together: {shapes}")
    if is_causal and q.shape[2] != k.shape[2]:
        raise InputError("a causal mask needs as many queries as keys")
    mask = Mask.causal(q.shape[2], q.device) if is_causal else None
    return [Layer(q[i], k[i], None if v is None else v[i], 1 / math.sqrt(q.shape[3]), mask) for i in range(len(q))]


def _tokens(listed: str | None, count: int) -> Tokens:
    if not listed:
        return Tokens(list(range(count)), [str(index) for index in range(count)])
    try:
        labels = parse_json(listed)
    except InputError:  # [CLS] on a line of its own opens as JSON does
        labels = None
    labels = list(map(str, labels)) if isinstance(labels, list) else listed.removesuffix("\n").split("\n")
    if len(labels) != count:
        raise InputError(f"there are {len(labels):,} tokens for {count:,} keys")
    numbers: dict[str, int] = {}
    return Tokens([numbers.setdefault(label, len(numbers)) for label in labels], list(map(visible, labels)))
