"""What is kept of a forward pass: each layer's Q, K and V, and never its maps."""

from dataclasses import dataclass, field
from typing import Literal

import torch
from torch import Tensor

from ..errors import InputError
from ..progress import Progress
from ..prompts import Patches, Tokens
from ..settings import require_index
from .head import Head, Mask, StoredMap
from .stacks import Stack

_PROBES = 512


def probes(queries: int) -> slice:
    """The queries whose output is kept for the self-check: all, or some spread through a long text."""
    return slice(None, None, -(-queries // _PROBES))


@dataclass(frozen=True)
class Projection:
    x: Tensor  # (tokens, width)
    weight: Tensor  # (heads·d, width)
    bias: Tensor | None


@dataclass(frozen=True)
class Layer:
    """All the heads of a layer. With grouped queries, several heads share one K and V."""

    q: Tensor  # (heads, queries, d)
    k: Tensor  # (groups, keys, d)
    v: Tensor | None  # (groups, keys, dv)
    scale: float
    mask: Mask | None = None
    output: Tensor | None = None  # (heads, probes, dv), as the model computed it
    bias: Tensor | None = None  # (1 or heads, queries, keys)
    soft_cap: float | None = None
    sinks: Tensor | None = None  # (heads,)
    projections: dict[str, Projection] = field(default_factory=dict)  # of "q", "k" and "v", where identified

    def __len__(self) -> int:
        return len(self.q)

    @property
    def device(self) -> torch.device:
        return self.q.device

    def group_of(self, head: int) -> int:
        return head // (len(self.q) // len(self.k))

    def head(self, index: int) -> Head:
        group = self.group_of(index)
        return Head(
            self.q[index].float().contiguous(),
            self.k[group].float().contiguous(),
            None if self.v is None else self.v[group].float(),
            self.scale,
            self.mask,
            None if self.bias is None else self.bias[index % len(self.bias)],
            self.soft_cap,
            None if self.sinks is None else float(self.sinks[index]),
        )


@dataclass(frozen=True)
class StoredLayer:
    maps: Tensor  # (heads, queries, keys)

    def __len__(self) -> int:
        return len(self.maps)

    @property
    def device(self) -> torch.device:
        return self.maps.device

    def head(self, index: int) -> StoredMap:
        return StoredMap(self.maps[index])


@dataclass(frozen=True)
class Prediction:
    losses: Tensor  # (tokens,) in nats; NaN for the first, which nothing predicts
    next_ids: list[int]  # the likeliest tokens to follow
    next_tokens: list[str]
    next_chances: list[float]


@dataclass(eq=False)
class Capture:
    kind: Literal["example", "model", "capture", "tensors"]
    tokens: Tokens
    counts: dict[Stack, int]  # of layers
    layers: dict[tuple[Stack, int], Layer | StoredLayer] = field(default_factory=dict)
    decoder_tokens: Tokens | None = None  # or the queries of a user's own cross attention
    patches: Patches | None = None
    prediction: Prediction | None = None
    notes: tuple[str, ...] = ()

    def axes(self, stack: Stack) -> tuple[Tokens, Tokens]:
        """The queries and the keys."""
        queries = self.decoder_tokens if self.decoder_tokens and stack in ("decoder", "cross") else self.tokens
        return queries, queries if stack == "decoder" else self.tokens

    def indices(self, stack: Stack) -> list[int]:
        """The layers that can be had."""
        return sorted(index for name, index in self.layers if name == stack)

    def layer(self, stack: Stack, index: int, progress: Progress) -> Layer | StoredLayer:
        require_index("layer", index, self.counts[stack])
        if (stack, index) not in self.layers:
            raise InputError(f"layer {index} was not saved; the file has {', '.join(map(str, self.indices(stack)))}")
        return self.layers[stack, index]

    def complete(self, progress: Progress) -> None:
        """Get every layer, and the prediction."""

    @property
    def predicts(self) -> bool:
        return self.prediction is not None
