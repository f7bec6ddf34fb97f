"""What each head does, in a thumbnail and a few scores; and attention rolled out across layers."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import adaptive_max_pool1d

from ..devices import CPU, require_memory, to_host
from ..errors import InputError
from ..progress import Progress
from ..readers.words import Array
from ..transformer.capture import Capture
from ..transformer.head import Head, Map, MeanMap, StoredMap, bands
from ..transformer.stacks import Stack
from .settings import Score

_THUMBNAIL = 32


@dataclass(frozen=True)
class Profile:
    layer: int
    head: int
    thumbnail: Array  # each pixel the highest weight that it covers
    scores: dict[Score, float]


def shared_ids(capture: Capture, stack: Stack, device: torch.device) -> Tensor | None:
    """The token ids, where queries and keys are the same tokens."""
    return None if stack == "cross" else torch.tensor(capture.axes(stack)[1].ids, device=device)


def profile_layer(capture: Capture, stack: Stack, index: int, span: range | None, progress: Progress) -> list[Profile]:
    layer = capture.layer(stack, index, progress)
    ids = shared_ids(capture, stack, layer.device)
    return [Profile(index, head, *profile(layer.head(head), ids, span, progress)) for head in range(len(layer))]


def profile(
    head: Map, token_ids: Tensor | None, span: range | None, progress: Progress
) -> tuple[Array, dict[Score, float]]:
    """Each score is a mean over the queries that it applies to."""
    queries, keys = head.shape
    # Nothing small is kept from one band to the next, or it would pin the large blocks in the heap.
    strips = torch.empty(queries, min(keys, _THUMBNAIL), device=CPU)
    sums: dict[Score, tuple[float, int]] = {}
    for rows in bands(head.shape):
        progress("Scoring heads", None)
        weights = head.weights(rows)
        strips[rows] = adaptive_max_pool1d(weights, strips.shape[1])
        reach = head.keys_seen(rows).stop if isinstance(head, Head) else keys
        weights = weights[:, :reach]  # the rest is masked, and adds nothing to any score
        j = torch.arange(reach, device=weights.device)
        i = torch.arange(rows.start, rows.stop, device=weights.device)
        scores: dict[Score, Tensor] = {
            "entropy": -torch.linalg.vecdot(weights, weights.clamp(min=1e-30).log_()),
            "first": weights[(i > 0) | (token_ids is None), 0],
        }
        if token_ids is not None:
            # Key j follows an earlier copy of query i's token.
            follows = (token_ids[: reach - 1] == token_ids[rows, None]) & (j[1:] <= i[:, None])
            scores["distance"] = torch.linalg.vecdot(weights, (i.float()[:, None] - j.float()).abs_())
            scores["previous"] = weights.diagonal(rows.start - 1)
            scores["induction"] = (
                torch.where(follows, weights[:, 1:], 0).sum(1)[follows.view(torch.uint8).amax(1) > 0]
                if reach > 1
                else j[:0].float()
            )
        if span:
            is_reader = i >= span.stop if token_ids is not None and span.stop < queries else i >= 0
            scores["span"] = weights[is_reader, span.start : span.stop].sum(1)
        for name, per_query in scores.items():
            total, count = sums.get(name, (0.0, 0))
            sums[name] = (total + float(per_query.sum()), count + len(per_query))
    thumbnail = adaptive_max_pool1d(strips.T, min(queries, _THUMBNAIL)).T
    return to_host(thumbnail), {name: total / max(count, 1) for name, (total, count) in sums.items()}


def rollout(capture: Capture, stack: Stack, last: int, progress: Progress) -> StoredMap:
    """Ã_last ⋯ Ã_0 with Ã = ½(mean of heads + I), the I standing for the residual stream (Abnar and Zuidema)."""
    if stack == "cross":
        raise InputError("cross attention cannot be rolled out: its queries and keys are different tokens")
    capture.layer(stack, last, progress)
    rolled: Tensor | None = None
    for index in range(last + 1):
        layer = capture.layer(stack, index, progress)
        mean = MeanMap([layer.head(head) for head in range(len(layer))])
        if rolled is None:
            size, device = mean.shape[0], layer.device
            require_memory(8 * size**2, device, f"rolling out {size:,} tokens")
            rolled = torch.eye(size, device=device)
        following = torch.empty_like(rolled)
        for rows in bands(mean.shape):
            progress("Rolling out", (index + rows.start / len(rolled)) / (last + 1))
            following[rows] = (mean.weights(rows) @ rolled + rolled[rows]) / 2
        rolled = following
    assert rolled is not None
    return StoredMap(rolled)
